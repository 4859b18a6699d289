import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from landsight.evaluation.knn import predict_labels_by_k
from landsight.evaluation.metrics import NO_PREDICTION, ConfusionMatrix, Ranking


def test_knn_weights_votes_by_similarity():
    similarities, labels = np.array([0.3, 0.9, 0.4, 0.35]), np.array([1, 0, 1, 1])
    assert predict_labels_by_k(similarities, labels, 4).tolist() == [0, 0, 0, 1]


def test_knn_breaks_a_tie_by_the_nearest_neighbor():
    assert predict_labels_by_k(np.array([0.25, 0.25, 0.5]), np.array([0, 0, 1]), 3).tolist() == [1, 1, 1]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 3)), min_size=1))
def test_knn_predicts_the_label_with_the_highest_total_at_every_k(neighbors):
    similarities, labels = np.array(sorted(neighbors, reverse=True)).T
    for k, predicted_label in enumerate(predict_labels_by_k(similarities, labels, len(labels)), 1):
        totals = np.bincount(labels[:k], similarities[:k])
        assert totals[predicted_label] == totals.max()


def test_confusion_matrix_scores_equal_the_worked_example():
    confusion = ConfusionMatrix(np.array([0, 0, 0, 1, 1, 2]), np.array([0, 0, 1, 1, 0, 0]), 3)
    assert np.allclose(confusion.scores_by_label, [(1 / 2, 2 / 3, 4 / 7), (1 / 2, 1 / 2, 1 / 2), (0, 0, 0)])
    assert confusion.macro_average == pytest.approx((1 / 3, 7 / 18, 5 / 14))
    assert confusion.micro_average == (0.5, 0.5, 0.5)
    assert confusion.accuracy_interval == pytest.approx((0.188, 0.812), abs=1e-3)


def test_missing_prediction_lowers_recall_but_not_precision():
    confusion = ConfusionMatrix(np.array([0, 1]), np.array([0, NO_PREDICTION]), 2)
    assert (confusion.micro_average.precision, confusion.accuracy) == (1, 0.5)


def test_ranking_precisions_equal_the_worked_example():
    ranking = Ranking(np.array([5, 1]))
    ranking.add_irrelevant(np.array([9, 2, 3]))
    assert ranking.compute_precisions().tolist() == [1, 2 / 4]
    assert ranking.compute_average_precision() == 3 / 4
    assert ranking.compute_interpolated_precisions().tolist() == [1] * 11 + [0.5] * 10


def test_ranking_counts_a_tied_irrelevant_image_as_half():
    ranking = Ranking(np.array([1]))
    ranking.add_irrelevant(np.array([1, 1]))
    assert ranking.compute_precisions().tolist() == [1 / 2]


@settings(max_examples=40)
@given(st.permutations(range(20)), st.integers(1, 6), st.integers(6, 20))
def test_ranking_in_batches_equals_ranking_by_one_sort(distances, relevant_count, batch_boundary):
    ranking = Ranking(np.array(distances[:relevant_count]))
    ranking.add_irrelevant(np.array(distances[relevant_count:batch_boundary]))
    ranking.add_irrelevant(np.array(distances[batch_boundary:]))
    ranks = np.flatnonzero(np.argsort(distances) < relevant_count) + 1
    assert ranking.compute_precisions() == pytest.approx(np.arange(1, relevant_count + 1) / ranks)
