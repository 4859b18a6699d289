import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from landsight.device.debounce import DEFAULT_DEBOUNCE, NO_DEBOUNCE, LabelDebouncer
from landsight.recognition.results import EMPTY_ANSWER, Answer, Candidate

THRESHOLD = 0.6


def create_answer(symbol):
    """An upper-case letter is an accepted landmark, lower case is just below the threshold, and a dot is empty."""
    if symbol == ".":
        return EMPTY_ANSWER
    name, score = symbol.upper(), 0.9 if symbol.isupper() else 0.55
    return Answer(name if symbol.isupper() else None, score, (Candidate(name, score, name, 1),))


def debounce_frames(frames, config=DEFAULT_DEBOUNCE):
    """The label after each symbol of `frames`, or ? before the first is confirmed."""
    debouncer, labels, label = LabelDebouncer(config), "", "?"
    for symbol in frames:
        if change := debouncer.add_answer(create_answer(symbol), THRESHOLD):
            assert (change.label or ".") != label
            label = change.label or "."
        labels += label
    return labels


def create_debouncer(frames):
    debouncer = LabelDebouncer()
    for symbol in frames:
        debouncer.add_answer(create_answer(symbol), THRESHOLD)
    return debouncer


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        ("AAAA", "??AA"),
        ("....", "??.."),
        ("AAABBB", "??AAAB"),
        ("AAA...", "??AAA."),
        ("AAA.AA..A", "??AAAAAAA"),
        ("AAABAABBA", "??AAAAAAA"),
        ("AAA..BBB", "??AAAAAB"),
        ("...A.AA.B.", "??........"),
        ("AAAaAaaaAa", "??AAAAAAAA"),
        ("...aAaAAaA", "??........"),
        ("AAAbbb", "??AAA."),
        ("AAABCBCB", "??AAAAA."),
    ],
)
def test_debouncer_yields_the_expected_label_after_each_frame(frames, expected):
    assert debounce_frames(frames) == expected


def test_debouncer_clears_the_label_after_the_maximum_hysteresis_frame_count():
    assert debounce_frames("AAA" + "a" * DEFAULT_DEBOUNCE.max_hysteresis_frame_count).endswith("A.")


@pytest.mark.parametrize(("frames", "expected"), [("A", "A"), ("AA", "A"), ("AB", None), (".", None)])
def test_flush_returns_one_answer_for_a_short_recording(frames, expected):
    debouncer = create_debouncer(frames)
    assert debouncer.flush().label == expected
    assert debouncer.flush() is None


def test_debouncer_requires_confirmation_after_label_is_cleared():
    debouncer, answer = create_debouncer("AAA"), create_answer("A")
    assert debouncer.clear_label() == EMPTY_ANSWER
    assert debouncer.clear_label() is None
    assert [debouncer.add_answer(answer, THRESHOLD) for _ in range(3)] == [None, None, answer]


histories = st.text("ABCab.", max_size=40)


@given(histories, st.sampled_from("ABC."))
def test_debouncer_confirms_three_identical_frames_after_any_history(history, symbol):
    assert debounce_frames(history + symbol * 3)[-1] == symbol


@given(histories, st.sampled_from("AB."), st.sampled_from("ABCab."))
def test_debouncer_ignores_one_outlier_frame(history, symbol, outlier):
    assert debounce_frames(history + symbol * 3 + outlier + symbol * 3)[-5:] == symbol * 5


@given(histories)
def test_debouncer_sets_a_label_only_after_three_consecutive_frames(history):
    for frame_index, (previous_label, label) in enumerate(itertools.pairwise("?" + debounce_frames(history))):
        if label != previous_label and label != ".":
            assert history[frame_index - 2 : frame_index + 1] == label * 3


@given(histories)
def test_no_debounce_config_passes_every_frame_through(history):
    assert debounce_frames(history, NO_DEBOUNCE) == "".join(symbol if symbol.isupper() else "." for symbol in history)
