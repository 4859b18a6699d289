from landsight.calibration.leave_one_out import create_queries


def test_create_queries_skips_negatives_and_preserves_the_order():
    queries = create_queries({7: "a", 3: "b", 5: None, 1: "a"})
    assert [(query.photo_id, query.landmark_id, query.landmark_photo_ids, query.is_testable) for query in queries] == [
        (7, "a", [7, 1], True),
        (3, "b", [3], False),
        (1, "a", [7, 1], True),
    ]
