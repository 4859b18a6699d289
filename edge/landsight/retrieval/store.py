"""The file of a codes-only index: a path and a 192-bit code for each image, in append-only blocks."""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from landsight.errors import IndexFileError
from landsight.index import database
from landsight.index.checksums import compute_checksum, insert_with_checksum, strip_checksums
from landsight.index.formats import CODES_ONLY_INDEX
from landsight.index.merge import ImportResult
from landsight.retrieval.bit_planes import PackedBits, transpose_bits
from landsight.retrieval.hash_set import HashSet
from landsight.retrieval.linear_hash import CODE_BIT_COUNT, LinearHash

BLOCK_IMAGE_COUNT = 512

EncodedImage = tuple[bytes, bytes]
"""An image's path, in the file system's encoding, and its code."""


@dataclass(frozen=True)
class Block:
    id: int
    image_count: int
    planes: PackedBits


class CodeStore:
    """Reads and writes the codes-only index at `path` within the transaction of `connection`."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._connection = connection

    def read_hash(self) -> LinearHash:
        embedding_name, weights = self._fetch_row("SELECT * FROM hash")
        return LinearHash(embedding_name, weights)

    def get_image_count(self) -> int:
        return self._fetch_row("SELECT * FROM tally")[0]

    def read_blocks(self) -> Iterator[Block]:
        total_count = 0
        for row in self._connection.execute("SELECT * FROM blocks"):
            block_id, image_count, planes = self._strip_checksum(row)
            total_count += image_count
            yield Block(block_id, image_count, np.frombuffer(planes, np.uint8).reshape(CODE_BIT_COUNT, -1))
        if total_count != self.get_image_count():
            raise database.create_damage_error(self.path, "blocks are missing", CODES_ONLY_INDEX)

    def read_paths(self, block_id: int) -> list[bytes]:
        return zlib.decompress(self._fetch_row("SELECT * FROM paths WHERE block = ?", block_id)[1]).split(b"\0")

    def read_block_images(self, block: Block) -> list[EncodedImage]:
        codes = map(bytes, transpose_bits(block.planes, block.image_count))
        return list(zip(self.read_paths(block.id), codes, strict=True))

    def read_images(self) -> Iterator[EncodedImage]:
        return (image for block in self.read_blocks() for image in self.read_block_images(block))

    def ensure_hash(self, linear_hash: LinearHash, source: object) -> None:
        """Store `linear_hash` in a new file, or check that it is the stored one. `source` is for the error message."""
        if self._connection.execute("SELECT 1 FROM hash UNION ALL SELECT 1 FROM blocks LIMIT 1").fetchone() is None:
            insert_with_checksum(self._connection, "hash", linear_hash.embedding_name, linear_hash.weights)
            insert_with_checksum(self._connection, "tally", 0)
        elif self.read_hash() != linear_hash:
            raise IndexFileError(
                f"The codes of {source} and of {self.path} were hashed differently, and cannot be compared. "
                "Collect all shards with one release of Landsight."
            )

    def append_block(self, images: Sequence[EncodedImage]) -> None:
        paths, codes = zip(*images, strict=True)
        planes = transpose_bits(np.frombuffer(b"".join(codes), np.uint8).reshape(len(codes), -1), CODE_BIT_COUNT)
        block_id = self._connection.execute("SELECT coalesce(max(id), 0) + 1 FROM blocks").fetchone()[0]
        insert_with_checksum(self._connection, "blocks", block_id, len(paths), planes.tobytes())
        insert_with_checksum(self._connection, "paths", block_id, zlib.compress(b"\0".join(paths)))
        total_count = self.get_image_count() + len(paths)
        self._connection.execute(
            "UPDATE tally SET pictures = ?, checksum = ?", (total_count, compute_checksum(total_count))
        )

    def _fetch_row(self, query: str, *parameters: object) -> tuple:
        if (row := self._connection.execute(query, parameters).fetchone()) is None:
            raise database.create_damage_error(self.path, "a record is missing", CODES_ONLY_INDEX)
        return self._strip_checksum(row)

    def _strip_checksum(self, row: tuple) -> tuple:
        return strip_checksums([row], self.path, CODES_ONLY_INDEX)[0]


@contextmanager
def open_store_for_reading(path: Path) -> Iterator[CodeStore]:
    with database.open_read_transaction(path, CODES_ONLY_INDEX) as connection:
        yield CodeStore(path, connection)


@contextmanager
def open_store_for_writing(path: Path) -> Iterator[CodeStore]:
    with database.open_write_transaction(path, CODES_ONLY_INDEX) as connection:
        yield CodeStore(path, connection)


def merge_shards(index_path: Path, shard_paths: Sequence[Path]) -> ImportResult:
    """Append the new images of `shard_paths` in one transaction.

    A duplicate has both the same path and the same code, because two machines may use one path for different images.
    """
    database.check_import_sources(index_path, shard_paths)
    result = ImportResult()
    with open_store_for_writing(index_path) as target:
        existing_images: HashSet | None = None
        for shard_path in shard_paths:
            with open_store_for_reading(shard_path) as shard:
                target.ensure_hash(shard.read_hash(), shard_path)
                # A new `target` is readable only after `ensure_hash`.
                existing_images = existing_images or HashSet(target.read_images())
                for block in shard.read_blocks():
                    if new_images := [
                        image for image in shard.read_block_images(block) if image not in existing_images
                    ]:
                        target.append_block(new_images)
                    result.added += len(new_images)
                    result.known += block.image_count - len(new_images)
                existing_images.update(shard.read_images())
    return result
