"""Writes synthetic images: DIRECTORY/teach/<landmark>/ to enroll, and DIRECTORY/queries/<expected label>.jpg.

Usage: draw_photos.py DIRECTORY
"""

import sys
from pathlib import Path

import cv2

from landsight.sources.scenes.rendering import LANDMARK_TEXTS, render_image

QUERY_SEED = 10


def write_image(path: Path, name: str | None, seed: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), render_image(name, seed))


output_directory = Path(sys.argv[1])
for name in list(LANDMARK_TEXTS)[:3]:
    for seed in range(3):
        write_image(output_directory / "teach" / name / f"{seed}.jpg", name, seed)
    write_image(output_directory / "queries" / f"{name}.jpg", name, QUERY_SEED)
write_image(output_directory / "queries" / "unknown.jpg", None, QUERY_SEED)
