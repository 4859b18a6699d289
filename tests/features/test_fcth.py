import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import integers

from landsight.features import fcth
from support.data import requires_shared_data
from support.lire_reference import EXPECTED_DESCRIPTORS, read_golden_image


@requires_shared_data
@pytest.mark.parametrize("name", EXPECTED_DESCRIPTORS)
def test_fcth_of_golden_images_equals_lire(name):
    assert fcth.describe(read_golden_image(name)).tolist() == EXPECTED_DESCRIPTORS[name]["fcth"]


@pytest.mark.parametrize("shape", [(1, 1), (4, 240), (240, 4)])
def test_fcth_of_an_image_without_blocks_is_zero(shape):
    assert fcth.describe(np.full((*shape, 3), 200, np.uint8)).tolist() == [0] * 192


@pytest.mark.parametrize(
    ("bgr", "expected_bin"),
    [((255, 255, 255), 0), ((128, 128, 128), 1), ((0, 0, 0), 2), ((0, 0, 255), 4), ((255, 0, 0), 19)],
)
def test_fcth_of_a_uniform_image_saturates_one_untextured_bin(bgr, expected_bin):
    descriptor = fcth.describe(np.full((48, 64, 3), bgr, np.uint8))
    assert np.flatnonzero(descriptor).tolist() == [expected_bin]
    assert descriptor[expected_bin] == 7


def test_fcth_maps_horizontal_stripes_to_texture_1_and_vertical_stripes_to_texture_2():
    stripes = np.full((64, 64, 3), 100, np.uint8)
    stripes[::2] = 150
    assert np.flatnonzero(fcth.describe(stripes)).tolist() == [24 + 1]
    assert np.flatnonzero(fcth.describe(stripes.transpose(1, 0, 2))).tolist() == [48 + 1]


def test_fcth_is_correct_when_the_integral_image_overflows():
    assert np.flatnonzero(fcth.describe(np.full((3000, 3100, 3), 255, np.uint8))).tolist() == [0]


@settings(max_examples=25)
@given(arrays(np.uint8, 192, elements=integers(0, 7)))
def test_pack_and_unpack_round_trip(descriptor):
    packed = fcth.pack_descriptor(descriptor)
    assert len(packed) == 72
    np.testing.assert_array_equal(fcth.unpack_descriptors(packed), descriptor, strict=True)


def test_pack_writes_the_most_significant_bit_first():
    assert fcth.pack_descriptor(np.array([4, 1] + [0] * 190, np.uint8))[0] == 0b100_001_00
