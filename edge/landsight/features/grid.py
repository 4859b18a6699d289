"""Sums over a grid of boxes."""

from __future__ import annotations

import cv2
import numpy as np


def compute_box_sums(pixels: np.ndarray, row_edges: np.ndarray, column_edges: np.ndarray) -> np.ndarray:
    """The sum of the 8-bit `pixels` in each box between consecutive `row_edges` and `column_edges`."""
    # Above 8 megapixels the 32-bit integral overflows, but its differences are still correct modulo 2**32.
    integral = cv2.integral(pixels).take(row_edges, axis=0)
    strips = (integral[1:] - integral[:-1]).take(column_edges, axis=1)
    return strips[:, 1:] - strips[:, :-1]
