from itertools import accumulate, pairwise

import numpy as np

from landsight import IndexFileError
from landsight.retrieval.code_index import CodeIndex
from landsight.retrieval.linear_hash import LinearHash
from landsight.retrieval.store import merge_shards, open_store_for_writing
from support.commands import run_command
from support.indexes import build_numbered_index

IDENTITY_HASH = LinearHash.from_arrays("test", np.zeros(192), np.eye(192))


def write_store(path, codes, block_sizes, linear_hash=IDENTITY_HASH):
    """The path of each image is its index in `codes`."""
    images = [(str(image_index).encode(), code.tobytes()) for image_index, code in enumerate(codes)]
    with open_store_for_writing(path) as store:
        store.ensure_hash(linear_hash, "test")
        for start, stop in pairwise(accumulate(block_sizes, initial=0)):
            store.append_block(images[start:stop])
    return path


def generate_codes(count, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, 24), np.uint8)


def find_nearest_paths(index, code, count=1):
    return index.read_paths(index.find_nearest(np.unpackbits(code) - 0.5, count)[0])


def test_search_finds_every_image_in_blocks_of_any_size(tmp_path):
    codes = generate_codes(40)
    index = CodeIndex(write_store(tmp_path / "codes", codes, [1, 8, 9, 22]))
    assert [find_nearest_paths(index, code)[0] for code in codes] == [str(number) for number in range(40)]
    assert len(find_nearest_paths(index, np.zeros(24, np.uint8), 100)) == 40


def test_store_uses_under_64_bytes_per_image(tmp_path):
    assert write_store(tmp_path / "codes", generate_codes(10_240), [512] * 20).stat().st_size < 64 * 10_240


def test_merge_deduplicates_images_by_path_and_code(tmp_path):
    first_codes, second_codes = generate_codes(20), generate_codes(9, seed=1)
    shard_paths = [
        write_store(tmp_path / "first", first_codes, [13, 7]),
        write_store(tmp_path / "second", second_codes, [9]),
        write_store(tmp_path / "duplicates", first_codes, [5]),
    ]
    assert "29 new photos; 5 known" in run_command("merge", *shard_paths, "--index", tmp_path / "merged").stdout
    assert merge_shards(tmp_path / "merged", shard_paths).added == 0
    index = CodeIndex(tmp_path / "merged")
    assert find_nearest_paths(index, first_codes[15]) == ["15"]
    assert find_nearest_paths(index, second_codes[3]) == ["3"]


def test_commands_reject_incompatible_files_without_writing(tmp_path):
    shard_path = write_store(tmp_path / "shard", generate_codes(3), [3])
    other_hash_path = write_store(
        tmp_path / "other", generate_codes(3), [3], LinearHash("other", IDENTITY_HASH.weights)
    )
    landmark_index_path = build_numbered_index(tmp_path / "landmarks", tower=[0]).path
    for paths, expected_message in (
        ([shard_path, other_hash_path], "differently"),
        ([shard_path, landmark_index_path], "needs"),
        ([landmark_index_path, shard_path], "needs"),
    ):
        assert (
            expected_message in run_command("merge", *paths, "--index", tmp_path / "merged", expected_status=1).stderr
        )
        assert not (tmp_path / "merged").exists()
    assert "is a codes-only index" in run_command("list", "--index", shard_path, expected_status=1).stderr
    assert "come from test" in run_command("search", "any.jpg", "--index", shard_path, expected_status=1).stderr


def test_search_in_corrupt_store_never_returns_wrong_path(tmp_path):
    codes = generate_codes(1000)
    content = write_store(tmp_path / "codes", codes, [500, 500]).read_bytes()
    corrupt_contents = [content[: len(content) // 2]]
    corrupt_contents += [
        content[:offset] + bytes([content[offset] ^ 4]) + content[offset + 1 :]
        for offset in range(3, len(content), 1021)
    ]
    reported_count = 0
    for corrupt_content in corrupt_contents:
        (tmp_path / "codes").write_bytes(corrupt_content)
        try:
            assert find_nearest_paths(CodeIndex(tmp_path / "codes"), codes[777]) == ["777"]
        except IndexFileError:
            reported_count += 1
    assert reported_count > len(corrupt_contents) / 2
