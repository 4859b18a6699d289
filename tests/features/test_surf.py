import cv2
import numpy as np
import pytest

from landsight.features import surf
from landsight.features.distances import compute_pairwise_distances
from support.synthetic_images import draw_triangles


def draw_blob(sigma, contrast):
    y, x = np.mgrid[:200, :200]
    gray = 128 + contrast * np.exp(-((x - 90.3) ** 2 + (y - 110.6) ** 2) / (2 * sigma**2))
    return gray.round().astype(np.uint8)[..., None].repeat(3, axis=2)


@pytest.mark.parametrize(
    ("degrees", "scale", "min_inlier_count"),
    [(90, 1, 200), (180, 1, 200), (20, 1, 50), (45, 1, 30), (-120, 1, 30), (0, 0.6, 30), (0, 1.6, 30), (30, 0.7, 20)],
)
def test_surf_matches_agree_with_a_known_rotation_and_scale(degrees, scale, min_inlier_count):
    image = draw_triangles(1, 281, 281)
    transform = cv2.getRotationMatrix2D((140, 140), degrees, scale)
    original, warped = surf.describe(image), surf.describe(cv2.warpAffine(image, transform, (281, 281)))

    distances = compute_pairwise_distances(original.descriptors, warped.descriptors)
    nearest, second_nearest = np.sort(distances)[:, :2].T
    is_match = nearest < 0.5**0.5 * second_nearest
    expected_xy = original.xy @ transform[:, :2].T + transform[:, 2]
    errors = np.linalg.norm(expected_xy - warped.xy[distances.argmin(axis=1)], axis=1)[is_match]
    assert np.count_nonzero(errors < 3) >= min_inlier_count
    assert np.mean(errors < 3) > 0.75


@pytest.mark.parametrize("sigma", [3, 4, 6, 10])
def test_surf_locates_a_blob_with_subpixel_accuracy(sigma):
    assert surf.describe(draw_blob(sigma, 120)).xy[0] == pytest.approx([90.3, 110.6], abs=0.3)


def test_surf_distance_between_light_and_dark_blobs_exceeds_any_between_equal_signs():
    light, dark = (surf.describe(draw_blob(4, contrast)).descriptors[:1] for contrast in (120, -120))
    assert np.linalg.norm(light[0, :64]) == pytest.approx(127, abs=2)
    assert compute_pairwise_distances(light, dark) >= 2 * 127
