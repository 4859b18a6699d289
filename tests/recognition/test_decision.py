import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from landsight import LandsightError
from landsight.matching.signals import Stage
from landsight.recognition.decision import Decision, DecisionResult, StageModel, compute_open_set_softmax
from support.matching import SIGNAL, create_evidence

DECISION = Decision(
    {Stage.SHORTLIST: StageModel({SIGNAL: 1}, 0, 0.1, 0.9), Stage.KEYPOINTS: StageModel({SIGNAL: 1}, 0)}, 0.8
)


@pytest.mark.parametrize(("logit", "last_stage"), [(-5, Stage.SHORTLIST), (0, Stage.KEYPOINTS), (5, Stage.SHORTLIST)])
def test_cascade_computes_a_later_stage_only_between_the_thresholds(logit, last_stage):
    stages = iter([create_evidence(Stage.SHORTLIST, [logit]), create_evidence(Stage.KEYPOINTS, [0])])
    assert DECISION.run_cascade(stages).evidence.stage == last_stage
    assert len(list(stages)) == (last_stage == Stage.SHORTLIST)


def test_cascade_skips_a_stage_without_a_model():
    unmodeled = create_evidence(Stage.AUGMENTATIONS, [9])
    assert DECISION.run_cascade([unmodeled]) is None
    assert DECISION.run_cascade([unmodeled, create_evidence(Stage.KEYPOINTS, [0])]).probabilities.tolist() == [0.5]


@pytest.mark.parametrize(
    ("probabilities", "min_confidence", "group", "is_accepted"),
    [
        ([0.1, 0.8, 0.05], 0.8, 1, True),
        ([0.1, 0.8, 0.05], 0.81, 1, False),
        ([0.35, 0.1, 0.5], 0.3, 0, False),
        ([0.35, 0.1, 0.5], 0, 0, False),
        ([0.4, 0.1, 0.4], 0.3, 0, True),
    ],
)
def test_prediction_is_accepted_at_the_threshold_unless_a_negative_outranks_it(
    probabilities, min_confidence, group, is_accepted
):
    evidence = create_evidence(Stage.KEYPOINTS, [0, 0, 0], negative_count=1)
    prediction = DecisionResult(evidence, np.array(probabilities)).prediction
    assert (prediction.group, prediction.confidence) == (group, probabilities[group])
    assert prediction.is_accepted(min_confidence) == is_accepted


def test_decision_json_has_the_stored_keys_and_round_trips():
    assert DECISION.to_json() == {
        "stages": {
            "shortlist": {"weights": {"nearest": 1}, "bias": 0, "unknown_below": 0.1, "sure_above": 0.9},
            "keypoints": {"weights": {"nearest": 1}, "bias": 0, "unknown_below": 0, "sure_above": 1},
        },
        "min_confidence": 0.8,
    }
    assert Decision.from_json(DECISION.to_json()) == DECISION


@pytest.mark.parametrize(("name", "enum_name"), [("keypoints", "Stage"), ("nearest", "Signal")])
def test_from_json_raises_for_an_unknown_stage_or_signal(name, enum_name):
    fields = json.loads(json.dumps(DECISION.to_json()).replace(name, "misspelled"))
    with pytest.raises(LandsightError, match=f"'misspelled' is not a valid {enum_name}"):
        Decision.from_json(fields)


@given(st.lists(st.floats(-1e4, 1e4), min_size=1, max_size=6).map(np.array))
def test_open_set_softmax_is_nonnegative_and_sums_to_at_most_one(logits):
    probabilities = compute_open_set_softmax(logits)
    assert (probabilities >= 0).all()
    assert probabilities.sum() <= 1 + 1e-12
