"""Built-in networks by name. A network's module, and NumPy, are imported on demand."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from landsight.features.networks.spec import NetworkSpec


def get_network_spec(name: str) -> NetworkSpec:
    """The `SPEC` of this package's module `name`, such as "dinov2"."""
    return importlib.import_module(f"landsight.features.networks.{name}").SPEC
