"""Time to render one update for each screen size, and to convert it to RGB565 with OpenCV and with luma."""

import itertools
import timeit
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace

import cv2
import PIL.Image
from luma.core.device import linux_framebuffer

from landsight.frames.image import FRAME_LONG_SIDE, Image, scale_to_long_side
from landsight.outputs.screen.layout import render_screen
from landsight.sources.scenes.rendering import render_image

LABEL = "Basílica de la Sagrada Família, Nativity Façade"
SCREEN_SIZES = [(128, 128), (240, 240), (480, 320), (1920, 1080)]


def measure_milliseconds(function: Callable[[], object], repeat_count: int = 15) -> float:
    return 1000 * min(timeit.repeat(function, number=1, repeat=repeat_count))


def convert_with_luma(image: Image) -> bytes:
    return bytes(linux_framebuffer._linux_framebuffer__toRGB565(SimpleNamespace(), PIL.Image.fromarray(image)))


def benchmark_size(size: tuple[int, int], image: Image) -> None:
    frame = image if min(size) > FRAME_LONG_SIDE else scale_to_long_side(image, FRAME_LONG_SIDE)
    render = partial(render_screen, size, False, frame)
    unique_labels = (f"{LABEL} {number}" for number in itertools.count())  # Each one misses the caption cache.
    screen = render(LABEL, 0.9)
    print(
        f"{'{}×{}'.format(*size):<12}"
        f"{measure_milliseconds(lambda: render(next(unique_labels), 0.9)):>10.2f}"
        f"{measure_milliseconds(partial(render, LABEL, 0.9)):>12.2f}"
        f"{measure_milliseconds(partial(cv2.cvtColor, screen, cv2.COLOR_BGR2BGR565)):>12.3f}"
        f"{measure_milliseconds(partial(convert_with_luma, screen), repeat_count=2):>10.1f}"
    )


def main() -> None:
    image = render_image(None)
    print(f"{'ms':<12}{'new label':>10}{'viewfinder':>12}{'to RGB565':>12}{'luma':>10}")
    for size in SCREEN_SIZES:
        benchmark_size(size, image)


if __name__ == "__main__":
    main()
