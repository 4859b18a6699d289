"""The public interface to a codes-only index."""

from __future__ import annotations

import os
from pathlib import Path

from landsight.frames.pictures import ImageInput, read_frame
from landsight.recognition.results import Match
from landsight.retrieval import embedding
from landsight.retrieval.code_index import CodeIndex


class Collection:
    """A codes-only index, open for searching."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._code_index = CodeIndex(Path(path).expanduser())
        embedding.check_compatibility(self._code_index.linear_hash, self._code_index.path)

    def search(self, picture: ImageInput, count: int = 10) -> list[Match]:
        """The `count` images that are most similar to `picture`, best first."""
        projection = self._code_index.linear_hash.project(embedding.compute_embedding(read_frame(picture)))
        positions, scores = self._code_index.find_nearest(projection, count)
        return [
            Match(path, round(float(score), 4))
            for path, score in zip(self._code_index.read_paths(positions), scores, strict=True)
        ]
