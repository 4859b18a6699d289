"""The precision of a network's matrix products. The settings and the CLI import this, so it must not import NumPy."""

from typing import Literal, get_args

Precision = Literal["int8", "float"]
PRECISIONS: tuple[Precision, ...] = get_args(Precision)
