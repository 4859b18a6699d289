"""Stored descriptors must not change unless the fingerprint does, or old indexes would answer with stale ones.

`fixtures/descriptors.npz` holds, for each profile, its fingerprint and a sample of the descriptors that it stores for
the images of `draw_image`. To regenerate it after increasing a matcher's version:

    UPDATE_DESCRIPTORS=1 pytest tests/compatibility/test_fingerprints.py

That replaces only the profiles whose fingerprint has changed. Update FINGERPRINTS and the layouts manually.
"""

import io
import os
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from landsight import Index

REFERENCE_PATH = Path(__file__).with_name("fixtures") / "descriptors.npz"
FINGERPRINTS = {
    "standard": "embedding-2/dinov2-small-1/485290bc/350",
    "fast": "embedding-2/mobilenetv4-small-1/ca5ef963/1000",
    "classic": "classic-1/235c3fbd",
    "fcth": "neighbours-1/fcth",
    "orb": "neighbours-1/orb",
}
REMEDY = (
    "If the change is intended, increase the version in the matcher's fingerprint so that existing indexes are "
    "rebuilt, update FINGERPRINTS, and run: UPDATE_DESCRIPTORS=1 pytest tests/compatibility/test_fingerprints.py"
)
# The brightness of each image. The dim ones reach each branch of the low-light correction.
EXPOSURES = {
    "standard": [1],
    "fast": [1, 0.65, 0.3, 0.1],
    "classic": [1],
    "fcth": [1, 0.9, 0.65, 0.3] * 3,
    "orb": [1] * 12,
}
# For the embedding profiles: the values in a vector, and the bytes in a patch.
EMBEDDING_SIZES = {"standard": (384, 48), "fast": (256, 24)}
AUGMENTATION_COUNT = 12
PATCH_COUNT = 96
KEYPOINT = np.dtype([("descriptor", "u1", 32), ("xy", "u1", 2), ("level", "u1")])
KEYPOINT_STRIDE = 8
# The lowest accepted similarity of each array to its reference.
MIN_SIMILARITIES = {
    "vectors": 0.995,
    "patches": 0.97,
    "columns": 1,
    "signs": 0.95,
    "fcth": 0.999,
    "keypoint_counts": 0.98,
    "keypoints": 0.9,
}
# The int8 network is compared with the float one (measured: 0.95 and 0.86), and its rounding depends on the CPU.
INT8_MIN_SIMILARITIES = MIN_SIMILARITIES | {"vectors": 0.88, "patches": 0.75}


def draw_image(seed, exposure):
    """Discs and rectangles on a gradient. Only `random()` and exact arithmetic, which no library version changes."""
    generator = random.Random(seed)
    y, x = np.mgrid[:360, :480]
    image = np.dstack([255 - y // 2, 90 + x // 4, 60 + (x + y) // 5])
    for number in range(400):
        center_x, center_y, size, *color = (int(generator.random() * limit) for limit in (480, 360, 40, 256, 256, 256))
        radius = 3 + size * 40 // (40 + number)
        dx, dy = abs(x - center_x), abs(y - center_y)
        image[dx**2 + dy**2 < radius**2 if number % 3 == 0 else (dx < radius) & (dy < 3 + radius // 2)] = color
    return (image * round(exposure * 100) // 100).astype(np.uint8)


def teach_images(profile, precision, directory):
    """Return the fingerprint, and the (summary, detail) blobs of each image."""
    directory.mkdir()
    for seed, exposure in enumerate(EXPOSURES[profile]):
        (directory / str(seed // 4)).mkdir(exist_ok=True)
        Image.fromarray(draw_image(seed, exposure)).save(directory / str(seed // 4) / f"{seed}.png", compress_level=0)
    path = directory.with_suffix(".landsight")
    Index(path, create=True, profile=profile, precision=precision).teach_folder(directory)
    with closing(sqlite3.connect(path)) as connection:
        [(fingerprint,)] = connection.execute("SELECT fingerprint FROM meta")
        blobs = connection.execute(
            "SELECT summaries.codes, details.codes FROM summaries JOIN details USING (photo) "
            "JOIN photos ON id = photo ORDER BY CAST(file_name AS INTEGER)"
        )
        return fingerprint, blobs.fetchall()


def parse_records(blob, layout, count=None):
    itemsize = np.dtype(layout).itemsize
    is_valid = len(blob) == count * itemsize if count else len(blob) % itemsize == 0
    assert is_valid, f"A blob of {len(blob)} bytes does not have the layout {layout}. {REMEDY}"
    return np.frombuffer(blob, layout)


def parse_keypoints(blob):
    keypoints = parse_records(blob, KEYPOINT)
    return {
        "keypoint_counts": np.bincount(keypoints["level"], minlength=8),
        "keypoints": np.column_stack([keypoints["xy"], keypoints["level"], keypoints["descriptor"]]),
    }


def unpack_fcth(packed):
    return np.unpackbits(packed).reshape(-1, 3) @ np.array([4, 2, 1], np.uint8)


def parse_embedding_descriptors(blobs, vector_length, patch_byte_count):
    vector = [("vector", "i1", vector_length), ("scale", "<f4")]
    augmentation = np.dtype([*vector, ("columns", "u1"), ("patches", "u1", (PATCH_COUNT, patch_byte_count))])
    offset = AUGMENTATION_COUNT * augmentation.itemsize
    summaries = [parse_records(summary, [*vector, ("fcth", "u1", 72)], 1) for summary, _ in blobs]
    augmentations = [parse_records(detail[:offset], augmentation, AUGMENTATION_COUNT) for _, detail in blobs]
    vectors = [records["vector"] * records["scale"][:, None] for records in summaries + augmentations]
    return parse_keypoints(blobs[0][1][offset:]) | {
        "vectors": np.concatenate(vectors).astype(np.float16),
        "columns": augmentations[0]["columns"],
        "patches": augmentations[0]["patches"][:, ::12],
        "fcth": unpack_fcth(summaries[0]["fcth"]),
    }


def parse_descriptors(profile, blobs):
    if profile in EMBEDDING_SIZES:
        return parse_embedding_descriptors(blobs, *EMBEDDING_SIZES[profile])
    summary, detail = blobs[0]
    if profile == "classic":
        [record] = parse_records(summary, [("signs", "u1", 768), ("fcth", "u1", 72)], 1)
        return parse_keypoints(detail) | {"signs": np.unpackbits(record["signs"]), "fcth": unpack_fcth(record["fcth"])}
    if profile == "fcth":
        assert detail == b"", REMEDY
        return {"fcth": np.concatenate([parse_records(summary, "u1", 192) for summary, _ in blobs])}
    file = io.BytesIO(detail)
    xy, descriptors = np.load(file), np.load(file)
    assert (summary, xy.dtype, descriptors.dtype, file.read()) == (b"\0", np.float32, np.uint8, b""), REMEDY
    keypoints = np.column_stack([xy.round().astype(np.uint8), np.zeros(len(xy), np.uint8), descriptors])
    return {"keypoint_counts": np.array([len(xy)]), "keypoints": keypoints}


def compute_similarity(name, actual, expected):
    """1 for equal arrays, and less the more they differ."""
    if name == "keypoints":  # The fraction of the sample that is stored, with nearly the same position and descriptor.
        is_near = (abs(expected[:, None, :3].astype(int) - actual[:, :3]) <= (1, 1, 0)).all(2)
        distances = np.unpackbits(expected[:, None, 3:] ^ actual[:, 3:], axis=2).sum(2)
        return (is_near & (distances <= 8)).any(1).mean()
    if actual.shape != expected.shape:
        return 0
    if name == "vectors":  # The lowest of 1 − distance² / 2, which is the cosine for unit vectors.
        return 1 - (np.square(actual.astype(float) - expected).sum(1) / 2).max()
    if name == "keypoint_counts":
        return 1 - abs(actual - expected).sum() / expected.sum()
    if name == "patches":  # Two bits per value.
        actual, expected = (array[..., None] >> np.arange(0, 8, 2) & 3 for array in (actual, expected))
    return (actual == expected).mean()


def load_reference():
    with np.load(REFERENCE_PATH) as file:
        return dict(file)


def update_reference(profile, fingerprint, descriptors):
    reference = load_reference()
    if str(reference.get(f"{profile}.fingerprint")) == fingerprint:
        return
    reference = {key: array for key, array in reference.items() if not key.startswith(f"{profile}.")}
    for name, array in (descriptors | {"fingerprint": fingerprint}).items():
        reference[f"{profile}.{name}"] = array[::KEYPOINT_STRIDE] if name == "keypoints" else array
    np.savez_compressed(REFERENCE_PATH, **reference)


@pytest.mark.parametrize(
    ("profile", "precision"), [("standard", "float"), *((profile, "int8") for profile in FINGERPRINTS)]
)
def test_stored_descriptors_match_the_reference_of_their_fingerprint(profile, precision, tmp_path):
    """Both precisions of `standard` have one fingerprint. The reference is the float network's, which runs first."""
    fingerprint, blobs = teach_images(profile, precision, tmp_path / "images")
    assert fingerprint == FINGERPRINTS[profile], f"A new fingerprint rebuilds every existing index. {REMEDY}"
    descriptors = parse_descriptors(profile, blobs)
    if os.environ.get("UPDATE_DESCRIPTORS"):
        update_reference(profile, fingerprint, descriptors)
    reference = load_reference()
    assert str(reference[f"{profile}.fingerprint"]) == fingerprint, f"The reference is out of date. {REMEDY}"
    limits = INT8_MIN_SIMILARITIES if (profile, precision) == ("standard", "int8") else MIN_SIMILARITIES
    similarities = {
        name: round(float(compute_similarity(name, array, reference[f"{profile}.{name}"])), 4)
        for name, array in descriptors.items()
    }
    changed = {name: similarity for name, similarity in similarities.items() if not similarity >= limits[name]}
    assert not changed, f"The descriptors changed (similarities: {changed}), but not {fingerprint!r}. {REMEDY}"
