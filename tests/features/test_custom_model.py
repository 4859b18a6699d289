import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

from landsight import Index
from landsight.errors import LandsightError, ModelError
from landsight.features.networks.custom_model import load_custom_model
from landsight.frames.image import convert_to_gray, resize, scale_to_long_side
from landsight.sources.scenes.rendering import render_image
from support.commands import run_command
from support.indexes import SCENE_NAMES
from support.model_files import WEIGHTS, compute_expected_embedding, write_onnx, write_tflite

FRAMES = [scale_to_long_side(render_image(name, 0), 240) for name in SCENE_NAMES]
FRAME = FRAMES[0]

parametrize_model_formats = pytest.mark.parametrize(
    ("write_model", "file_name"), [(write_onnx, "m.onnx"), (write_tflite, "m.tflite")]
)


def get_rgb_pixels(width=48, height=64):
    return resize(FRAME, width, height)[..., ::-1].astype(float)


def normalize_imagenet(pixels):
    return (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)


@pytest.mark.parametrize(
    ("file_name", "options", "expected_pixels"),
    [
        ("m.onnx", {}, normalize_imagenet(get_rgb_pixels())),
        ("M.ONNX", {"dtype": "float16"}, normalize_imagenet(get_rgb_pixels())),
        ("m.onnx", {"shape": ("n", "c", "h", "w")}, normalize_imagenet(get_rgb_pixels(224, 224))),
        ("m.onnx", {"shape": (1, 64, 48, 3)}, get_rgb_pixels() / 127.5 - 1),
        ("m.onnx", {"dtype": "uint8"}, get_rgb_pixels()),
        ("m.onnx", {"dtype": "int8"}, get_rgb_pixels() - 128),
        ("m.onnx", {"outputs": ["tokens"]}, normalize_imagenet(get_rgb_pixels())),
        ("m.onnx", {"outputs": ["score", "pooler_output"]}, normalize_imagenet(get_rgb_pixels())),
        ("m.unit.onnx", {}, get_rgb_pixels() / 255),
        ("m.signed.onnx", {}, get_rgb_pixels() / 127.5 - 1),
        ("m.imagenet.onnx", {"shape": (1, 64, 48, 3)}, normalize_imagenet(get_rgb_pixels())),
        ("m.raw.onnx", {"shape": (1, 1, 64, 48)}, convert_to_gray(resize(FRAME, 48, 64))[..., None]),
    ],
)
def test_onnx_input_is_preprocessed_by_shape_dtype_and_file_name(tmp_path, file_name, options, expected_pixels):
    model = load_custom_model(write_onnx(tmp_path / file_name, **options))
    vector = model.embed(FRAME)
    assert (vector.dtype, model.embedding_length) == (np.float32, 32)
    assert vector == pytest.approx(compute_expected_embedding(expected_pixels), abs=1e-3)


@pytest.mark.parametrize(
    ("options", "pixels"),
    [
        ({}, get_rgb_pixels()),
        ({"has_dynamic_size": True}, get_rgb_pixels(224, 224)),
        ({"dtype": "int8"}, get_rgb_pixels()),
        ({"dtype": "uint8"}, get_rgb_pixels()),
    ],
)
def test_tflite_input_is_preprocessed_by_shape_and_dtype(tmp_path, options, pixels):
    vector = load_custom_model(write_tflite(tmp_path / "m.tflite", **options)).embed(FRAME)
    tolerance = 0.01 if "dtype" in options else 1e-5
    assert vector.dtype == np.float32
    assert vector == pytest.approx(compute_expected_embedding(pixels / 127.5 - 1), abs=tolerance)


@parametrize_model_formats
def test_concurrent_embeddings_equal_sequential_ones(tmp_path, write_model, file_name):
    model = load_custom_model(write_model(tmp_path / file_name))
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(model.embed, FRAMES * 40)), [model.embed(frame) for frame in FRAMES] * 40)


def test_fingerprint_depends_on_weights_and_normalization_but_not_on_file_name(tmp_path):
    def compute_fingerprint(file_name, **options):
        return load_custom_model(write_onnx(tmp_path / file_name, **options)).fingerprint

    assert compute_fingerprint("a.onnx") == compute_fingerprint("b.onnx") != compute_fingerprint("a.raw.onnx")
    assert compute_fingerprint("a.onnx") != compute_fingerprint("a.onnx", weights=-WEIGHTS)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"extra_inputs": ["text"]}, r"2 inputs \(image, text\)"),
        ({"shape": (4, 3, 64, 64)}, "takes 4×3×64×64"),
        ({"shape": ("n", 5, 64, 64)}, r"takes \?×5×64×64"),
        ({"shape": (1, 3, 80_000, 80_000)}, "at most 2048 px"),
        ({"dtype": "int64"}, "takes int64"),
        ({"outputs": ["score"]}, "not an embedding"),
        ({"weights": WEIGHTS * 0}, "same output for any image"),
        ({"weights": abs(WEIGHTS) * 1e38 * 10}, "NaN or infinite values"),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_load_rejects_a_model_with_unusable_input_or_output(tmp_path, options, expected_message):
    with pytest.raises(ModelError, match=expected_message):
        load_custom_model(write_onnx(tmp_path / "m.onnx", **options))


@parametrize_model_formats
@pytest.mark.parametrize("byte_count", [0, 3, 500])
def test_load_rejects_a_truncated_file_with_a_one_line_error(tmp_path, write_model, file_name, byte_count):
    path = write_model(tmp_path / file_name)
    path.write_bytes(path.read_bytes()[:byte_count])
    with pytest.raises(ModelError, match=r"\A.*cannot be loaded.*\Z"):
        load_custom_model(path)


@pytest.mark.parametrize(("file_name", "expected_message"), [("m.pt", "neither"), ("m.onnx", "no model at")])
def test_load_rejects_an_unsupported_suffix_or_a_missing_file(tmp_path, file_name, expected_message):
    with pytest.raises(ModelError, match=expected_message):
        load_custom_model(tmp_path / file_name)


def test_load_without_a_tflite_runtime_names_the_extra(tmp_path, monkeypatch):
    path = write_tflite(tmp_path / "m.tflite")
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    with pytest.raises(LandsightError, match=r"pip install '.\[litert\]'"):
        load_custom_model(path)


@pytest.mark.skipif(not find_spec("tflite_runtime"), reason="tflite-runtime is installed only by .ci/systems bookworm")
def test_load_without_litert_falls_back_to_tflite_runtime(tmp_path):
    path = write_tflite(tmp_path / "m.tflite", "int8")
    np.save(tmp_path / "frame.npy", FRAME)
    # A subprocess, because the two runtimes register the same native types.
    program = (
        "import sys, pathlib, numpy; sys.modules['ai_edge_litert'] = None;"
        "from landsight.features.networks.custom_model import load_custom_model;"
        "numpy.save('vector.npy', load_custom_model(pathlib.Path('m.tflite')).embed(numpy.load('frame.npy')))"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert np.load(tmp_path / "vector.npy") == pytest.approx(load_custom_model(path).embed(FRAME), abs=0.01)


@parametrize_model_formats
def test_custom_model_index_recognizes_after_the_model_file_is_deleted(tmp_path, monkeypatch, write_model, file_name):
    monkeypatch.setenv("LANDSIGHT_MODELS", str(tmp_path / "models"))
    *enrolled_names, unknown_name = SCENE_NAMES[:5]
    for name in enrolled_names:
        (directory := tmp_path / "photos" / name).mkdir(parents=True)
        for seed in range(4):
            cv2.imwrite(str(directory / f"{seed}.jpg"), render_image(name, seed))
    model_path = write_model(tmp_path / file_name)
    run_command("teach", tmp_path / "photos", "--index", tmp_path / "index", "--profile", model_path)
    model_path.unlink()
    index = Index(tmp_path / "index")
    labels = [index.recognize(render_image(name, 9)).label for name in (*enrolled_names, unknown_name)]
    assert labels == [*enrolled_names, None]
