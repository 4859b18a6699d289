"""The same commands on this machine and on emulated Pi processors. `.ci/arm` runs it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from landsight.recognition.profile_specs import BUILT_IN_PROFILES

ROOTS_DIRECTORY = Path(os.environ["ARM_ROOTS_DIRECTORY"])
UNENROLLED_NAME = "Tulip Mill"
BASE_FEATURES = "fp asimd evtstrm crc32 cpuid"
# The part number and features in /proc/cpuinfo of a Zero 2 W, a Pi 4 and a Pi 5.
CPUS = {
    "cortex-a53": ("0xd03", BASE_FEATURES),
    "cortex-a72": ("0xd08", BASE_FEATURES),
    "cortex-a76": ("0xd0b", f"{BASE_FEATURES} aes pmull sha1 sha2 atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp"),
}
CPU_INFO = """processor\t: {number}
Features\t: {features}
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: {part}
CPU revision\t: 4

"""
# Each system's wheels run with and without dot-product instructions, and each processor runs at least once.
TARGETS = [("bookworm", "cortex-a53"), ("bookworm", "cortex-a76"), ("trixie", "cortex-a72"), ("trixie", "cortex-a76")]


@pytest.fixture(params=TARGETS, ids="-".join)
def arm_python(request, tmp_path):
    """The command that starts a system's Python on an emulated processor."""
    suite, cpu = request.param
    root, prefix = ROOTS_DIRECTORY / suite, tmp_path / "root"
    # qemu 7 shows programs this machine's x86 cpuinfo, on which onnxruntime crashes, unless the prefix has its own.
    (prefix / "proc").mkdir(parents=True)
    part, features = CPUS[cpu]
    cores = [CPU_INFO.format(number=number, part=part, features=features) for number in range(os.cpu_count())]
    (prefix / "proc/cpuinfo").write_text("".join(cores))
    (prefix / "usr").symlink_to(root / "usr")
    (prefix / "lib").symlink_to(root / ("lib" if suite == "bookworm" else "usr/lib"))
    return ["qemu-aarch64-static", "-cpu", cpu, "-L", prefix, (root / "usr/bin/python3").resolve(), "-I"]


def run_python(python, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    return subprocess.run([*python, *arguments], env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def run_landsight(*arguments, python=(sys.executable,)):
    return run_python(python, "-m", "landsight", *arguments)


def recognize_queries(index_path, image_directory, **options):
    query_paths = sorted((image_directory / "queries").iterdir())
    lines = run_landsight("recognize", "--index", index_path, "--json", *query_paths, **options)
    return {Path(answer["source"]).stem: answer for answer in map(json.loads, lines.splitlines())}


def get_labels(answers):
    return {name: answer["label"] or "unknown" for name, answer in answers.items()}


@pytest.fixture(scope="module")
def image_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("photos")
    subprocess.run([sys.executable, Path(__file__).with_name("draw_photos.py"), directory], check=True)
    return directory


def test_dot_product_kernels_are_selected_only_on_cortex_a76(arm_python):
    capabilities = json.loads(
        run_python(arm_python, "-c", "import json, numkong; print(json.dumps(numkong.get_capabilities()))")
    )
    assert capabilities["neonsdot"] == ("cortex-a76" in arm_python)


@pytest.fixture(scope="module", params=list(BUILT_IN_PROFILES))
def profile(request):
    return request.param


@pytest.fixture(scope="module")
def native_index(profile, image_directory, tmp_path_factory):
    """An index that was built on this machine, with every landmark except `UNENROLLED_NAME`."""
    directory = tmp_path_factory.mktemp("index")
    shutil.copytree(image_directory / "teach", directory / "teach", ignore=shutil.ignore_patterns(UNENROLLED_NAME))
    run_landsight("teach", directory / "teach", "--index", directory / "index.landsight", "--profile", profile)
    return directory / "index.landsight"


def test_index_from_this_machine_gives_same_labels_on_arm(profile, native_index, arm_python, image_directory, tmp_path):
    index_path = Path(shutil.copy(native_index, tmp_path))
    native_answers = recognize_queries(index_path, image_directory)
    arm_answers = recognize_queries(index_path, image_directory, python=arm_python)
    assert index_path.read_bytes() == native_index.read_bytes(), (
        "ARM re-encoded the photos, so the stored descriptors were not tested"
    )
    expected_labels = {name: name for name in native_answers} | {UNENROLLED_NAME: "unknown"}
    assert get_labels(arm_answers) == get_labels(native_answers) == expected_labels
    for name, answer in native_answers.items():
        # classic scores an unknown image by a few chance matches, which noise of one gray level shifts by up to 0.3.
        if answer["label"] or profile != "classic":
            assert arm_answers[name]["confidence"] == pytest.approx(answer["confidence"], abs=0.1)


# Two targets and one photo, because a network takes seconds for each augmentation under emulation.
@pytest.mark.parametrize("arm_python", [TARGETS[0], TARGETS[-1]], ids="-".join, indirect=True)
def test_landmark_enrolled_on_arm_is_recognized_on_this_machine(native_index, arm_python, image_directory, tmp_path):
    index_path, image_path = shutil.copy(native_index, tmp_path), image_directory / "teach" / UNENROLLED_NAME / "0.jpg"
    run_landsight("teach", "--index", index_path, "--name", UNENROLLED_NAME, image_path, python=arm_python)
    answers = recognize_queries(index_path, image_directory)
    assert get_labels(answers) == {name: name for name in answers}
