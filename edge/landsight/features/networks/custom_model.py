"""A custom embedding model, from an .onnx or .tflite file."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from landsight.errors import LandsightError, ModelError
from landsight.features.networks.backends import InferenceBackend, LiteRtBackend, OnnxBackend
from landsight.frames.image import Image, convert_to_gray, resize

_BACKENDS_BY_SUFFIX: dict[str, Callable[[Path], InferenceBackend]] = {".onnx": OnnxBackend, ".tflite": LiteRtBackend}

# The (mean, standard deviation) of RGB pixels from 0 to 255. The names are stored in fingerprints.
_NORMALIZATIONS = {
    "imagenet": ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375)),
    "signed": ((127.5,), (127.5,)),
    "unit": ((0,), (255,)),
    "raw": ((0,), (1,)),
    "int8": ((128,), (1,)),
}
_FLOAT_NORMALIZATIONS = ("imagenet", "signed", "unit", "raw")
_NORMALIZATIONS_BY_INTEGER_DTYPE = {"uint8": "raw", "int8": "int8"}
_DYNAMIC_INPUT_SIZE = 224
_MAX_INPUT_SIZE = 2048
_MIN_EMBEDDING_LENGTH, _MAX_EMBEDDING_LENGTH = 8, 8192


class CustomModel:
    def __init__(self, path: Path, backend: InferenceBackend) -> None:
        self._path = path
        self._backend = backend
        self._inspect_input()
        self._normalization = self._select_normalization()
        self._output_index = _find_embedding_output(backend.output_names)
        self.embedding_length = self._probe_embedding_length()

    def embed(self, frame: Image) -> NDArray[np.float32]:
        """The L2-normalized embedding of `frame`. Thread-safe."""
        with _translate_errors(self._path, "cannot be run"):
            output = self._backend.run_model(self._preprocess(frame), self._output_index)
        vector = self._pool_output(output)
        if not np.isfinite(vector).all():
            raise self._build_error(
                f"returns NaN or infinite values for {self._normalization} pixels", "Export it in float32"
            )
        return vector / max(float(np.linalg.norm(vector)), 1e-12)

    @cached_property
    def fingerprint(self) -> str:
        """Identifies everything that determines the embeddings: the file's content and the input normalization."""
        with self._path.open("rb") as file:
            return f"{hashlib.file_digest(file, 'sha256').hexdigest()[:32]}/{self._normalization}"

    def _inspect_input(self) -> None:
        if len(inputs := self._backend.inputs) != 1:
            names = ", ".join(tensor.name for tensor in inputs)
            raise self._build_error(
                f"has {len(inputs)} inputs ({names})", "Export the subgraph that takes only the image"
            )
        shape, self._input_dtype = inputs[0].shape, inputs[0].dtype
        shape_error = self._build_error(
            f"takes {_format_shape(shape)}",
            f"Export it to take one image of at most {_MAX_INPUT_SIZE} px, as 1×3×H×W or 1×H×W×3",
        )
        if len(shape) != 4 or shape[0] not in (1, None):
            raise shape_error
        self._is_channels_last = shape[3] in (1, 3)
        channel_count, height, width = (shape[3], *shape[1:3]) if self._is_channels_last else shape[1:]
        self._is_grayscale = channel_count == 1
        self._input_size = width or _DYNAMIC_INPUT_SIZE, height or _DYNAMIC_INPUT_SIZE
        if channel_count not in (1, 3, None) or max(self._input_size) > _MAX_INPUT_SIZE:
            raise shape_error

    def _select_normalization(self) -> str:
        if self._input_dtype in _NORMALIZATIONS_BY_INTEGER_DTYPE:
            # Quantization maps the pixel range to the dtype's range, whichever float normalization the model had.
            return _NORMALIZATIONS_BY_INTEGER_DTYPE[self._input_dtype]
        if self._input_dtype not in ("float32", "float16"):
            raise self._build_error(
                f"takes {self._input_dtype} values", "Export it with a float32, uint8 or int8 input"
            )
        if (suffix := Path(self._path.stem).suffix[1:].lower()) in _FLOAT_NORMALIZATIONS:
            return suffix
        return "signed" if self._is_channels_last else "imagenet"  # The conventions of TensorFlow and of PyTorch.

    def _preprocess(self, frame: Image) -> np.ndarray:
        resized = resize(frame, *self._input_size)
        mean, std = (np.array(values, np.float32) for values in _NORMALIZATIONS[self._normalization])
        if self._is_grayscale:
            pixels = (convert_to_gray(resized)[..., None].astype(np.float32) - mean.mean()) / std.mean()
        else:
            pixels = (cv2.cvtColor(resized, cv2.COLOR_BGR2RGB) - mean) / std
        batch = (pixels if self._is_channels_last else pixels.transpose(2, 0, 1))[None]
        return np.ascontiguousarray(batch, self._input_dtype)

    def _pool_output(self, output: np.ndarray) -> NDArray[np.float32]:
        if output.ndim == 4:  # A feature map, with the same layout as the input.
            vector = output.mean(axis=(0, 1, 2) if self._is_channels_last else (0, 2, 3))
        elif output.ndim == 3:  # A transformer's tokens.
            vector = output.mean(axis=(0, 1))
        else:
            vector = output.ravel()
        if output.ndim > 4 or not _MIN_EMBEDDING_LENGTH <= len(vector) <= _MAX_EMBEDDING_LENGTH:
            raise self._build_error(
                f"returns {_format_shape(output.shape)}, "
                f"which is not an embedding of {_MIN_EMBEDDING_LENGTH} to {_MAX_EMBEDDING_LENGTH} values",
                "Export it without its classifier or detector head",
            )
        return vector

    def _probe_embedding_length(self) -> int:
        """Embed two random images, so that an unusable model fails at load time and not on the first camera frame."""
        thumbnails = np.random.default_rng(0).integers(0, 256, (2, 6, 8, 3), np.uint8)
        first_vector, second_vector = (self.embed(resize(thumbnail, 240, 180)) for thumbnail in thumbnails)
        if np.array_equal(first_vector, second_vector):
            raise self._build_error("returns the same output for any image", "Check that its weights were exported")
        return len(first_vector)

    def _build_error(self, cause: str, remedy: str) -> ModelError:
        return ModelError(f"{self._path} {cause}. {remedy}.")


def load_custom_model(path: Path) -> CustomModel:
    if (suffix := path.suffix.lower()) not in _BACKENDS_BY_SUFFIX:
        raise ModelError(f"{path} is neither an .onnx nor a .tflite file. Export the model to one of these formats.")
    if not path.is_file():
        raise ModelError(f"There is no model at {path}. Check the path.")
    with _translate_errors(path, "cannot be loaded"):
        backend = _BACKENDS_BY_SUFFIX[suffix](path)
    return CustomModel(path, backend)


def _find_embedding_output(output_names: list[str]) -> int:
    return next((index for index, name in enumerate(output_names) if re.search("embed|pool", name, re.IGNORECASE)), 0)


def _format_shape(shape: tuple[int | None, ...]) -> str:
    return "×".join("?" if size is None else str(size) for size in shape) or "a scalar"


@contextmanager
def _translate_errors(path: Path, failure: str) -> Iterator[None]:
    """Raise a backend's exception as a one-line `ModelError` that starts with `path` and `failure`."""
    try:
        yield
    except LandsightError:
        raise
    except Exception as error:  # onnxruntime's exceptions have no narrower common base class.
        reason = " ".join(str(error).split())[:300].rstrip(".")
        raise ModelError(f"{path} {failure}: {reason}. Copy or export it again.") from error
