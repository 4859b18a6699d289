import numpy as np
import pytest

from landsight.frames.pictures import read_frame
from landsight.matching.signals import Signal
from landsight.recognition.profiles import get_profile
from landsight.sources.scenes.rendering import render_image
from support.indexes import CASTLE, LIGHTHOUSE
from support.matching import build_gallery

IMAGES = [render_image(LIGHTHOUSE, 0), render_image(LIGHTHOUSE, 1), render_image(CASTLE, 0)]


@pytest.mark.parametrize("profile_name", ["fast", "classic", "fcth", "orb"])
def test_excluding_a_row_gives_the_evidence_of_a_gallery_without_it(profile_name):
    matcher = get_profile(profile_name).load_matcher()
    descriptors = list(map(matcher.encode_photo, IMAGES))
    query = matcher.extract_query_features(read_frame(IMAGES[0]))
    full_gallery = build_gallery("aab", descriptors, matcher.global_descriptor_dtype)
    reduced_gallery = build_gallery("ab", descriptors[1:], matcher.global_descriptor_dtype)
    stages = list(matcher.generate_evidence(query, full_gallery, np.array([0])))
    assert stages
    for actual, expected in zip(
        stages, matcher.generate_evidence(query, reduced_gallery, np.empty(0, int)), strict=True
    ):
        assert (actual.stage, actual.best_rows.tolist()) == (expected.stage, (expected.best_rows + 1).tolist())
        for signal, values in expected.signals.items():
            assert actual.signals[signal] == pytest.approx(values, abs=1e-5), signal
    assert not list(matcher.generate_evidence(query, full_gallery, np.arange(3)))


def test_knn_vote_sums_the_similarities_of_the_five_nearest_photos():
    matcher = get_profile("fcth").load_matcher()
    descriptors = [matcher.encode_photo(IMAGES[index]) for index in (0, 0, 0, 0, 2, 2)]
    gallery = build_gallery("aaaabb", descriptors, matcher.global_descriptor_dtype)
    query = matcher.extract_query_features(read_frame(IMAGES[0]))
    (evidence,) = matcher.generate_evidence(query, gallery, np.empty(0, int))
    assert evidence.signals[Signal.VOTE_WEIGHT] == pytest.approx(
        evidence.signals[Signal.BEST_PHOTO_SIMILARITY] * [4, 1]
    )
