import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from calib import decision as decision_script
from calib import whitening as whitening_script
from calib.evidence import run_trials
from calib.trials import Trial
from landsight import Index, LandsightError, ModelError, parameters
from landsight.frames.pictures import encode_jpeg, read_frame
from landsight.matching.specs import VladMatcherSpec
from landsight.recognition import profiles
from landsight.recognition.profile_specs import BUILT_IN_PROFILES, format_profile_choices
from landsight.recognition.profiles import get_profile, install_custom_model, is_model_path
from landsight.sources.scenes.rendering import render_image
from support.indexes import CASTLE, LIGHTHOUSE, MILL, SCENE_NAMES, build_scene_index, write_files
from support.model_files import write_onnx


@pytest.fixture
def add_profile(monkeypatch, tmp_path):
    """Returns a function that adds a table row. Its parameter files belong in `tmp_path`."""
    monkeypatch.setattr(parameters, "PARAMETERS_DIRECTORY", tmp_path)
    yield lambda spec: monkeypatch.setitem(BUILT_IN_PROFILES, spec.name, spec)
    profiles._load_matcher.cache_clear()
    profiles._load_built_in_decision.cache_clear()


@pytest.fixture
def models_directory(monkeypatch, tmp_path):
    monkeypatch.setenv("LANDSIGHT_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.mark.parametrize("template_name", ["fast", "classic"])
def test_new_profile_needs_only_a_table_row_and_parameter_files(add_profile, tmp_path, template_name):
    for suffix in ("npz", "json"):
        shutil.copy(f"{parameters.__path__[0]}/{template_name}.{suffix}", tmp_path / f"added.{suffix}")
    add_profile(replace(BUILT_IN_PROFILES[template_name], name="added", description="for tests"))

    index = Index(build_scene_index(tmp_path / "index", [LIGHTHOUSE, CASTLE], "added").path)

    labels = [index.recognize(render_image(name, 10)).label for name in (LIGHTHOUSE, CASTLE, MILL)]
    assert labels == [LIGHTHOUSE, CASTLE, None]
    assert index.profile.serialize() == '{"name": "added"}'
    assert format_profile_choices().endswith(" or added (for tests)")


def test_calib_scripts_fit_the_parameter_files_of_a_new_table_row(add_profile, tmp_path, monkeypatch):
    classic = BUILT_IN_PROFILES["classic"]
    stages = dict(list(classic.fit_config.stages.items())[:2])  # These trials have no shared background.
    spec = replace(
        classic, name="added", matcher=VladMatcherSpec(16, 32), fit_config=replace(classic.fit_config, stages=stages)
    )
    add_profile(spec)
    jpegs = {f"{name}{seed}.jpg": encode_jpeg(render_image(name, seed)) for name in SCENE_NAMES for seed in range(3)}
    directory = write_files(tmp_path / "holidays", jpegs)
    (tmp_path / "generic").mkdir()
    references = {name: [directory / f"{name}0.jpg"] for name in SCENE_NAMES[:3]}
    queries = [
        (directory / f"{name}{seed}.jpg", name if name in references else None)
        for name in SCENE_NAMES
        for seed in (1, 2)
    ]

    monkeypatch.setattr(sys, "argv", ["whitening", str(tmp_path), "--profiles", "added"])
    whitening_script.main()
    trials = [Trial("scenes", "scenes", references, queries)]
    decision_script.fit_profile(spec, run_trials(get_profile("added").load_matcher(), trials))

    assert parameters.load_arrays("added")["words"].shape == (16, 32)
    index = build_scene_index(tmp_path / "index", [LIGHTHOUSE, CASTLE, MILL], "added")
    assert index.recognize(render_image(CASTLE, 10)).label == CASTLE


def test_profile_table_imports_no_numpy():
    code = "import sys, landsight.recognition.profile_specs; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_built_in_decision_has_the_stages_and_signals_of_its_fit_config(profile):
    expected = {stage: list(config.signals) for stage, config in BUILT_IN_PROFILES[profile].fit_config.stages.items()}
    assert {stage: list(model.weights) for stage, model in get_profile(profile).decision.stages.items()} == expected


def test_global_descriptor_of_a_built_in_profile_is_a_unit_vector(profile):
    descriptor = get_profile(profile).extract_global_descriptor(read_frame(render_image(MILL)))
    assert np.linalg.norm(descriptor) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("feature_name", ["fcth", "orb"])
def test_feature_profile_raises_for_a_global_descriptor_and_an_uncalibrated_decision(feature_name):
    with pytest.raises(LandsightError, match="no unit-length global descriptor"):
        get_profile(feature_name).extract_global_descriptor(read_frame(render_image(MILL)))
    with pytest.raises(LandsightError, match="not calibrated yet"):
        _ = get_profile(feature_name).min_confidence


@pytest.mark.parametrize(("name", "expected"), [("fast", False), ("color-sift", False), ("~/model.unit.onnx", True)])
def test_is_model_path_requires_a_suffix(name, expected):
    assert is_model_path(name) == expected


def test_installed_custom_model_works_without_the_source_file(tmp_path, models_directory):
    write_onnx(source_path := tmp_path / "model.onnx")
    content = source_path.read_bytes()
    profile = install_custom_model(source_path)
    source_path.unlink()
    assert [path.read_bytes() for path in (models_directory / "own" / profile.model_hash).iterdir()] == [content]
    assert profile.is_self_calibrated and profile.is_model_available()
    assert profile.compute_fingerprint().startswith(f"embedding-2/{profile.model_hash}")


def test_install_custom_model_copies_nothing_if_the_model_is_invalid(tmp_path, models_directory):
    (tmp_path / "model.onnx").write_bytes(b"not a model")
    with pytest.raises(ModelError):
        install_custom_model(tmp_path / "model.onnx")
    assert not models_directory.exists()
