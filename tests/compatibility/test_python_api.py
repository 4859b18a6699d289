"""The names, signatures and result attributes in docs/python.md and docs/features.md."""

import importlib
import inspect
import operator

import cv2
import numpy as np
import pytest
from PIL import Image

import landsight
from landsight import Index
from landsight.features import catalog
from landsight.frames.pictures import read_frame
from support.commands import run_json_command

SIGNATURES = {
    "Index": "path=None, *, create=False, profile=None, precision='int8', allow_damaged=False",
    "Index.recognize": "picture, min_confidence=None",
    "Index.recognize_many": "pictures, min_confidence=None",
    "Index.explain": "picture",
    "Index.search": "picture, count=10",
    "Index.teach_folder": "folder, *, sync=False",
    "Index.teach": "name, pictures",
    "Index.teach_unnamed": "pictures",
    "Index.ignore": "pictures",
    "Index.find_conflicts": "name, picture",
    "Index.landmarks": "",
    "Index.find_by_id": "landmark_id",
    "Index.photos": "",
    "Index.photo": "photo_id",
    "Index.rename": "name, new_name",
    "Index.set_text": "name, text",
    "Index.edit": "name, *, new_name=None, text=None, expected_name=None, expected_text=None",
    "Index.merge_landmarks": "name, target",
    "Index.forget": "*names",
    "Index.forget_photos": "*photo_ids",
    "Index.list_changes": "",
    "Index.undo": "change_id=None",
    "Index.redo": "change_id=None",
    "Index.erase": "",
    "Index.check": "",
    "Index.import_from": "*paths, restore=False",
    "Index.backup": "path",
    "Index.export": "folder",
    "Collection": "path",
    "Collection.search": "picture, count=10",
}
GLOBAL_FEATURE_LENGTHS = {
    "fcth": 192,
    "gist": 960,
    "color-layout": 33,
    "color-structure": 256,
    "edge-histogram": 80,
    "homogeneous-texture": 62,
    "scalable-color": 64,
    "sapir": 282,
}
LOCAL_FEATURES = ["orb", "sift", "color-sift", "surf"]


def assert_attributes(result, **expected):
    assert {name: getattr(result, name) for name in expected} == expected


def test_package_exports_the_documented_names():
    results = {"Answer", "Candidate", "Change", "Landmark", "Match", "Taught"}
    errors = {"LandsightError", "PictureError", "LandmarkError", "IndexFileError", "ModelError"}
    assert set(landsight.__all__) == {"Index", "Collection"} | results | errors
    assert [getattr(landsight, name).__name__ for name in landsight.__all__] == list(landsight.__all__)


@pytest.mark.parametrize(("name", "expected"), SIGNATURES.items(), ids=SIGNATURES)
def test_signature_has_the_documented_parameters(name, expected):
    """Undocumented parameters are allowed if they are optional and displace no documented one."""
    parameters = inspect.signature(operator.attrgetter(name)(landsight)).parameters
    parameters = [parameter.replace(annotation=parameter.empty) for parameter in parameters.values()]
    parameters = [parameter for parameter in parameters if parameter.name != "self"]
    names = {text.split("=")[0].strip("* ") for text in expected.split(",")}
    documented = [parameter for parameter in parameters if parameter.name in names]
    assert str(inspect.Signature(documented)) == f"({expected})"
    assert all(parameter.default is not parameter.empty for parameter in parameters if parameter not in documented)
    positional = [parameter for parameter in documented if parameter.kind == parameter.POSITIONAL_OR_KEYWORD]
    assert parameters[: len(positional)] == positional


def test_invalid_calls_raise_the_documented_subclasses_of_landsight_error(dataset, index_path, tmp_path):
    (tmp_path / "invalid.onnx").write_text("not a model")
    calls = {
        landsight.PictureError: lambda: Index(index_path).recognize(dataset.unreadable),
        landsight.LandmarkError: lambda: Index(index_path).forget("No such landmark"),
        landsight.IndexFileError: lambda: Index(tmp_path / "missing.landsight"),
        landsight.ModelError: lambda: Index(index_path, profile=str(tmp_path / "invalid.onnx")).teach(
            "A", dataset.mill
        ),
    }
    assert landsight.LandsightError.__bases__ == (Exception,)
    for error_type, call in calls.items():
        assert error_type.__bases__ == (landsight.LandsightError,)
        with pytest.raises(error_type):
            call()


def test_recognize_returns_an_answer_for_each_image_type(dataset):
    index = Index(dataset.index_path)
    with Image.open(dataset.mill) as pil_image:
        images = [dataset.mill, str(dataset.mill), dataset.mill.read_bytes(), cv2.imread(str(dataset.mill)), pil_image]
        assert [index.recognize(image).label for image in images] == ["Tulip Mill"] * 5
    answer, unknown, error = index.recognize_many([dataset.mill, dataset.bridge, dataset.unreadable])
    mill, best = index.landmarks()[2], answer.candidates[0]
    assert list(map(type, [answer, best, error])) == [landsight.Answer, landsight.Candidate, landsight.PictureError]
    assert_attributes(answer, label="Tulip Mill", id=mill.id, confidence=pytest.approx(1, abs=0.1))
    assert_attributes(best, label="Tulip Mill", id=mill.id, score=answer.confidence)
    assert best.photo_id in range(9, 13)
    assert_attributes(unknown, label=None, id=None)


def test_read_methods_return_the_documented_attributes(dataset):
    index = Index(dataset.index_path)
    mill = index.landmarks()[2]
    assert isinstance(mill, landsight.Landmark)
    assert_attributes(index.find_by_id(mill.id), id=mill.id, name="Tulip Mill", text="", photos=4)
    [match] = index.search(dataset.directory / "Tulip Mill" / "1.jpg", count=1)
    assert isinstance(match, landsight.Match)
    assert_attributes(match, path="1.jpg", label="Tulip Mill", photo_id=10)
    assert 0 < match.score <= 1
    assert_attributes(index.photos()[9], id=10, landmark_id=mill.id)
    assert index.photo(10).startswith(b"\xff\xd8")
    assert {photo.landmark_id for photo in index.find_conflicts("Other", dataset.mill)} == {mill.id}
    assert_attributes(index.explain(dataset.mill), ndim=3, dtype=np.uint8)


def test_check_result_has_an_attribute_for_each_json_key(dataset, index_path):
    index = Index(index_path)
    index.teach("Duplicate", dataset.mill)
    index.teach("Duplicate", dataset.bridge)
    [expected] = run_json_command("check", "--index", index_path)
    result = index.check()
    assert_attributes(result, photos=14, testable=14, ranked_first=expected["ranked_first"])
    assert_attributes(result.at_default, **expected["at_default"])
    for key in ("outcomes", "confusions", "weak"):
        assert_attributes(getattr(result, key)[0], **expected[key][0])


def test_teach_returns_the_documented_attributes(dataset, index_path):
    index = Index(index_path)
    taught = index.teach("Bridge", [dataset.bridge, dataset.unreadable])
    assert isinstance(taught, landsight.Taught)
    assert_attributes(taught, added=1, known=0, removed=0, landmarks=["Bridge"], notes=[], change_id=None)
    assert taught.id == index.landmarks()[0].id
    [skipped] = taught.skipped
    assert_attributes(skipped, source=str(dataset.unreadable), is_failure=True)
    assert isinstance(skipped.reason, str)
    assert_attributes(index.teach_folder(dataset.directory), added=0, known=12)
    assert index.teach_unnamed(dataset.mill).landmarks == ["Landmark 1"]


def test_history_methods_return_the_documented_attributes(index_path):
    index = Index(index_path)
    change = index.forget("Tulip Mill")
    assert isinstance(change, landsight.Change)
    assert index.list_changes() == [change]
    assert [type(change.id), type(change.time), change.is_undone] == [str, str, False]
    assert_attributes(index.undo(change.id), description=change.description, added=4, removed=0, notes=[])
    assert_attributes(index.redo(), added=0, removed=4)
    assert index.erase() == [index_path.with_name("index.landsight.undo")]


def test_import_and_export_return_counts(index_path, tmp_path):
    Index(index_path).backup(tmp_path / "backup")
    index = Index(tmp_path / "new.landsight", create=True)
    assert_attributes(index.import_from(tmp_path / "backup"), added=12, known=0, removed=0, left_out=0, notes=[])
    assert_attributes(index.export(tmp_path / "exported"), photos=12, damaged=False)


@pytest.mark.parametrize("name", [*GLOBAL_FEATURE_LENGTHS, *LOCAL_FEATURES])
def test_feature_ranks_the_query_image_first(name, dataset):
    feature = catalog.feature(name)
    module = importlib.import_module(f"landsight.features.{name.replace('-', '_')}")
    frames = [read_frame(path) for path in (dataset.mill, dataset.bridge)]
    assert frames[0].shape == (180, 240, 3)
    query, other = module.describe(image=frames[0]), feature.describe(frames[1])
    assert feature.similarities(query, [other, query]).argmax() == 1
    if name in GLOBAL_FEATURE_LENGTHS:
        assert query.shape == (GLOBAL_FEATURE_LENGTHS[name],)
        assert module.distances(query=query, gallery=np.array([other, query])).argmin() == 1
