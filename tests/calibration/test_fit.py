import numpy as np
import pytest

from calib.report import evaluate_queries
from landsight.calibration.fit import LabeledQuery, compute_balanced_weights, fit_decision
from landsight.matching.signals import Stage
from landsight.recognition.decision import Decision, StageModel
from landsight.recognition.fit_configs import FitConfig, StageFitConfig
from support.matching import SIGNAL, create_evidence

TRUE_WEIGHT = 3


def generate_queries(seed, stages=(Stage.KEYPOINTS,), count=3000):
    """Every other query is known. The signal of its correct candidate is TRUE_WEIGHT standard deviations higher."""
    rng = np.random.default_rng(seed)
    queries = []
    for index in range(count):
        is_known = index % 2
        values = rng.normal(0, 1, 2) + np.array([TRUE_WEIGHT * is_known, 0])
        queries.append(LabeledQuery([create_evidence(stage, values) for stage in stages], 0 if is_known else None))
    return queries


def test_fit_recovers_the_true_weight_and_meets_the_false_accept_rate():
    config = FitConfig({Stage.KEYPOINTS: StageFitConfig([SIGNAL])}, false_accept_rate=0.02, ridge_penalty=1e-6)
    decision = fit_decision(generate_queries(0), config)
    assert decision.stages[Stage.KEYPOINTS].weights[SIGNAL] == pytest.approx(TRUE_WEIGHT, abs=0.3)
    predictions = [query.predict(decision) for query in generate_queries(1) if not query.is_known]
    assert 0.005 < np.mean([prediction.is_accepted(decision.min_confidence) for prediction in predictions]) < 0.03
    assert Decision.from_json(decision.to_json()) == decision


@pytest.mark.parametrize(("can_accept_early", "accept_threshold"), [(True, 0.9), (False, 1)])
def test_fit_sets_early_exit_thresholds_only_as_configured(can_accept_early, accept_threshold):
    stages = {
        Stage.AUGMENTATIONS: StageFitConfig([SIGNAL], can_accept_early),
        Stage.KEYPOINTS: StageFitConfig([SIGNAL]),
    }
    config = FitConfig(stages, false_accept_rate=0.02, early_exit_losses={Stage.AUGMENTATIONS: 0.01})
    models = fit_decision(generate_queries(0, stages, 600), config).stages.values()
    assert [(model.reject_threshold, model.accept_threshold) for model in models] == [(0.5, accept_threshold), (0, 1)]


def test_unknown_weight_lowers_the_bias_by_about_its_logarithm():
    stages = {
        Stage.AUGMENTATIONS: StageFitConfig([SIGNAL]),
        Stage.KEYPOINTS: StageFitConfig([SIGNAL], unknown_weight=4),
    }
    config = FitConfig(stages, false_accept_rate=0.02, ridge_penalty=1e-6)
    unweighted, weighted = fit_decision(generate_queries(0, stages), config).stages.values()
    assert unweighted.bias - weighted.bias == pytest.approx(np.log(4), abs=0.4)


def test_balanced_weights_give_each_class_the_same_total():
    assert compute_balanced_weights("aaab") == pytest.approx([1 / 6, 1 / 6, 1 / 6, 1 / 2])


@pytest.mark.parametrize(("negative_logit", "is_accepted"), [(4.8, True), (5.2, False)])
def test_report_rejects_a_landmark_that_a_negative_outranks(negative_logit, is_accepted):
    query = LabeledQuery([create_evidence(Stage.KEYPOINTS, [5, negative_logit], negative_count=1)], 0)
    (outcome,) = evaluate_queries([query], Decision({Stage.KEYPOINTS: StageModel({SIGNAL: 1}, 0)}, 0.3))
    assert outcome.confidence > 0.3
    assert (outcome.is_correct, outcome.is_accepted) == (True, is_accepted)
