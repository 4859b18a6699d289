"""The thread count of onnxruntime and LiteRT."""

from landsight.parallel import count_usable_cores

_MAX_THREAD_COUNT = 4


def count_inference_threads() -> int:
    return min(count_usable_cores(), _MAX_THREAD_COUNT)
