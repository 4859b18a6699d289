import shutil

import pytest

from landsight import Index, IndexFileError
from support.commands import run_command
from support.indexes import build_numbered_index, draw_jpeg, read_photo_numbers, read_texts


@pytest.fixture
def laptop(tmp_path):
    return build_numbered_index(tmp_path / "laptop", tower=[0, 1], bridge=[2])


@pytest.fixture
def kiosk(tmp_path, laptop):
    index = build_numbered_index(tmp_path / "kiosk", statue=[3])
    index.import_from(laptop.path)
    return index


def test_import_adds_to_local_photos(kiosk, tmp_path):
    assert read_photo_numbers(kiosk) == {"tower": {0, 1}, "bridge": {2}, "statue": {3}}
    assert kiosk.recognize(draw_jpeg(2)).candidates[0].label == "bridge"
    assert {path.name for path in tmp_path.iterdir()} == {"laptop", "kiosk", "kiosk.undo"}


def test_repeated_import_changes_nothing(kiosk, laptop):
    content_before = kiosk.path.read_bytes()
    result = kiosk.import_from(laptop.path)
    assert (result.added, result.known, result.notes) == (0, 3, [])
    assert kiosk.path.read_bytes() == content_before
    assert len(kiosk.list_changes()) == 1


def test_first_import_preserves_ids_texts_and_negative_examples(laptop, tmp_path):
    laptop.set_text("tower", "Tall.")
    laptop.ignore([draw_jpeg(5)])
    run_command("import", laptop.path, "--index", tmp_path / "new")
    new = Index(tmp_path / "new")
    assert (new.landmarks(), read_photo_numbers(new), new.profile.name) == (
        laptop.landmarks(),
        read_photo_numbers(laptop),
        "classic",
    )


def test_import_applies_remote_changes(kiosk, laptop):
    kiosk.teach("tower", [draw_jpeg(4)])
    laptop.forget("bridge")
    laptop.rename("tower", "bridge")
    laptop.set_text("bridge", "Tall.")
    laptop.teach("tower", [draw_jpeg(5)])
    result = kiosk.import_from(laptop.path)
    assert read_photo_numbers(kiosk) == {"bridge": {0, 1, 4}, "tower": {5}, "statue": {3}}
    assert read_texts(kiosk) == {"bridge": "Tall."}
    assert (result.added, result.removed) == (1, 1)


def test_import_preserves_local_changes(kiosk, laptop):
    kiosk.rename("tower", "spire")
    kiosk.set_text("spire", "Typed here.")
    kiosk.forget("bridge")
    laptop.teach("tower", [draw_jpeg(5)])
    assert kiosk.import_from(laptop.path).left_out == 1
    assert read_photo_numbers(kiosk) == {"spire": {0, 1, 5}, "statue": {3}}
    assert read_texts(kiosk) == {"spire": "Typed here."}


def test_import_keeps_local_value_and_reports_conflict(kiosk, laptop):
    for index, word in ((kiosk, "here"), (laptop, "there")):
        index.set_text("tower", word)
        index.rename("tower", word)
        index.teach(f"gate {word}", [draw_jpeg(5)])
    assert len(kiosk.import_from(laptop.path).notes) == 3
    assert read_photo_numbers(kiosk) == {"here": {0, 1}, "bridge": {2}, "statue": {3}, "gate here": {5}}
    assert read_texts(kiosk) == {"here": "here"}


def test_import_applies_swapped_names_in_both_directions(kiosk, laptop):
    for expected in ({0, 1}, {2}):
        for old, new in (("tower", "x"), ("bridge", "tower"), ("x", "bridge")):
            laptop.rename(old, new)
        kiosk.import_from(laptop.path)
        assert read_photo_numbers(kiosk)["bridge"] == expected


def test_import_skips_rename_to_name_in_use(kiosk, laptop):
    laptop.rename("tower", "statue")
    laptop.rename("bridge", "tower")
    assert len(kiosk.import_from(laptop.path).notes) == 2
    assert read_photo_numbers(kiosk) == {"tower": {0, 1}, "bridge": {2}, "statue": {3}}


def test_landmarks_merged_by_name_stay_merged_after_remote_rename(kiosk, laptop):
    laptop.teach("statue", [draw_jpeg(4)])
    kiosk.import_from(laptop.path)
    laptop.rename("statue", "David")
    laptop.teach("David", [draw_jpeg(5)])
    kiosk.import_from(laptop.path)
    assert read_photo_numbers(kiosk)["David"] == {3, 4, 5}


def test_import_applies_remote_photo_move(kiosk, laptop):
    laptop.forget("bridge")
    laptop.teach("tower", [draw_jpeg(2)])
    kiosk.import_from(laptop.path)
    assert read_photo_numbers(kiosk) == {"tower": {0, 1, 2}, "statue": {3}}


def test_import_of_edited_backup_does_not_delete_local_photos(kiosk, tmp_path):
    kiosk.backup(tmp_path / "copy")
    copy = Index(tmp_path / "copy")
    copy.forget("statue", "bridge")
    copy.rename("tower", "spire")
    kiosk.import_from(copy.path)
    assert read_photo_numbers(kiosk) == {"spire": {0, 1}, "bridge": {2}, "statue": {3}}


def test_import_of_older_file_reverts_nothing_without_restore(kiosk, laptop, tmp_path):
    old = shutil.copy(laptop.path, tmp_path / "old")
    laptop.rename("tower", "spire")
    laptop.forget("bridge")
    kiosk.import_from(laptop.path)
    assert "--restore" in run_command("import", old, "--index", kiosk.path).stderr
    assert read_photo_numbers(kiosk) == {"spire": {0, 1}, "statue": {3}}
    run_command("import", old, "--restore", "--index", kiosk.path)
    kiosk.import_from(laptop.path)
    assert read_photo_numbers(kiosk) == {"spire": {0, 1}, "bridge": {2}, "statue": {3}}


def test_merge_produces_union_of_indexes(laptop, tmp_path):
    other = build_numbered_index(tmp_path / "other", tower=[1, 4], gate=[5])
    assert "5 new photos; 1 known" in run_command("merge", laptop.path, other.path, "--index", tmp_path / "all").stdout
    assert read_photo_numbers(Index(tmp_path / "all")) == {"tower": {0, 1, 4}, "bridge": {2}, "gate": {5}}


@pytest.mark.parametrize(
    ("corrupt_content", "message"),
    [
        (lambda content: content[: len(content) // 2], "damaged"),
        (lambda content: content.replace(b"JFIF", b"JFIG", 1), "damaged"),
        (lambda content: draw_jpeg(0), "not a Landsight index"),
        (lambda content: content[:63] + b"\x02" + content[64:], "Upgrade"),
    ],
)
def test_import_of_invalid_file_changes_nothing(kiosk, laptop, tmp_path, corrupt_content, message):
    content_before = kiosk.path.read_bytes()
    laptop.path.write_bytes(corrupt_content(laptop.path.read_bytes()))
    for target in (kiosk.path, tmp_path / "new"):
        assert message in run_command("import", laptop.path, "--index", target, expected_status=1).stderr
    assert kiosk.path.read_bytes() == content_before
    assert not (tmp_path / "new").exists()


def test_import_and_backup_reject_the_index_itself(laptop):
    for operation in (laptop.import_from, laptop.backup):
        with pytest.raises(IndexFileError, match="itself"):
            operation(laptop.path)


def test_backup_of_damaged_index_preserves_existing_backup(laptop, tmp_path):
    laptop.backup(tmp_path / "backup")
    laptop.path.write_bytes(laptop.path.read_bytes().replace(b"JFIF", b"JFIG", 1))
    with pytest.raises(IndexFileError, match="laptop is damaged"):
        laptop.backup(tmp_path / "backup")
    assert read_photo_numbers(Index(tmp_path / "backup")) == {"tower": {0, 1}, "bridge": {2}}


def test_index_file_shrinks_after_forget(laptop):
    size_before = laptop.path.stat().st_size
    laptop.forget("tower")
    assert laptop.path.stat().st_size <= size_before - len(draw_jpeg(0)) - len(draw_jpeg(1))
