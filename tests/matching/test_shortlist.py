import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from landsight.matching.shortlist import EXCLUDED_SCORE, build_shortlist
from landsight.matching.signals import Signal
from support.matching import build_gallery


def select_candidates(landmark_ids, similarities, excluded_rows=(), max_count=5, margin=math.inf):
    gallery = build_gallery(landmark_ids)
    return build_shortlist(np.array(similarities, float), gallery, np.array(excluded_rows, int), max_count, margin)


@pytest.mark.parametrize(
    ("max_count", "margin", "groups", "runner_up_similarities"),
    [
        (5, math.inf, [1, 3, 0, 4, 5], [0.1]),
        (2, math.inf, [1, 3], [0.7, 0.6, 0.3, 0.1]),
        (5, 0.35, [1, 3, 0, 4], [0.3, 0.1]),
        (5, 0, [1, 3, 0], [0.6, 0.3, 0.1]),
    ],
)
def test_shortlist_has_the_best_three_and_those_within_the_margin(max_count, margin, groups, runner_up_similarities):
    shortlist = select_candidates("abcdef", [0.7, 0.9, 0.1, 0.8, 0.6, 0.3], max_count=max_count, margin=margin)
    assert shortlist.groups.tolist() == groups
    assert shortlist.runner_up_similarities.tolist() == runner_up_similarities


def test_shortlist_ranks_landmarks_by_their_best_photo():
    shortlist = select_candidates("aaabb", [0.1, 0.9, 0.2, 0.7, 0.8])
    assert [rows.tolist() for rows in shortlist.ranked_rows] == [[1, 2, 0], [4, 3]]
    assert shortlist.best_rows.tolist() == [1, 4]
    assert shortlist.best_similarities.tolist() == [0.9, 0.8]


@pytest.mark.parametrize(
    ("negative_similarities", "groups"),
    [([0.95, 0.9], [3, 0, 1]), ([0.1, 0.7], [0, 4, 1]), ([0.5, 0.1], [0, 1, 3]), ([0.3, 0.1], [0, 1])],
)
def test_best_negative_is_inserted_by_rank_if_it_beats_the_unselected_landmarks(negative_similarities, groups):
    shortlist = select_candidates("abc--", [0.8, 0.6, 0.4, *negative_similarities], max_count=2)
    assert shortlist.groups.tolist() == groups
    assert shortlist.negative_mask.tolist() == [group >= 3 for group in groups]


@pytest.mark.parametrize(
    ("excluded_rows", "ranked_rows", "landmark_count"),
    [([0], [[3], [2], [1]], 2), ([0, 1], [[3], [2]], 1), ([3], [[0, 1], [2]], 2)],
)
def test_shortlist_omits_excluded_rows(excluded_rows, ranked_rows, landmark_count):
    shortlist = select_candidates("aab-", [0.9, 0.1, 0.5, 0.6], excluded_rows)
    assert [rows.tolist() for rows in shortlist.ranked_rows] == ranked_rows
    assert shortlist.landmark_count == landmark_count


def test_shortlist_is_none_if_only_negatives_remain():
    assert select_candidates("aa-", [0.9, 0.8, 0.7], excluded_rows=[0, 1]) is None


def test_build_shortlist_copies_its_input_only_to_exclude_rows():
    gallery, similarities = build_gallery("ab"), np.array([0.9, 0.5])
    assert build_shortlist(similarities, gallery, np.array([0]), 3).row_similarities.tolist() == [EXCLUDED_SCORE, 0.5]
    assert similarities.tolist() == [0.9, 0.5]
    assert build_shortlist(similarities, gallery, np.empty(0, int), 3).row_similarities is similarities


def test_size_signals_count_only_rows_that_are_not_excluded():
    signals = select_candidates("aaabc", [0.9, 0.8, 0.7, 0.6, 0.5], excluded_rows=[0, 4]).compute_size_signals()
    assert signals[Signal.INVERSE_PHOTO_COUNT].tolist() == [0.5, 1]
    assert signals[Signal.INVERSE_LANDMARK_COUNT].tolist() == [0.5, 0.5]
    assert signals[Signal.LOG_LANDMARK_COUNT] == pytest.approx([math.log(2)] * 2)


def test_runner_up_mean_averages_the_five_best_other_similarities():
    shortlist = select_candidates("abc", [0.9, 0.5, 0.1])
    means = shortlist.compute_runner_up_means(np.array([0.2, 0.3, 0.4, 0.6, 0.0]))
    assert means == pytest.approx(np.array([2.0, 2.4, 2.7]) / 5)


@given(st.lists(st.tuples(st.sampled_from("abcdefg-"), st.floats(-1, 1), st.booleans()), min_size=1, max_size=20))
def test_shortlist_matches_a_brute_force_ranking(photos):
    landmark_ids, similarities, exclusions = zip(*photos, strict=True)
    gallery = build_gallery(landmark_ids)
    excluded_rows = gallery.find_rows(np.flatnonzero(exclusions).tolist())
    shortlist = build_shortlist(np.array(similarities)[gallery.photo_ids], gallery, excluded_rows, 4)
    best_by_landmark = {}
    for landmark_id, similarity, is_excluded in photos:
        if landmark_id != "-" and not is_excluded:
            best_by_landmark[landmark_id] = max(similarity, best_by_landmark.get(landmark_id, -1))
    if not best_by_landmark:
        assert shortlist is None
        return
    expected_similarities = sorted(best_by_landmark.values(), reverse=True)[:4]
    assert shortlist.best_similarities[~shortlist.negative_mask].tolist() == expected_similarities
    assert (np.diff(shortlist.best_similarities) <= 0).all()
    assert not np.isin(np.concatenate(shortlist.ranked_rows), excluded_rows).any()
