"""CPU time and peak memory of reading large images on one core, compared with Pillow's `thumbnail`.

python benchmarks/decoding.py IMAGE [MORE_IMAGES...]

The first image is enlarged to a 12 and a 200-megapixel JPEG and a 200-megapixel PNG. The others are read unmodified.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

PROGRAM_TEMPLATE = """
import sys, time, pillow_heif
from PIL import Image
from landsight.frames.pictures import read_frame, read_image

def get_peak_mb():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024

pillow_heif.register_heif_opener()
path, durations = sys.argv[1], []
baseline_mb = get_peak_mb()
while sum(durations) < 1 and len(durations) < 9:
    start_time = time.process_time()
    {statement}
    durations.append(time.process_time() - start_time)
print(f"{{1000 * min(durations):7.0f}} ms {{get_peak_mb() - baseline_mb:5.0f}} MB", end="")
"""
STATEMENTS_BY_METHOD = {
    "frame, 240 px": "read_frame(path)",
    "reference, 640 px": "read_image(path, 640)",
    "Pillow thumbnail": "Image.open(path).thumbnail((240, 240))",
}
SIZES_BY_FILE_NAME = {"12 MP.jpg": (4032, 3024), "200 MP.jpg": (16320, 12240), "200 MP.png": (16320, 12240)}


def main(source_path: str, *other_paths: str) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as directory:
        sizes_by_path = {Path(directory, name): size for name, size in SIZES_BY_FILE_NAME.items()}
        for path, size in sizes_by_path.items():
            Image.open(source_path).resize(size, Image.Resampling.NEAREST).save(path, quality=92, compress_level=1)
        print(" " * 24 + "".join(f"{method:>19}" for method in STATEMENTS_BY_METHOD))
        for path in [*sizes_by_path, *map(Path, other_paths)]:
            print(f"{path.name:24}", end="", flush=True)
            for statement in STATEMENTS_BY_METHOD.values():
                subprocess.run([sys.executable, "-c", PROGRAM_TEMPLATE.format(statement=statement), path], check=True)
            print()


if __name__ == "__main__":
    main(*sys.argv[1:])
