import numpy as np
import pytest

from landsight.frames.image import rotate_image


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_rotate_image_rotates_clockwise(degrees):
    image = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    assert np.array_equal(rotate_image(image, degrees), np.rot90(image, -degrees // 90))
