"""The file formats in docs/index-format.md, and files that earlier code wrote.

The files in `fixtures/` are compressed with xz. Never regenerate them: they stand for the files that users have.
"""

import hashlib
import json
import sqlite3
import sys
from contextlib import closing

import cv2
import numpy as np
import pytest

from compatibility.schemas import NULL, infer_schema
from landsight import Collection, Index
from support.commands import run_command, run_json_command
from support.model_files import write_onnx

INDEX_TABLES = {
    "meta": "profile fingerprint revision photos checksum",
    "landmarks": "id name name_mark text text_mark file_text checksum",
    "photos": "id landmark original_hash copy_hash mark file_name folder taught_as checksum",
    "copies": "photo jpeg",
    "summaries": "photo codes detail_checksum checksum",
    "details": "photo codes",
    "marks": "mark made_here",
    "aliases": "id landmark",
    "head": "mark",
    "provenance": "mark source_mark",
}
HISTORY_TABLES = {
    "changes": "mark reverted_mark is_undone time description checksum",
    "diffs": "mark diff checksum",
    "photos": "mark original_hash fingerprint jpeg summary detail checksum",
}
COLLECTION_TABLES = {
    "hash": "embedding weights checksum",
    "tally": "pictures checksum",
    "blocks": "id pictures planes checksum",
    "paths": "block names checksum",
}
# The landmarks of `history.index`, as {name: (text, photo count)}, at first and after each change.
SIX_TOWERS, CLOSED, ONE_PHOTO, TWO_PHOTOS = ("Six towers.", 2), ("Closed on Mondays.", 2), ("", 1), ("", 2)
HISTORY_STATES = [
    {"Castle": ("Five towers.", 1), "Lighthouse": TWO_PHOTOS, "Mill": ONE_PHOTO, "Windmill": ONE_PHOTO},
    {"Castle": SIX_TOWERS, "Lighthouse": TWO_PHOTOS, "Mill": ONE_PHOTO, "Windmill": ONE_PHOTO},  # teach
    {"Château": SIX_TOWERS, "Lighthouse": TWO_PHOTOS, "Mill": ONE_PHOTO, "Windmill": ONE_PHOTO},  # rename
    {"Château": CLOSED, "Lighthouse": TWO_PHOTOS, "Mill": ONE_PHOTO, "Windmill": ONE_PHOTO},  # set_text
    {"Château": CLOSED, "Lighthouse": TWO_PHOTOS, "Mill": TWO_PHOTOS},  # merge
    # import
    {"Château": CLOSED, "Lighthouse": TWO_PHOTOS, "Mill": TWO_PHOTOS, "Bridge": ONE_PHOTO, "Tower": ONE_PHOTO},
    {"Château": CLOSED, "Lighthouse": TWO_PHOTOS, "Mill": TWO_PHOTOS, "Bridge": ONE_PHOTO},  # forget
    {"Château": CLOSED, "Lighthouse": ONE_PHOTO, "Mill": TWO_PHOTOS, "Bridge": ONE_PHOTO},  # sync
    {"Château": CLOSED, "Lighthouse": ONE_PHOTO, "Bridge": ONE_PHOTO},  # forget, which the fixture has undone
]


def query_rows(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(statement).fetchall()


def read_format(path):
    """The application id, the format version, and each table's column names in order."""
    [(application_id, version)] = query_rows(path, "SELECT * FROM pragma_application_id, pragma_user_version")
    tables = query_rows(path, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'")
    columns = {name: " ".join(row[1] for row in query_rows(path, f"PRAGMA table_info({name})")) for (name,) in tables}
    return application_id.to_bytes(4), version, columns


def read_profile(path):
    return json.loads(query_rows(path, "SELECT profile FROM meta")[0][0])


def decode_photo(index, photo_id):
    return cv2.imdecode(np.frombuffer(index.photo(photo_id), np.uint8), cv2.IMREAD_COLOR)


def get_decision_schema(stage, *signals):
    parameters = {"weights": dict.fromkeys(signals, float), "bias": float, "unknown_below": float, "sure_above": float}
    return {"stages": {stage: parameters}, "min_confidence": float}


def test_new_index_and_history_have_the_pinned_schemas(index_path):
    Index(index_path).forget("Tulip Mill")
    assert read_format(index_path) == (b"LSgt", 1, INDEX_TABLES)
    assert read_format(f"{index_path}.undo") == (b"LSun", 1, HISTORY_TABLES)
    assert read_profile(index_path) == {"name": "classic"}


def test_new_codes_only_index_has_the_pinned_schema(dataset, tmp_path):
    run_command("collect", dataset.directory / "Tulip Mill", "--index", tmp_path / "new.codes")
    assert read_format(tmp_path / "new.codes") == (b"LSco", 1, COLLECTION_TABLES)
    assert query_rows(tmp_path / "new.codes", "SELECT embedding, length(weights) FROM hash") == [
        ("dinov2-small-1", 385 * 192 * 2)
    ]


def test_new_undo_record_has_the_pinned_keys(index_path):
    index = Index(index_path)
    mill_id = index.landmarks()[2].id
    index.merge_landmarks("Tulip Mill", "Ravenhill Castle")
    [(text,)] = query_rows(f"{index_path}.undo", "SELECT diff FROM diffs")
    diff = json.loads(text)
    entry = {"id": str, "name": str, "name_mark": int, "text": str, "text_mark": int, "file_text": str}
    origin = {"file_name": str, "folder": str, "taught_as": str}
    photo = {"id": int, "landmark_id": str, "original_hash": str, "copy_hash": str, "mark": int, "origin": origin}
    diff["entries"].sort(key=lambda pair: pair[0]["name"])
    assert infer_schema(diff) == {
        "entries": [[entry], [entry, NULL]],
        "photos": [[photo]],
        "aliases": {mill_id: [NULL, str]},
        "added_marks": [],
        "removed_marks": [],
    }


def test_calibrated_feature_profile_stores_the_pinned_keys(dataset, tmp_path):
    Index(tmp_path / "index", create=True, profile="fcth").teach_folder(dataset.directory)
    expected = {"name": str, "decision": get_decision_schema("neighbours", "nearest", "votes")}
    assert infer_schema(read_profile(tmp_path / "index")) == expected


def test_calibrated_custom_model_stores_the_pinned_keys_and_files(dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("LANDSIGHT_MODELS", str(tmp_path / "models"))
    model = write_onnx(tmp_path / "model.unit.onnx")
    digest = hashlib.sha256(model.read_bytes()).hexdigest()
    Index(tmp_path / "index", create=True, profile=str(model)).teach_folder(dataset.directory)
    profile = read_profile(tmp_path / "index")
    assert (profile.pop("name"), profile.pop("model")) == ("model.unit.onnx", digest[:16])
    decision = get_decision_schema("keypoints", "centre", "view", "spots", "support", "colours")
    assert infer_schema(profile) == {"decision": decision}
    assert query_rows(tmp_path / "index", "SELECT fingerprint FROM meta") == [(f"embedding-2/{digest[:32]}/unit/1000",)]
    assert (tmp_path / "models" / "own" / digest[:16] / "model.unit.onnx").is_file()


def test_fetch_prints_the_pinned_weights_file_names():
    output = run_command("fetch", "--profile", "standard", "--profile", "fast").stdout
    assert "dinov2-small-1.weights" in output
    assert "mobilenetv4-small-1.weights" in output


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME applies only to Linux")
def test_evaluate_writes_the_pinned_cache_file(dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    run_command("evaluate", dataset.directory, "--feature", "fcth", "--size", 240)
    assert (tmp_path / "landsight" / "descriptions-1.sqlite").is_file()


def test_erase_deletes_the_pinned_side_files_and_keeps_the_token(index_path):
    run_command("link", "--web", 8080, "--index", index_path)
    run_command("forget", "Tulip Mill", "--index", index_path)
    for suffix in ("previous", "damaged-1"):
        index_path.with_name(f"index.landsight.{suffix}").write_bytes(index_path.read_bytes())
    assert {path.suffix for path in Index(index_path).erase()} == {".undo", ".previous", ".damaged-1"}
    assert {path.name for path in index_path.parent.iterdir()} == {"index.landsight", "index.landsight.token"}


def test_export_writes_the_pinned_file_names_and_teach_reads_them(dataset, index_path, tmp_path):
    index = Index(index_path)
    index.forget_photos(*range(1, 12))
    index.edit("Tulip Mill", new_name="A/B", text="Text")
    index.ignore(dataset.bridge)
    index.export(tmp_path / "exported")
    names = {path.name for path in (tmp_path / "exported").rglob("*")}
    assert {"_unknown", ".landmark-name", "about.txt"} <= names
    restored = Index(tmp_path / "restored", create=True, profile="classic")
    assert restored.teach_folder(tmp_path / "exported").added == 2
    assert [(landmark.name, landmark.text, landmark.photos) for landmark in restored.landmarks()] == [
        ("A/B", "Text", 1)
    ]


def test_released_calibrated_index_answers_without_a_rebuild(extract_fixture):
    """Release 0.1.0 wrote the fixture with `teach --profile fcth`: three drawn scenes, seeds 0 to 3, at 160×120."""
    path = extract_fixture("released-fcth.index")
    content = path.read_bytes()
    index = Index(path)
    crops = [decode_photo(index, photo_id)[10:-10, 20:-20] for photo_id in (1, 8, 12)]
    swapped_channels = [decode_photo(index, photo_id)[..., ::-1] for photo_id in (1, 5, 7)]
    answers = [(answer.label, answer.confidence) for answer in index.recognize_many(crops + swapped_channels)]
    assert answers == [
        ("Gull Point Lighthouse", pytest.approx(0.998, abs=0.002)),
        ("Ravenhill Castle", pytest.approx(0.9722, abs=0.01)),
        ("Tulip Mill", pytest.approx(0.9964, abs=0.002)),
        (None, pytest.approx(0.0642, abs=0.02)),
        ("Tulip Mill", pytest.approx(0.5843, abs=0.05)),
        (None, pytest.approx(0.1639, abs=0.03)),
    ]
    assert path.read_bytes() == content


def test_released_codes_only_index_returns_the_pinned_matches(extract_fixture, tmp_path):
    """Release 0.1.0 wrote the fixture with `collect`, from the photos of `released-fcth.index`."""
    path = extract_fixture("released.codes")
    content = path.read_bytes()
    index = Index(extract_fixture("released-fcth.index"))
    for photo_id, name in {1: "Gull Point Lighthouse", 5: "Ravenhill Castle", 9: "Tulip Mill"}.items():
        matches = Collection(path).search(index.photo(photo_id), 5)
        assert {tuple(match.path.split("/")[-2:]) for match in matches[:4]} == {(name, f"{n}.jpg") for n in range(4)}
        assert (matches[0].score, matches[4].score) == (pytest.approx(0.99, abs=0.05), pytest.approx(0.55, abs=0.2))
    (tmp_path / "query.jpg").write_bytes(index.photo(1))
    match = {"path": str, "score": float, "label": NULL, "photo_id": NULL}
    lines = run_json_command("search", tmp_path / "query.jpg", "--index", path)
    assert infer_schema(lines) == [{"source": str, "matches": [match]}]
    assert path.read_bytes() == content


def test_stored_history_is_undone_and_redone_through_the_pinned_states(extract_fixture):
    """The first code with `undo` wrote the fixture through `Index`, with the classic profile.

    Each photo is one rectangle on a plain background. HISTORY_STATES lists the changes.
    """
    extract_fixture("history.index.undo")
    index = Index(extract_fixture("history.index"))

    def read_state():
        return {landmark.name: (landmark.text, landmark.photos) for landmark in index.landmarks()}

    def read_jpegs():
        return {index.photo(photo.id) for photo in index.photos()}

    assert [change.is_undone for change in index.list_changes()] == [True] + [False] * 7
    assert read_state() == HISTORY_STATES[7]
    jpegs = read_jpegs()
    for expected in reversed(HISTORY_STATES[:7]):
        index.undo()
        assert read_state() == expected
    for expected in HISTORY_STATES[1:]:
        index.redo()
        assert read_state() == expected
    index.undo()
    assert read_jpegs() == jpegs
