"""Time every feature on one core: extraction at 240 and 500 px, and the comparison of two descriptors.

python benchmarks/features.py IMAGE_DIRECTORY [FEATURE...]
"""

import statistics
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from landsight.features import catalog, fcth
from landsight.frames.directories import find_images
from landsight.frames.image import Image, resize
from landsight.frames.pictures import read_image

IMAGE_COUNT = 12
IMAGE_SIZES = ((240, 160), (500, 334))
GALLERY_COPY_COUNT = 100


def measure_min_ms(function: Callable[[], object], repeat_count: int = 3) -> float:
    return 1000 * min(timeit.repeat(function, number=1, repeat=repeat_count))


def benchmark_feature(feature: catalog.Feature, images: list[Image]) -> str:
    extraction_ms = statistics.median(measure_min_ms(partial(feature.describe, image)) for image in images)
    descriptors = [feature.describe(image) for image in images]
    gallery = descriptors if feature.is_local else np.array(descriptors * GALLERY_COPY_COUNT)
    search_ms = statistics.median(
        measure_min_ms(partial(feature.similarities, query, gallery)) for query in descriptors
    )
    byte_count = statistics.median(
        (descriptor.descriptors if feature.is_local else descriptor).nbytes for descriptor in descriptors
    )
    return f"{extraction_ms:10.2f} {1000 * search_ms / len(gallery):10.2f} {byte_count:9,.0f}"


def compare_fcth_with_orb(frames: list[Image]) -> str:
    orb = cv2.ORB.create(500)
    fcth_ms = np.array([measure_min_ms(partial(fcth.describe, frame), 20) for frame in frames])
    orb_ms = np.array([measure_min_ms(partial(orb.detectAndCompute, frame, None), 20) for frame in frames])
    ratios = fcth_ms / orb_ms
    return (
        f"FCTH {np.median(fcth_ms):.3f} ms, OpenCV's ORB {np.median(orb_ms):.3f} ms at 240×160: "
        f"median ratio {np.median(ratios):.2f}, from {ratios.min():.2f} to {ratios.max():.2f}"
    )


def main(image_directory: str, *feature_names: str) -> None:
    cv2.setNumThreads(1)
    paths = list(find_images(Path(image_directory)))
    originals = [read_image(path) for path in paths[:: max(1, len(paths) // IMAGE_COUNT)][:IMAGE_COUNT]]
    images_by_size = [[resize(image, *size) for image in originals] for size in IMAGE_SIZES]
    print(compare_fcth_with_orb(images_by_size[0]))
    print(" " * 20, *(f"{f'{width}×{height} ms':>10} {'µs a pair':>10} {'bytes':>9}" for width, height in IMAGE_SIZES))
    for name in feature_names or catalog.NAMES:
        feature = catalog.feature(name)
        print(f"{name:20}", *(benchmark_feature(feature, images) for images in images_by_size), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
