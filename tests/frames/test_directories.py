import pytest

from landsight import LandmarkError, PictureError
from landsight.frames.directories import expand_directories, find_images
from landsight.frames.landmark_directories import find_images_by_landmark, read_text_file


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def find_file_names_by_landmark(directory):
    return {name: [path.name for path in paths] for name, paths in find_images_by_landmark(directory).items()}


def test_find_images_sorts_numbers_by_value(tmp_path):
    names = ["0.jpg", "2.jpg", "009.jpg", "10.jpg", "a2b3.jpg", "a2b20.jpg", "a11.jpg"]
    create_files(tmp_path, *names)
    assert [path.name for path in find_images(tmp_path)] == names


def test_expand_directories_raises_for_a_directory_without_images(tmp_path):
    with pytest.raises(PictureError, match="no photos"):
        expand_directories([str(tmp_path)])


def test_landmark_scan_raises_for_a_missing_directory(tmp_path):
    with pytest.raises(PictureError, match="Cannot read the directory"):
        find_images_by_landmark(tmp_path / "missing")


def test_landmark_scan_skips_hidden_system_and_non_image_files(tmp_path):
    create_files(tmp_path, ".DS_Store", "._top.jpg", "Thumbs.db", "__MACOSX/a/1.jpg", ".git/1.png", "videos/1.mp4")
    create_files(tmp_path, "a/._1.JPG", "a/1.JPG", "a/clip.MOV", "a/@eaDir/1.jpg", "a/2024/May/2.HEIC")
    create_files(tmp_path, "St. Paul's.jpeg", "directory.jpg/3.png")
    expected = {"a": ["1.JPG", "2.HEIC"], "directory.jpg": ["3.png"], "St. Paul's": ["St. Paul's.jpeg"]}
    assert find_file_names_by_landmark(tmp_path) == expected


def test_landmark_scan_merges_nfc_and_nfd_names(tmp_path):
    create_files(tmp_path, "Caf\u00e9/1.jpg", "Cafe\u0301/2.jpg")
    file_names = find_file_names_by_landmark(tmp_path)
    assert list(file_names) == ["Caf\u00e9"]
    assert sorted(file_names["Caf\u00e9"]) == ["1.jpg", "2.jpg"]


def test_landmark_scan_follows_links_except_to_ancestors_and_siblings_or_in_cycles(tmp_path):
    create_files(tmp_path, "root/a/1.jpg", "root/b/2.jpg", "external/3.jpg", "private/4.jpg")
    targets_by_link = {
        "a/self": ".",
        "a/parent": "..",
        "a/grandparent": "../..",
        "a/sibling": "../b",
        "a/cycle": "cycle",
        "alias": "b",
        "c": "../external",
        "parent": "..",
    }
    for link, target in targets_by_link.items():
        (tmp_path / "root" / link).symlink_to(target)
    assert find_file_names_by_landmark(tmp_path / "root") == {"a": ["1.jpg"], "b": ["2.jpg"], "c": ["3.jpg"]}


@pytest.mark.parametrize(
    "content", [b"Caf\xc3\xa9\nOpen", b"\xef\xbb\xbfCaf\xc3\xa9\r\nOpen\r\n", b"Caf\xc3\xa9\rOpen"]
)
def test_read_text_file_strips_the_bom_and_normalizes_line_endings(tmp_path, content):
    (tmp_path / "about.txt").write_bytes(content)
    assert read_text_file(tmp_path / "about.txt") == "Café\nOpen"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_read_text_file_rejects_encodings_other_than_utf_8(tmp_path, encoding):
    (tmp_path / "about.txt").write_text("Café", encoding)
    with pytest.raises(LandmarkError, match="UTF-8"):
        read_text_file(tmp_path / "about.txt")
