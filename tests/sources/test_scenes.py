import itertools

import numpy as np
import pytest

from landsight.frames.blank import is_blank
from landsight.frames.pictures import read_frame
from landsight.sources.scenes.rendering import LANDMARK_TEXTS, draw_scene, render_image


@pytest.mark.parametrize("name", [*LANDMARK_TEXTS, None])
def test_render_image_is_deterministic_and_depends_on_the_seed(name):
    image = render_image(name, 1)
    draw_scene.cache_clear()
    assert image.shape == (480, 640, 3)
    assert np.array_equal(image, render_image(name, 1))
    assert np.abs(image.astype(int) - render_image(name, 2)).mean() > 5
    assert not is_blank(read_frame(image))


def test_draw_scene_differs_for_every_pair_of_landmarks():
    for first_name, second_name in itertools.combinations(LANDMARK_TEXTS, 2):
        assert np.abs(draw_scene(first_name).astype(int) - draw_scene(second_name)).mean() > 25
