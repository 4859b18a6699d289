"""Builds the package's ONNX graphs, which contain no weights: `python -m models.build`.

Each module in `models/networks/` has the name of a built-in network and defines `build_graph(spec, precision)`.
A graph takes the result of `spec.preprocess`, and returns a global descriptor and a grid of patch descriptors.
"""

from __future__ import annotations

import importlib
import pkgutil

from landsight.features.networks.registry import get_network_spec
from landsight.features.networks.spec import GRAPHS_DIRECTORY
from models import networks


def build_all_graphs() -> dict[str, bytes]:
    """The serialized graphs by file name."""
    graphs: dict[str, bytes] = {}
    for module_info in pkgutil.iter_modules(networks.__path__):
        spec = get_network_spec(module_info.name)
        module = importlib.import_module(f"{networks.__name__}.{module_info.name}")
        for precision, file_name in spec.graph_file_names.items():
            if file_name not in graphs:  # Several precisions may use one graph.
                graphs[file_name] = module.build_graph(spec, precision)
    return graphs


if __name__ == "__main__":
    for file_name, content in build_all_graphs().items():
        (GRAPHS_DIRECTORY / file_name).write_bytes(content)
