"""The codes-only index at the size of Wang and Zhang's experiment: accuracy, size, memory, and speed against FAISS.

python -m benchmarks.million build DATA WORK   # embeds the images, writes WORK/million.codes, prints the accuracy
python -m benchmarks.million time WORK         # one thread for each method

DATA contains `holidays` and `ukbench`, which are evaluated, and the training sets of the hash. The distractors are
generated from the training sets, and Spectral Hashing is fitted on them too. Requires the extra `bench`.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import faiss
import numpy as np

from calib.linear_hash import TRAINING_SET_NAMES, compute_embeddings, compute_training_embeddings
from landsight.evaluation.metrics import Ranking
from landsight.evaluation.spectral_hashing import SpectralHash
from landsight.features import fcth
from landsight.features.distances import compute_hamming_distances
from landsight.frames.directories import find_images
from landsight.frames.pictures import read_frame
from landsight.retrieval.code_index import CodeIndex
from landsight.retrieval.embedding import load_built_in_hash
from landsight.retrieval.linear_hash import CODE_BIT_COUNT
from landsight.retrieval.store import BLOCK_IMAGE_COUNT, open_store_for_writing

IMAGE_COUNT = 1_256_612
RESULT_COUNT = 100
QUERY_COUNT = 200
INVERTED_LIST_COUNT = 1024
DISTRACTOR_BATCH_SIZE = 50_000
TARGET_RECALL = 0.95
OPEN_AND_SEARCH_PROGRAM = """
import sys, time, numpy
from landsight import Collection
start_time = time.perf_counter()
collection = Collection(sys.argv[1])
print(f"Opening: {time.perf_counter() - start_time:.2f} s")
assert len(collection.search(numpy.random.default_rng(0).integers(0, 256, (180, 240, 3), numpy.uint8), 100)) == 100
peak_kb = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(f"Peak memory of a search, with the network: {peak_kb / 1024:.0f} MB")
"""


def generate_distractors(embeddings, count):
    """Yield batches of vectors: the real ones, then blends of random pairs, with the same mean and covariance."""
    vectors, rng = embeddings.reshape(-1, embeddings.shape[-1]), np.random.default_rng(0)
    yield vectors
    mean = vectors.mean(axis=0)
    for start in range(len(vectors), count, DISTRACTOR_BATCH_SIZE):
        batch_size = min(DISTRACTOR_BATCH_SIZE, count - start)
        first, second = (vectors[rng.integers(len(vectors), size=batch_size)] - mean for _ in range(2))
        angles = rng.uniform(0, np.pi / 2, (batch_size, 1)).astype(np.float32)
        yield mean + np.cos(angles) * first + np.sin(angles) * second


def extract_fcth_descriptors(image_paths):
    return np.array([fcth.describe(read_frame(path)) for path in image_paths])


def compute_mean_average_precision(image_paths, get_distances, get_distractor_distances=None):
    """Follows the protocol of Holidays or UKBench. Both functions take the query's index in `image_paths`."""
    is_holidays = image_paths[0].parent.name == "holidays"
    numbers = np.array([int(path.stem.removeprefix("ukbench")) for path in image_paths])
    groups = numbers // (100 if is_holidays else 4)
    average_precisions = []
    for query_index in np.flatnonzero(numbers % 100 == 0) if is_holidays else range(len(image_paths)):
        is_relevant, distances = groups == groups[query_index], get_distances(query_index)
        ranking = Ranking(distances[is_relevant & ((numbers != numbers[query_index]) | (not is_holidays))])
        ranking.add_irrelevant(distances[~is_relevant])
        if get_distractor_distances:
            ranking.add_irrelevant(get_distractor_distances(query_index))
        average_precisions.append(ranking.compute_average_precision())
    return np.mean(average_precisions)


def evaluate_methods(image_paths, vectors, spectral_hash, code_index):
    """Return the mAP of each method."""
    linear_hash = load_built_in_hash()
    spectral_codes = spectral_hash.encode(extract_fcth_descriptors(image_paths))
    projections, codes = linear_hash.project(vectors), linear_hash.encode(vectors)
    scores = projections @ np.sign(projections).T / np.abs(projections).sum(axis=1, keepdims=True)

    def get_code_distances(query_index):
        return compute_hamming_distances(codes[query_index], codes)

    return {
        "FCTH, Spectral Hashing": compute_mean_average_precision(
            image_paths, lambda query_index: compute_hamming_distances(spectral_codes[query_index], spectral_codes)
        ),
        "Landsight, Hamming": compute_mean_average_precision(image_paths, get_code_distances),
        "Landsight, re-ranked": compute_mean_average_precision(image_paths, lambda query_index: -scores[query_index]),
        "unhashed vector": compute_mean_average_precision(
            image_paths, lambda query_index: -vectors @ vectors[query_index]
        ),
        # Only the nearest distractors are counted, which overestimates the precision at an image that ranks after them.
        "Landsight, Hamming, with distractors": compute_mean_average_precision(
            image_paths,
            get_code_distances,
            lambda query_index: code_index.planes.find_nearest(codes[query_index], 10_000)[1],
        ),
    }


def write_index(path, linear_hash, codes):
    path.unlink(missing_ok=True)
    with open_store_for_writing(path) as store:
        store.ensure_hash(linear_hash, "this run")
        for start in range(0, len(codes), BLOCK_IMAGE_COUNT):
            block = enumerate(codes[start : start + BLOCK_IMAGE_COUNT], start)
            store.append_block(
                [(b"/photos/%04d/IMG_%07d.JPG" % (number // 1000, number), code.tobytes()) for number, code in block]
            )


def build_approximate_indexes(codes):
    inverted_index = faiss.IndexBinaryIVF(faiss.IndexBinaryFlat(CODE_BIT_COUNT), CODE_BIT_COUNT, INVERTED_LIST_COUNT)
    inverted_index.train(codes[:: len(codes) // (40 * INVERTED_LIST_COUNT)].copy())
    inverted_index.add(codes)
    yield "inverted", inverted_index
    graph_index = faiss.IndexBinaryHNSW(CODE_BIT_COUNT, 16)
    graph_index.add(codes)
    yield "graph", graph_index


def build_indexes(data_directory, work_directory):
    embeddings = compute_training_embeddings(data_directory)
    linear_hash = load_built_in_hash()
    codes = np.vstack([linear_hash.encode(vectors) for vectors in generate_distractors(embeddings, IMAGE_COUNT)])
    print(f"Distractors: {len(embeddings):,} images, {embeddings[:, 1:, 0].size:,} degraded variants, and blends.")
    print(f"{len(np.unique(codes.view('V24'))):,} of {len(codes):,} codes are distinct.")
    write_index(index_path := work_directory / "million.codes", linear_hash, codes)
    training_paths = [path for set_name in TRAINING_SET_NAMES for path in find_images(data_directory / set_name)]
    spectral_hash = SpectralHash.fit(extract_fcth_descriptors(training_paths), CODE_BIT_COUNT)
    code_index, test_vectors = CodeIndex(index_path), []
    for set_name in ("holidays", "ukbench"):
        image_paths = list(find_images(data_directory / set_name))
        test_vectors.append(vectors := compute_embeddings(image_paths, 1)[:, 0])
        for method, score in evaluate_methods(image_paths, vectors, spectral_hash, code_index).items():
            print(f"{set_name:10}{method:40}mAP {score:.3f}")
    queries = np.random.default_rng(0).permutation(np.vstack(test_vectors))[:QUERY_COUNT]
    np.savez(work_directory / "million.npz", codes=codes, projections=linear_hash.project(queries))
    start_time = time.process_time()
    for name, faiss_index in build_approximate_indexes(codes):
        print(f"FAISS's {name} index is built after {time.process_time() - start_time:.0f} s.")
        faiss.write_index_binary(faiss_index, str(work_directory / f"{name}.faiss"))


def time_searches(work_directory):
    index_path, arrays = work_directory / "million.codes", np.load(work_directory / "million.npz")
    codes, projections = arrays["codes"], arrays["projections"]
    queries = np.packbits(projections > 0, axis=1)
    print(f"On disk, with paths: {index_path.stat().st_size / IMAGE_COUNT:.1f} bytes per image", flush=True)
    subprocess.run([sys.executable, "-c", OPEN_AND_SEARCH_PROGRAM, index_path], check=True)
    code_index, flat_index = CodeIndex(index_path), faiss.IndexBinaryFlat(CODE_BIT_COUNT)
    flat_index.add(codes)
    max_distances = flat_index.search(queries, RESULT_COUNT)[0][:, -1]

    def measure_search(name, search):
        """Return the recall, which counts each result that is no farther than the last of the exact search."""
        durations, recalls = [], []
        for query, max_distance in zip(queries, max_distances, strict=True):
            start_time = time.perf_counter()
            positions = search(query)
            durations.append(time.perf_counter() - start_time)
            distances = compute_hamming_distances(query, codes[positions[positions >= 0]])
            recalls.append((distances <= max_distance).sum() / RESULT_COUNT)
        print(f"{name:44}{1000 * statistics.median(durations):6.2f} ms   recall {np.mean(recalls):.3f}")
        return np.mean(recalls)

    def measure_faiss_search(name, faiss_index):
        return measure_search(f"FAISS {name}", lambda query: faiss_index.search(query[None], RESULT_COUNT)[1][0])

    measure_search("Landsight", lambda query: code_index.planes.find_nearest(query, RESULT_COUNT)[0])
    measure_faiss_search("IndexBinaryFlat", flat_index)
    inverted_index = faiss.read_index_binary(str(work_directory / "inverted.faiss"))
    for inverted_index.nprobe in (16, 32, 64, 96, 128, 192, 256, 384, 512):
        name = f"IndexBinaryIVF, {inverted_index.nprobe} of {INVERTED_LIST_COUNT} lists"
        if measure_faiss_search(name, inverted_index) >= TARGET_RECALL:
            break
    graph_index = faiss.read_index_binary(str(work_directory / "graph.faiss"))
    for graph_index.hnsw.efSearch in (100, 200, 400, 800, 1600):
        if measure_faiss_search(f"IndexBinaryHNSW, efSearch {graph_index.hnsw.efSearch}", graph_index) >= TARGET_RECALL:
            break
    sizes = {name: (work_directory / f"{name}.faiss").stat().st_size / IMAGE_COUNT for name in ("inverted", "graph")}
    print("Bytes per image, without paths:", ", ".join(f"{name} {size:.0f}" for name, size in sizes.items()))
    start_time = time.perf_counter()
    for projection in projections:
        code_index.read_paths(code_index.find_nearest(projection, RESULT_COUNT)[0])
    print(f"Landsight with re-ranking and paths: {1000 * (time.perf_counter() - start_time) / QUERY_COUNT:.2f} ms")


if __name__ == "__main__":
    faiss.omp_set_num_threads(1)
    command = {"build": build_indexes, "time": time_searches}[sys.argv[1]]
    command(*(Path(argument).resolve() for argument in sys.argv[2:]))
