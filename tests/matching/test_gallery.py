import numpy as np
import pytest

from landsight.index.records import GlobalDescriptorRecord
from landsight.matching.gallery import Gallery
from support.matching import build_gallery


@pytest.mark.parametrize(
    ("landmark_ids", "photo_ids", "group_bounds", "names"),
    [
        ("", [], [0], []),
        ("a", [0], [0, 1], ["A"]),
        ("baba", [1, 3, 0, 2], [0, 2, 4], ["A", "B"]),
        ("-b-a", [3, 1, 0, 2], [0, 1, 2, 3, 4], ["A", "B"]),
        ("--", [0, 1], [0, 1, 2], []),
    ],
)
def test_gallery_groups_rows_by_landmark_and_puts_negatives_last(landmark_ids, photo_ids, group_bounds, names):
    gallery = build_gallery(landmark_ids)
    assert gallery.photo_ids.tolist() == gallery.columns["value"].tolist() == photo_ids
    assert gallery.group_bounds.tolist() == group_bounds
    assert [landmark.name for landmark in gallery.landmarks] == names


def test_gallery_sorts_landmarks_by_name_and_not_by_id():
    records = [GlobalDescriptorRecord(photo_id, landmark_id, b"\0", 0) for photo_id, landmark_id in enumerate("ab")]
    gallery = Gallery(records, {"a": "Tower", "b": "Gate"}, np.dtype([("value", np.uint8)]), lambda *_: b"")
    assert gallery.landmarks == [("b", "Gate"), ("a", "Tower")]


def test_is_negative_is_true_for_groups_after_the_landmarks():
    gallery = build_gallery("aab--")
    assert gallery.is_negative(np.arange(4)).tolist() == [False, False, True, True]
    assert not gallery.is_negative(1) and gallery.is_negative(2)
    assert [values.tolist() for values in gallery.split_negatives(np.arange(4))] == [[0, 1], [2, 3]]


def test_promote_negative_examples_returns_a_copy_without_negatives():
    gallery = build_gallery("aa--")
    promoted = gallery.promote_negative_examples()
    assert promoted.landmarks == [("a", "A"), ("", ""), ("", "")]
    assert not promoted.is_negative(np.arange(3)).any()
    assert gallery.landmarks == [("a", "A")]


@pytest.mark.parametrize(("photo_ids", "rows"), [((), []), ({0}, [2]), ([2, 1], [0, 3]), ([99], [])])
def test_find_rows_maps_photo_ids_to_rows(photo_ids, rows):
    assert build_gallery("baba").find_rows(photo_ids).tolist() == rows


def test_find_groups_maps_rows_to_groups():
    assert build_gallery("aaab--").find_groups(np.arange(6)).tolist() == [0, 0, 0, 1, 2, 3]


def test_get_local_descriptors_reads_each_row_once_with_its_checksum():
    calls = []

    def read_local_descriptors(photo_id, checksum):
        calls.append((photo_id, checksum))
        return bytes([photo_id])

    records = [GlobalDescriptorRecord(7, None, b"\0", 70), GlobalDescriptorRecord(8, "a", b"\0", 80)]
    gallery = Gallery(records, {"a": "A"}, np.dtype([("value", np.uint8)]), read_local_descriptors)
    assert [gallery.get_local_descriptors(row) for row in (0, 1, 0)] == [b"\x08", b"\x07", b"\x08"]
    assert calls == [(8, 80), (7, 70)]
