import numpy as np
import pytest

from landsight.calibration.validation import ValidationReport
from landsight.recognition.decision import StageModel
from support.indexes import build_numbered_index, draw_jpeg


def test_report_attributes_equal_its_json_keys(index):
    report = index.check()
    fields = report.to_json()
    assert (report.photos, report.testable, report.ranked_first, report.accuracy) == (9, 9, 9, 1)
    assert all(hasattr(report, key) for key in fields)
    assert fields["at_default"] == {"min_confidence": 0.8, "named": 9, "misnamed": 0, "false": 0}


def test_empty_report_has_no_accuracy():
    assert ValidationReport().to_json()["accuracy"] is None


@pytest.mark.parametrize(("negative_probability", "accepted_count"), [(0.2, 4), (0.5, 0)])
def test_check_does_not_count_a_landmark_that_a_negative_outranks(
    tmp_path, monkeypatch, negative_probability, accepted_count
):
    def compute_probabilities(model, evidence):
        """The first landmark gets 0.4, and the other one 0."""
        probabilities = np.where(evidence.negative_mask, negative_probability, 0)
        probabilities[np.argmin(np.where(evidence.negative_mask, np.inf, evidence.groups))] = 0.4
        return probabilities

    index = build_numbered_index(tmp_path / "index", gate=[0, 6], tower=[1, 7])
    index.ignore(draw_jpeg(2))
    monkeypatch.setattr(StageModel, "compute_probabilities", compute_probabilities)

    report = index.check()

    assert report.outcomes[0].to_json() == {
        "min_confidence": 0.3,
        "named": accepted_count // 2,
        "misnamed": accepted_count // 2,
        "false": accepted_count,
    }
    assert sum(pair.photos for pair in report.confusions) == accepted_count // 2
    assert index.recognize(draw_jpeg(12), min_confidence=0.3).label == ("gate" if accepted_count else None)
