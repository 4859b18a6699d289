import subprocess
import sys

import numpy as np
import pytest

from landsight.errors import LandsightError
from landsight.features import catalog
from support.synthetic_images import draw_triangles


@pytest.mark.parametrize("name", catalog.NAMES)
def test_similarity_of_a_crop_is_highest_for_its_source_image(name):
    feature = catalog.feature(name)
    references = [feature.describe(draw_triangles(seed)) for seed in range(4)]
    similarities = feature.similarities(feature.describe(draw_triangles(2)[3:, 4:]), references)
    assert similarities.argmax() == 2
    assert 0 <= similarities.min() < similarities.max() < 1
    assert feature.similarities(references[0], references)[0] == pytest.approx(1, abs=0.02)
    assert feature.similarities(references[0], []).shape == (0,)
    assert feature.is_local == (name in catalog.LOCAL_NAMES)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (1, 240), (240, 2), (7, 9), (160, 240)])
@pytest.mark.parametrize("name", catalog.NAMES)
def test_similarities_are_finite_for_blank_and_tiny_images(name, shape):
    feature = catalog.feature(name)
    descriptors = [feature.describe(np.zeros((*shape, 3), np.uint8)), feature.describe(draw_triangles(0, 120, 90))]
    assert np.isfinite([feature.similarities(query, descriptors) for query in descriptors]).all()


@pytest.mark.parametrize(
    ("name", "expected_suggestion"), [("ftch", "fcth"), ("colour_layout", "color-layout"), ("SIFT", "sift")]
)
def test_error_for_an_unknown_feature_suggests_the_closest_name(name, expected_suggestion):
    with pytest.raises(LandsightError, match=f"Did you mean {expected_suggestion}\\?"):
        catalog.feature(name)


def test_catalog_imports_only_the_requested_feature():
    program = "import sys; from landsight.features import catalog; catalog.feature('fcth'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {name for name in catalog.NAMES if f"landsight.features.{name.replace('-', '_')}" in modules} == {"fcth"}
