import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from landsight.matching.augmentation import AUGMENTATIONS, crop_window
from support.synthetic_images import draw_triangles


def create_coordinate_image(width=200, height=100):
    """The first two channels of each pixel are its x and y."""
    y, x = np.indices((height, width))
    return np.dstack([x, y, np.zeros_like(x)]).astype(np.uint8)


@pytest.mark.parametrize(
    ("window", "top_left", "shape"),
    [
        ((1, 0.5, 0.5), [0, 0], (100, 200)),
        ((0.5, 0, 0), [0, 0], (50, 100)),
        ((0.5, 1, 0), [100, 0], (50, 100)),
        ((0.5, 0.5, 1), [50, 50], (50, 100)),
        ((0.001, 0, 0), [0, 0], (1, 1)),
    ],
)
def test_crop_window_has_the_requested_position_and_size(window, top_left, shape):
    crop = crop_window(create_coordinate_image(), *window)
    assert (crop[0, 0, :2].tolist(), crop.shape[:2]) == (top_left, shape)


def test_first_augmentation_is_the_identity_and_second_is_grayscale():
    image = draw_triangles(0)
    assert np.array_equal(AUGMENTATIONS[0](image), image)
    assert not np.ptp(AUGMENTATIONS[1](image), axis=2).any()


@pytest.mark.parametrize(("index", "top", "left"), [(2, 18, 36), (3, 45, 90)])
def test_zoom_out_augmentations_pad_all_sides(index, top, left):
    image = create_coordinate_image()
    assert np.array_equal(AUGMENTATIONS[index](image)[top:-top, left:-left], image)


@pytest.mark.parametrize(("index", "degrees"), [(4, -17), (5, 17)])
def test_rotation_augmentations_rotate_about_the_center(index, degrees):
    x, y = AUGMENTATIONS[index](create_coordinate_image())[50, 155, :2].tolist()
    assert complex(x - 100, y - 50) == pytest.approx(55 / 1.1 * np.exp(1j * np.radians(degrees)), abs=1)


def test_crop_augmentations_cover_the_center_and_the_four_corners():
    top_left_corners = [augment(create_coordinate_image())[0, 0, :2].tolist() for augment in AUGMENTATIONS[6:]]
    assert top_left_corners == [[28, 14], [55, 22], [0, 0], [76, 0], [0, 38], [76, 38]]


@given(st.integers(1, 40), st.integers(1, 40))
def test_augmentations_return_a_nonempty_bgr_image_for_any_size(width, height):
    for augment in AUGMENTATIONS:
        augmented = augment(create_coordinate_image(width, height))
        assert (augmented.size > 0, augmented.shape[2], augmented.dtype) == (True, 3, np.uint8)
