import subprocess
import sys

import numpy as np

from landsight.features.networks import dinov2
from landsight.features.networks.network import Network
from landsight.features.networks.spec import GRAPHS_DIRECTORY
from landsight.matching.vectors import l2_normalize
from landsight.sources.scenes.rendering import render_image
from models.build import build_all_graphs
from support.indexes import LIGHTHOUSE


def test_packaged_graphs_equal_the_build_output():
    assert build_all_graphs() == {path.name: path.read_bytes() for path in GRAPHS_DIRECTORY.iterdir()}


def test_dinov2_int8_embedding_is_close_to_float_embedding():
    image = render_image(LIGHTHOUSE)
    quantized, reference = (Network(dinov2.SPEC, precision).embed(image) for precision in ("int8", "float"))
    assert l2_normalize(quantized.vector) @ l2_normalize(reference.vector) > 0.98
    assert np.mean((l2_normalize(quantized.patches) * l2_normalize(reference.patches)).sum(-1)) > 0.97


def test_precision_and_registry_do_not_import_numpy():
    program = "import sys; from landsight.features.networks import precision, registry; print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", program], text=True).split()
