"""The commands, their options, exit statuses and environment variables, and their JSON and CSV output."""

import csv
import shutil
import subprocess
import sys
import tomllib
from datetime import datetime, timedelta
from pathlib import Path

import click
import pytest

from compatibility.schemas import ANSWER, CHANGE, CHECK, NULL, REVERTED, infer_schema
from landsight import Index
from landsight.cli import landsight as landsight_group
from support.commands import run_command, run_json_command, start_command

# `=` marks an option with a value, followed by its choices. `*` marks a repeatable parameter, and `!` a required one.
INDEX = "--index= --settings="
COMMANDS = {
    "bench": "--profile=standard|fast|classic* --seconds= --json",
    "check": f"{INDEX} --json",
    "collect": "ARGUMENT*! --index=!",
    "demo": "--profile= --web= --json",
    "describe": "ARGUMENT*! --feature= --full-size --json",
    "doctor": f"--source= {INDEX} --json",
    "erase": f"--yes {INDEX}",
    "evaluate": "ARGUMENT! --task=classification|retrieval --feature=* --profile=* --size=* --seed= --max-photos= "
    "--distance=l1|l2|intersection|tanimoto* --bits=* --distractors= --hash-photos= --csv= --report= --no-cache --json",
    "export": f"ARGUMENT! {INDEX}",
    "fetch": "--profile=standard|fast|classic* --from=",
    "forget": f"ARGUMENT* --ignored {INDEX}",
    "import": f"ARGUMENT! --restore {INDEX}",
    "link": f"--kiosk --new --web= {INDEX}",
    "list": f"{INDEX} --json",
    "merge": f"ARGUMENT*! {INDEX}",
    "recognize": f"ARGUMENT*! --min-confidence= --explain --explain-to= {INDEX} --json",
    "rename": f"ARGUMENT! ARGUMENT! --merge {INDEX}",
    "run": "--source= --min-confidence= --mqtt= --web= --point-and-shoot/--continuous --steady/--no-steady "
    f"{INDEX} --json",
    "search": f"ARGUMENT*! --top= --sheet= {INDEX} --json",
    "shutter": f"--source= --save= {INDEX} --json",
    "teach": f"ARGUMENT* --name= --ignore --camera --source= --profile= --sync --yes {INDEX}",
    "undo": f"ARGUMENT --list --redo {INDEX} --json",
    "watch": "ARGUMENT --once --settings= --json",
}
ERROR = {"source": str, "error": str}
SCORES = {"precision": float, "recall": float, "f1": float}
CLASSIFICATION_SUMMARY = {
    "method": str,
    "kind": str,
    "size": int,
    "k": int,
    "accuracy": float,
    "micro_precision": float,
    "micro_recall": float,
    "micro_f1": float,
    "macro_precision": float,
    "macro_recall": float,
    "macro_f1": float,
    "named": NULL,
    "wrong": NULL,
    "describe_ms": float,
    "answer_ms": float,
    "bytes": float,
}
RETRIEVAL_SUMMARY = {
    "method": str,
    "size": int,
    "distance": str,
    "map": float,
    "map_distracted": NULL,
    "describe_ms": float,
    "query_ms": float,
    "bytes": float,
}


def format_parameter(parameter):
    text = "ARGUMENT"
    if isinstance(parameter, click.Option):
        text = "/".join(parameter.opts + parameter.secondary_opts)
        if not parameter.is_flag:
            text += "=" + "|".join(getattr(parameter.type, "choices", ()))
    return text + "*" * (parameter.multiple or parameter.nargs == -1) + "!" * parameter.required


def read_csv_header(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return next(csv.reader(file))


def test_commands_have_the_pinned_parameters():
    context = click.Context(landsight_group)
    commands = {name: landsight_group.get_command(context, name) for name in landsight_group.list_commands(context)}
    actual = {name: sorted(map(format_parameter, command.params)) for name, command in commands.items()}
    assert actual == {name: sorted(parameters.split()) for name, parameters in COMMANDS.items()}


def test_project_declares_the_script_and_the_extras():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["scripts"] == {"landsight": "landsight.cli:main"}
    assert set(project["optional-dependencies"]) == {"device", "litert", "mqtt", "web", "study", "all", "dev", "bench"}


@pytest.mark.parametrize(
    ("arguments", "expected"), [("--version", 0), ("list --index missing.landsight", 1), ("list --no-such-flag", 2)]
)
def test_module_entry_point_exits_with_the_documented_status(arguments, expected, tmp_path):
    result = subprocess.run([sys.executable, "-m", "landsight", *arguments.split()], cwd=tmp_path, capture_output=True)
    assert (result.returncode, bool(result.stdout), bool(result.stderr)) == (expected, expected == 0, expected != 0)


def test_environment_variables_select_the_settings_and_the_index(dataset, index_path, tmp_path, monkeypatch):
    Index(index_path).forget("Tulip Mill")
    (tmp_path / "settings.toml").write_text('index = "index.landsight"')
    monkeypatch.setenv("LANDSIGHT_SETTINGS", str(tmp_path / "settings.toml"))
    assert len(run_json_command("list")) == 2
    monkeypatch.setenv("LANDSIGHT_INDEX", str(dataset.index_path))
    assert len(run_json_command("list")) == len(Index().landmarks()) == 3
    assert len(run_json_command("list", "--index", index_path)) == 2


def test_recognize_json_has_answers_and_errors(dataset, tmp_path):
    index = ("--index", dataset.index_path)
    lines = run_json_command("recognize", dataset.mill, dataset.bridge, dataset.unreadable, *index, expected_status=1)
    assert infer_schema(lines) == [{"source": str} | ANSWER, {"source": str} | ANSWER | {"label": NULL}, ERROR]
    lines = run_json_command("recognize", dataset.mill, "--explain", "--explain-to", tmp_path, *index)
    assert infer_schema(lines) == [{"source": str, "explanation": str} | ANSWER]


def test_list_json_has_the_pinned_schema(dataset):
    lines = run_json_command("list", "--index", dataset.index_path)
    assert infer_schema(lines) == [{"label": str, "photos": int, "id": str, "text": str}]


def test_search_json_has_matches_and_errors(dataset):
    lines = run_json_command(
        "search", dataset.mill, dataset.unreadable, "--index", dataset.index_path, expected_status=1
    )
    match = {"path": str, "score": float, "label": str, "photo_id": int}
    assert infer_schema(lines) == [{"source": str, "matches": [match]}, ERROR]


def test_describe_json_has_values_positions_and_errors(dataset):
    lines = run_json_command("describe", dataset.mill, dataset.unreadable, expected_status=1)
    assert infer_schema(lines) == [{"source": str, "values": [int]}, ERROR]
    lines = run_json_command("describe", dataset.mill, "--feature", "orb")
    assert infer_schema(lines) == [{"source": str, "values": [[int]], "xy": [[float]]}]


def test_check_json_lists_confusions_and_weak_landmarks(dataset, index_path):
    Index(index_path).teach("Duplicate", [dataset.mill, dataset.bridge])
    confusion, weak = {"label": str, "taken_for": str, "photos": int}, {"label": str, "photos": int, "named": int}
    lines = run_json_command("check", "--index", index_path)
    assert infer_schema(lines) == [CHECK | {"confusions": [confusion], "weak": [weak]}]


def test_undo_json_has_the_pinned_schemas(index_path):
    run_command("forget", "Tulip Mill", "--index", index_path)
    assert infer_schema(run_json_command("undo", "--list", "--index", index_path)) == [CHANGE]
    assert infer_schema(run_json_command("undo", "--index", index_path)) == [REVERTED]
    assert infer_schema(run_json_command("undo", "--redo", "--index", index_path)) == [REVERTED]


def test_shutter_json_is_an_answer(index_path):
    assert infer_schema(run_json_command("shutter", "--source", "simulated", "--index", index_path)) == [ANSWER]


def test_run_json_has_states_in_utc(dataset, index_path, tmp_path):
    (tmp_path / "frames").mkdir()
    shutil.copy(dataset.mill, tmp_path / "frames" / "1.jpg")
    shutil.copy(dataset.bridge, tmp_path / "frames" / "2.jpg")
    lines = run_json_command("run", "--source", tmp_path / "frames", "--no-steady", "--index", index_path)
    state = {"label": str, "confidence": float, "frame": int, "id": str, "time": str}
    assert infer_schema(lines) == [state, state | {"label": NULL, "id": NULL}]
    assert datetime.fromisoformat(lines[0]["time"]).utcoffset() == timedelta(0)


def test_doctor_json_has_the_pinned_part_names(index_path):
    with start_command("doctor", "--json", "--source", "simulated", "--index", index_path) as child:
        lines = [child.read_json() for _ in range(13)]
    assert " ".join(line["part"] for line in lines) == (
        "board settings service camera model blas index storage screen kiosk permissions temperature throttling"
    )
    assert infer_schema(lines) == [{"part": str, "ok": bool, "detail": str}, {"part": str, "ok": NULL, "detail": str}]


def test_bench_json_has_the_pinned_schema_and_stage_names():
    lines = run_json_command("bench", "--profile", "fast", "--profile", "classic", "--seconds", 0)
    stages = {stage for line in lines for stage in line.pop("stages_ms")}
    schema = {"profile": str, "precision": NULL, "frame_ms": float, "peak_mb": float, "fps": float, "suggested": bool}
    assert infer_schema(lines) == [schema]
    assert stages - {"shared background"} == {"decode", "features", "shortlist", "views", "keypoints", "more keypoints"}


def test_demo_json_has_the_states_of_run():
    lines = run_json_command("demo", "--profile", "classic")
    assert {frozenset(line) for line in lines} == {frozenset(["label", "confidence", "frame", "id", "time"])}


def test_evaluate_classification_has_the_pinned_json_and_csv_keys(dataset, tmp_path):
    lines = run_json_command(
        "evaluate", dataset.directory, "--feature", "fcth", "--no-cache", "--csv", tmp_path / "out.csv"
    )
    details = {
        "accuracy_range": [float],
        "accuracy_by_k": [float],
        "landmarks": [{"landmark": str, "photos": int} | SCORES],
        "confusion": [[int]],
    }
    assert infer_schema(lines) == [CLASSIFICATION_SUMMARY | details]
    assert read_csv_header(tmp_path / "out.csv") == [*CLASSIFICATION_SUMMARY, "landmark", "photos", *SCORES]


def test_evaluate_retrieval_has_the_pinned_json_and_csv_keys(dataset, tmp_path):
    options = ("--feature", "fcth", "--distance", "l1", "--bits", 8, "--no-cache", "--csv", tmp_path / "out.csv")
    lines = run_json_command("evaluate", dataset.directory, *options)
    schema = RETRIEVAL_SUMMARY | {"recall": [float], "precision": [float], "precision_distracted": NULL}
    assert infer_schema(lines) == [schema | {"bits": NULL}, schema | {"bits": int}]
    assert read_csv_header(tmp_path / "out.csv") == list(RETRIEVAL_SUMMARY)
