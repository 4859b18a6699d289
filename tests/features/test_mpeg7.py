from functools import partial

import numpy as np
import pytest

from landsight.features import (
    color_layout,
    color_structure,
    edge_histogram,
    fcth,
    homogeneous_texture,
    sapir,
    scalable_color,
)
from support.data import requires_shared_data
from support.lire_reference import EXPECTED_DESCRIPTORS, EXPECTED_DISTANCES, read_golden_image
from support.synthetic_images import draw_triangles

ALL_COEFFICIENTS = (64, 64, 64)


def draw_sine_wave(cycle_count, degrees):
    y, x = np.mgrid[:128, :128] * 2 * np.pi / 128
    gray = 128 + 100 * np.sin(cycle_count * (x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))))
    return gray.astype(np.uint8)[..., None].repeat(3, axis=2)


@requires_shared_data
@pytest.mark.parametrize("name", EXPECTED_DESCRIPTORS)
def test_mpeg7_descriptors_of_golden_images_equal_lire(name):
    image, expected = read_golden_image(name), EXPECTED_DESCRIPTORS[name]
    y, cb, cr = (expected["color_layout"][channel] for channel in ("y", "cb", "cr"))
    assert color_layout.describe(image, ALL_COEFFICIENTS).tolist() == y + cb + cr
    assert color_layout.describe(image).tolist() == y[:21] + cb[:6] + cr[:6]
    assert edge_histogram.describe(image).tolist() == expected["edge_histogram"]
    assert scalable_color.describe(image, 256).tolist() == expected["scalable_color"]


@requires_shared_data
@pytest.mark.parametrize(
    ("key", "extract_descriptor", "compute_distances"),
    [
        ("fcth", fcth.describe, fcth.distances),
        ("color_layout", color_layout.describe, color_layout.distances),
        (
            "color_layout_full",
            partial(color_layout.describe, coefficient_counts=ALL_COEFFICIENTS),
            partial(color_layout.distances, coefficient_counts=ALL_COEFFICIENTS),
        ),
        ("edge_histogram", edge_histogram.describe, edge_histogram.compute_lire_distances),
        ("scalable_color_64", scalable_color.describe, scalable_color.distances),
        ("scalable_color_256", partial(scalable_color.describe, coefficient_count=256), scalable_color.distances),
    ],
)
def test_distances_between_golden_images_equal_lire(key, extract_descriptor, compute_distances):
    descriptors = {name: extract_descriptor(read_golden_image(name)) for name in EXPECTED_DESCRIPTORS}
    actual = [compute_distances(descriptors[pair["a"]], descriptors[pair["b"]][None])[0] for pair in EXPECTED_DISTANCES]
    assert actual == pytest.approx([pair[key] for pair in EXPECTED_DISTANCES], abs=1e-6)


@pytest.mark.parametrize(("region", "group_count"), [(0, 3), (5, 4)])
def test_edge_histogram_distance_counts_a_region_in_local_global_and_group_bins(region, group_count):
    without_edges, with_edges = np.zeros((2, 80), np.uint8)
    with_edges[5 * region] = 7
    expected = (0.530128 - 0.010867) * (1 + 5 / 16 + group_count / 4)
    assert edge_histogram.distances(without_edges, with_edges[None]) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("bgr", "expected_bins"),
    [
        ((0, 0, 0), (224, 112, 56)),
        ((255, 255, 255), (255, 127, 63)),
        ((0, 0, 255), (2, 2, 0)),
        ((255, 0, 0), (42, 22, 5)),
        ((100, 130, 100), (128 + 5 * 4 + 1, 64 + 2 * 4 + 1, 24 + 1 * 4 + 1)),
    ],
)
def test_color_structure_of_a_uniform_image_saturates_one_bin(bgr, expected_bins):
    for bin_count, expected_bin in zip((256, 128, 64), expected_bins, strict=True):
        descriptor = color_structure.describe(np.full((20, 30, 3), bgr, np.uint8), bin_count)
        assert descriptor.tolist() == [255 * (index == expected_bin) for index in range(bin_count)]


def test_color_structure_counts_windows_and_not_pixels():
    image = np.zeros((47, 47, 3), np.uint8)
    image[20, 20] = 255
    # One pixel is in 64 of 1,600 windows, and 0.04 quantizes to the second level of the second interval.
    assert color_structure.describe(image)[255] == 27
    image[::8, ::8] = 255
    assert color_structure.describe(image)[255] == 255


@pytest.mark.parametrize(("band", "direction"), [(0, 0), (1, 3), (2, 1), (3, 5), (4, 2)])
def test_texture_energy_of_a_sine_wave_peaks_at_its_band_and_direction(band, direction):
    descriptor = homogeneous_texture.describe(draw_sine_wave(3 * 2**band, 30 * direction))
    assert descriptor[:2] == pytest.approx([128, 71], abs=2)
    assert descriptor[2:32].argmax() == descriptor[32:].argmax() == 6 * band + direction


def test_rotation_invariant_texture_distance_is_near_zero_for_a_90_degree_rotation():
    image = draw_triangles(0, 128, 128)
    image[::4] //= 2
    upright = homogeneous_texture.describe(image)
    rotated = homogeneous_texture.describe(np.ascontiguousarray(np.rot90(image)))
    assert homogeneous_texture.distances(upright, rotated[None]) > 0.5
    assert homogeneous_texture.compute_rotation_invariant_distances(upright, rotated[None]) < 0.01


@pytest.mark.parametrize(("index", "expected"), [(0, 1.5 * 3**0.5 / 300), (12, 2.5 / 10_200), (281, 2.5 / 3000)])
def test_sapir_distance_applies_the_weight_of_each_component(index, expected):
    descriptor = sapir.describe(draw_triangles(0))
    perturbed = descriptor + np.eye(len(descriptor))[index]
    assert sapir.distances(descriptor, perturbed[None]) == pytest.approx([expected])
