import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from landsight.outputs.screen.layout import render_screen

pytestmark = pytest.mark.usefixtures("pango")

PANEL_SIZES = [(32, 32), (128, 32), (128, 64), (64, 128), (160, 80), (128, 128), (240, 240), (320, 240), (320, 480)]


@settings(max_examples=60)
@given(st.sampled_from(PANEL_SIZES), st.booleans(), st.text(max_size=500), st.none() | st.floats(0, 1), st.booleans())
def test_screen_matches_panel_size_and_color_depth_for_any_text(
    red_frame, size, is_monochrome, text, confidence, is_portrait
):
    image = render_screen(size, is_monochrome, np.rot90(red_frame, int(is_portrait)).copy(), text, confidence)
    assert image.shape == (size[1], size[0], 3)
    assert not is_monochrome or set(np.unique(image)) <= {0, 255}


def test_meter_length_is_proportional_to_confidence():
    def count_green_pixels(confidence):
        image = render_screen((240, 240), False, None, "Tower", confidence).astype(int)
        return (image[..., 1] - image[..., 2] > 100).sum()

    assert count_green_pixels(0.5) == pytest.approx(count_green_pixels(1.0) / 2, rel=0.02)
    assert count_green_pixels(0.5) > count_green_pixels(0.0) == 0
