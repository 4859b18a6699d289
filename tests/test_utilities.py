"""The helper modules at the root of the package."""

import stat

import pytest

from landsight import PictureError
from landsight.files import write_atomically
from landsight.parallel import map_images
from landsight.text import format_answer, format_counts


def test_write_atomically_replaces_file_only_when_block_ends(tmp_path):
    (path := tmp_path / "token").write_bytes(b"old")
    with write_atomically(path, mode=0o600) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)


def test_write_atomically_preserves_file_and_deletes_temporary_file_on_error(tmp_path):
    (path := tmp_path / "token").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(entry, entry.read_bytes()) for entry in tmp_path.iterdir()] == [(path, b"old")]


def test_map_images_yields_picture_errors_in_order_and_raises_other_errors():
    error = PictureError("unreadable")

    def invert_number(number):
        if number == 2:
            raise error
        return 1 / number

    assert list(map_images(invert_number, [1, 2, 4])) == [(1, 1), (2, error), (4, 0.25)]
    with pytest.raises(ZeroDivisionError):
        list(map_images(invert_number, [0]))


def test_format_counts_omits_zero_counts():
    assert format_counts("Taught 1 photo", {"removed": 0, "skipped": 1200}) == "Taught 1 photo; 1,200 skipped."


@pytest.mark.parametrize(("label", "expected"), [("Mill", "Mill (98%)"), (None, "unknown")])
def test_format_answer_shows_confidence_only_with_label(label, expected):
    assert format_answer(label, 0.984) == expected
