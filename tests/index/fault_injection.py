"""Runs each write operation in forked child processes that are killed, or whose disk is full or read-only.

This is a separate program because a test process has threads, and so cannot fork safely.
"""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import sys
import time
from collections import Counter
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import cv2

from landsight import Index, IndexFileError
from landsight.index.reader import open_reader
from landsight.recognition.profiles import Profile
from support.indexes import (
    build_numbered_index,
    draw_jpeg,
    invalidate_descriptors,
    read_photo_numbers,
    read_texts,
    write_files,
)

NOBODY_UID = 65534
COMPLETED, REJECTED, UNEXPECTED_ERROR = range(3)
"""The exit statuses of a child process. `REJECTED` stands for an `IndexFileError`."""
TRIGGERS = ("statement", "time", "size")
INITIAL_INDEX_PATH = Path("initial")
WORK_DIRECTORY = Path("work")
INDEX_PATH = WORK_DIRECTORY / "index"
OPERATIONS = {
    "first teach": lambda: Index(INDEX_PATH, create=True, profile="classic").teach("gate", map(draw_jpeg, (5, 6))),
    "teach": lambda: Index(INDEX_PATH).teach_folder("photos", sync=True),
    "forget": lambda: Index(INDEX_PATH).forget("tower"),
    "rename": lambda: Index(INDEX_PATH).rename("tower", "spire"),
    "import": lambda: Index(INDEX_PATH).import_from("laptop"),
    "merge": lambda: Index(INDEX_PATH).import_from("laptop", "shard"),
    "undo": lambda: Index(INDEX_PATH).undo(),
    "profile": lambda: Index(INDEX_PATH, profile="classic").refresh(),
}


@dataclass(frozen=True)
class Trial:
    operation_name: str
    trigger: str
    fraction: float
    """The point of the fault, as a fraction of `statement_count`, of `duration_seconds` or of the file size."""
    duration_seconds: float
    statement_count: int


def create_input_files():
    build_numbered_index(Path("laptop"), tower=[7], gate=[8]).set_text("tower", "Tall.")
    build_numbered_index(Path("shard"), dome=[9])
    directory = write_files(Path("photos"), {"tower/0.jpg": 0, "tower/1.jpg": 1, "bridge.jpg": 2})
    Index(INITIAL_INDEX_PATH, create=True, profile="classic").teach_folder(directory)
    (directory / "bridge.jpg").rename(directory / "tower/2.jpg")
    write_files(directory, {"gate.jpg": 3, "gate.txt": "Old."})


def reset_index(operation_name):
    shutil.rmtree(WORK_DIRECTORY, ignore_errors=True)
    WORK_DIRECTORY.mkdir()
    if operation_name != "first teach":
        shutil.copy(INITIAL_INDEX_PATH, INDEX_PATH)
    if operation_name == "undo":
        Index(INDEX_PATH).forget("tower")
    if operation_name == "profile":
        invalidate_descriptors(INDEX_PATH)


def read_state():
    index = Index(INDEX_PATH, create=True)
    if not index.revision:
        return None
    with open_reader(index.path) as reader:
        metadata = reader.get_metadata()
        descriptors = [record.global_descriptor for record in reader.list_global_descriptors()]
    changes = [(change.description, change.is_undone) for change in index.list_changes()]
    return read_photo_numbers(index), read_texts(index), metadata, descriptors, changes


def run_in_child(operation, inject_fault):
    """Return the exit status, which is negative if the child was killed."""
    if child_pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1])
    status = UNEXPECTED_ERROR
    try:
        inject_fault()
        operation()
        status = COMPLETED
    except IndexFileError:
        status = REJECTED
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(status)


def trace_statements(callback):
    original_connect = sqlite3.connect

    def connect_with_trace(*arguments, **options):
        connection = original_connect(*arguments, **options)
        connection.execute("PRAGMA cache_size = 5")  # Pages then spill to the file early, as in a large write.
        connection.set_authorizer(lambda _, name, *__: sqlite3.SQLITE_IGNORE * (name == "cache_size"))
        connection.set_trace_callback(callback)
        return connection

    sqlite3.connect = connect_with_trace


def measure_operation(operation):
    """Run `operation`, and return its duration in seconds and its number of SQL statements."""
    statements, original_connect = [], sqlite3.connect
    trace_statements(statements.append)
    start_time = time.perf_counter()
    operation()
    sqlite3.connect = original_connect
    return time.perf_counter() - start_time, len(statements)


def limit_file_size(fraction, signal_handler):
    max_size = int(fraction * INITIAL_INDEX_PATH.stat().st_size * 1.3)
    signal.signal(signal.SIGXFSZ, signal_handler)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_size, max_size))


def schedule_kill(trial):
    """SIGALRM and SIGXFSZ terminate a process as abruptly as SIGKILL. SIGXFSZ does so in the middle of a commit."""
    if trial.trigger == "statement":
        countdown = iter(range(int(trial.fraction * trial.statement_count), -1, -1))
        trace_statements(lambda _: next(countdown) or os.kill(os.getpid(), signal.SIGKILL))
    elif trial.trigger == "time":
        signal.setitimer(signal.ITIMER_REAL, 1e-4 + trial.fraction * 1.5 * trial.duration_seconds)
    else:
        limit_file_size(trial.fraction, signal.SIG_DFL)


def simulate_full_disk(trial):
    limit_file_size(trial.fraction, signal.SIG_IGN)


def make_read_only(trial):
    """In the trials whose `trigger` is "time", only the directory is read-only."""
    for path in WORK_DIRECTORY.iterdir():
        path.chmod(0o666 if trial.trigger == "time" else 0o444)
    WORK_DIRECTORY.chmod(0o555)
    if os.getuid() == 0:
        os.setuid(NOBODY_UID)
    assert not INDEX_PATH.exists() or Index(INDEX_PATH).landmarks()


def main(inject_fault, fault_count):
    """Interrupt each operation `fault_count` times, and print the counts of the outcomes as JSON."""
    cv2.setNumThreads(0)
    Profile.encode_photo = cache(Profile.encode_photo)  # The children then spend their time in SQLite.
    create_input_files()
    rng, counts = random.Random(1), Counter()
    for operation_name, operation in OPERATIONS.items():
        reset_index(operation_name)
        old_state = read_state()
        duration_seconds, statement_count = measure_operation(operation)
        new_state = read_state()
        assert new_state != old_state
        target_count = counts["killed"] + counts["rejected"] + fault_count
        for trial_index in range(10 * fault_count):  # In some trials the operation completes before the fault.
            if counts["killed"] + counts["rejected"] == target_count:
                break
            reset_index(operation_name)
            trigger = TRIGGERS[trial_index % len(TRIGGERS)]
            trial = Trial(operation_name, trigger, rng.random(), duration_seconds, statement_count)
            status = run_in_child(operation, partial(inject_fault, trial))
            WORK_DIRECTORY.chmod(0o755)
            counts["hot journals"] += Path(f"{INDEX_PATH}-journal").exists()
            assert status != UNEXPECTED_ERROR, trial
            if status == REJECTED and old_state is None:
                assert not list(WORK_DIRECTORY.iterdir()), trial
            state = read_state()
            assert state in {COMPLETED: [new_state], REJECTED: [old_state]}.get(status, [old_state, new_state]), trial
            counts[{COMPLETED: "completed", REJECTED: "rejected"}.get(status, "killed")] += 1
            if state == old_state and trial_index < len(TRIGGERS) and inject_fault is not make_read_only:
                operation()
                assert read_state() == new_state, trial
    print(json.dumps(counts))


if __name__ == "__main__":
    main(globals()[sys.argv[1]], int(sys.argv[2]))
