import contextlib
import json
import os
import re
import stat
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from landsight import paths
from landsight.frames.pictures import encode_jpeg
from landsight.settings.loader import SettingsError, load_settings
from landsight.settings.root import Settings
from landsight.sources.scenes.rendering import render_image
from support.commands import run_command, run_json_command
from support.indexes import CASTLE

reuse_function_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def write_settings(tmp_path):
    def write_file(text):
        path = tmp_path / "landsight.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write_file


@pytest.fixture
def state_directory(tmp_path, monkeypatch):
    """The state directory of an installed service."""
    for variable in ("LANDSIGHT_SETTINGS", "LANDSIGHT_INDEX", "LANDSIGHT_MODELS"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(paths, "SERVICE_SETTINGS_PATH", tmp_path / "landsight.toml")
    monkeypatch.setattr(paths, "SERVICE_STATE_DIRECTORY", tmp_path / "state")
    paths.SERVICE_SETTINGS_PATH.touch()
    paths.SERVICE_STATE_DIRECTORY.mkdir()
    return paths.SERVICE_STATE_DIRECTORY


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("min_confidance = 0.5", "Did you mean 'min_confidence'?"),
        ("Min-Confidence = 0.5", "Did you mean 'min_confidence'?"),
        ("[mqqt]", "Did you mean 'mqtt'?"),
        ("[web]\nprot = 80", "no setting 'web.prot'. Did you mean 'port'?"),
        ("[web]\nbutton = 17", "Move 'button' above the first [section]."),
        ("panel = 'st7789'", "Move 'panel' under [screen]."),
        ("[mqtt]\npassword = 'x'", "in a file of its own, and set password_file to that file's path."),
        ("[mqtt]\npwd = 'x'", "in a file of its own"),
        ("[mqtt]\npasword = 'x'", "in a file of its own"),
        ("[mqtt]\npasswordfile = 'x'", "Did you mean 'password_file'?"),
        ("[web]\ntoken = 'x'", "`landsight link` prints it."),
        ("password = 'x'", "a camera's password goes in `source`"),
        ("[screen]\npanel = 'st7789'\nh_offset = 1", "only to the panel st7735"),
        ("web = 8080", "web is a section."),
        ("min_confidence = 80", "min_confidence: it should be less than or equal to 1."),
        ("min_confidence = nan", "min_confidence:"),
        ("rotation = 45", "0, 90, 180 or 270"),
        ("region = [0, 0, 640, 480]", "each from 0 to 1"),
        ("region = [0.6, 0, 0.4, 1]", "[left, top, right, bottom]"),
        ("focus = 'near'", "a distance in metres"),
        ("button = true", "button:"),
        ("button = 17\nled = 17", "the same pin"),
        ("name = 'a/b'", "letters, digits"),
        ("version = 2", "upgrade Landsight"),
        ("source = “pi”", "line 1"),
        ("source = 'pi'".encode("utf-16"), "not UTF-8"),
        pytest.param("a = " + "[" * 10_000, "not valid TOML", id="deep"),
        pytest.param("#" * 20_000, "too long", id="long"),
    ],
)
def test_invalid_file_raises_a_one_line_error_with_a_correction(write_settings, text, message):
    with pytest.raises(SettingsError, match=re.escape(message)) as error:
        load_settings(write_settings(text))
    assert "landsight.toml" in str(error.value)
    assert "\n" not in str(error.value)


def test_repr_and_errors_omit_a_password_in_a_url(write_settings):
    assert "secret" not in repr(load_settings(write_settings("source = 'rtsp://me:secret@camera'")))
    assert "secret" not in run_command("run", "--mqtt", "mqtt://me:secret@broker", expected_status=1).output


@pytest.mark.parametrize("key", ["password", "password_file", "url", "prefix", "commands"])
@pytest.mark.parametrize("value", ["hunter2!", "~hunter2", "hunter2\\u0000", "hunter2!" * 50], ids=range(4))
def test_error_omits_a_password_in_the_wrong_key(write_settings, key, value):
    path = write_settings(f'[mqtt]\nusername = "owner"\n{key} = "{value}"')
    (message,) = run_command("watch", "mqtt://127.0.0.1:1", "--settings", path, expected_status=1).output.splitlines()
    assert key in message
    assert "hunter2" not in message


def test_overrides_replace_only_their_keys(write_settings):
    path = write_settings("source = 0\nmin_confidence = 0.7\n[web]\nport = 1\ntitle = 'Museum'")
    loaded_settings = load_settings(path, {"source": None, "min_confidence": 0.0, "web": {"port": 2}})
    assert (loaded_settings.source, loaded_settings.min_confidence) == ("0", 0)
    assert (loaded_settings.web.port, loaded_settings.web.title) == (2, "Museum")


def test_relative_paths_resolve_against_the_directory_of_the_file(write_settings, tmp_path):
    loaded_settings = load_settings(write_settings("index = 'a.landsight'\n[mqtt]\npassword_file = 'password'"))
    assert loaded_settings.index == tmp_path / "a.landsight"
    assert loaded_settings.mqtt.password_file == tmp_path / "password"


valid_values = st.fixed_dictionaries(
    {},
    optional={
        "name": st.text("abcXYZ019_-", min_size=1, max_size=64),
        "source": st.text(st.characters(categories=("L", "N", "P", "S")), min_size=1),
        "min_confidence": st.floats(0, 1),
        "precision": st.sampled_from(["int8", "float"]),
        "rotation": st.sampled_from([0, 90, 180, 270]),
        "region": st.tuples(st.floats(0, 0.4), st.floats(0, 0.4), st.floats(0.5, 1), st.floats(0.5, 1)),
        "focus": st.sampled_from(["auto", "infinity"]) | st.floats(0.1, 100),
        "button": st.integers(0, 27),
    },
)


def format_toml(values):
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())


@reuse_function_fixtures
@given(valid_values, st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n"]))
def test_values_load_with_any_byte_order_mark_and_line_ending(write_settings, values, byte_order_mark, line_ending):
    path = write_settings(byte_order_mark + format_toml(values).replace("\n", line_ending))
    assert load_settings(path) == Settings(**values)


@reuse_function_fixtures
@given(st.sampled_from([key for key in Settings.model_fields if len(key) > 4]), st.integers(0, 4))
def test_key_with_a_missing_letter_suggests_the_correct_key(write_settings, key, position):
    with pytest.raises(SettingsError, match=f"Did you mean '{key}'"):
        load_settings(write_settings(f"{key[:position] + key[position + 1 :]} = 1"))


arbitrary_values = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=8), st.lists, max_leaves=5
)
setting_keys = st.sampled_from([*Settings.model_fields, "web.port", "web.host", "mqtt.url", "screen.panel", "web.x.y"])


@reuse_function_fixtures
@given(st.dictionaries(setting_keys, arbitrary_values, max_size=2).map(format_toml) | st.binary())
def test_arbitrary_file_loads_or_raises_settings_error(write_settings, text):
    with contextlib.suppress(SettingsError):
        assert isinstance(load_settings(write_settings(text)), Settings)


def test_commands_use_the_settings_unless_a_flag_overrides_them(write_settings, index, tmp_path, monkeypatch):
    monkeypatch.delenv("LANDSIGHT_INDEX", raising=False)
    (image_path := tmp_path / "country.jpg").write_bytes(encode_jpeg(render_image(None)))
    path = write_settings(f"index = '{index.path.name}'\nmin_confidence = 0")
    assert run_json_command("recognize", image_path, "--settings", path)[0]["label"] is not None
    assert run_json_command("recognize", "--min-confidence", 0.9, image_path, "--settings", path)[0]["label"] is None
    result = run_command("list", "--settings", path, "--index", "other.landsight", expected_status=1)
    assert "other.landsight" in result.stderr


def test_commands_import_no_validator_without_a_settings_file(index, tmp_path):
    code = "import sys; from landsight.cli import landsight; landsight(standalone_mode=False); print(*sys.modules)"
    (image_path := tmp_path / "castle.jpg").write_bytes(encode_jpeg(render_image(CASTLE)))
    command = [sys.executable, "-c", code, "recognize", image_path, "--index", index.path]
    environment = os.environ | {"LANDSIGHT_SETTINGS": "", "XDG_CONFIG_HOME": str(tmp_path)}
    stdout = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert CASTLE in stdout
    assert "pydantic" not in stdout


@pytest.mark.skipif(sys.platform != "linux", reason="the service is for Linux")
def test_commands_grant_the_service_group_access_to_its_state_directory(state_directory, tmp_path):
    if os.geteuid() == 0:
        os.chown(state_directory, 4321, 4321)
    (state_directory / "models").mkdir(0o700)
    (private_path := tmp_path / "private").touch(0o600)
    (state_directory / "link").symlink_to(private_path)
    run_command("teach", "--profile", "classic")
    assert paths.get_models_directory() == state_directory / "models"
    for name, expected_mode in (("index.landsight", 0o060), ("models", 0o070)):
        status = (state_directory / name).stat()
        assert (status.st_gid, status.st_mode & stat.S_IRWXG) == (state_directory.stat().st_gid, expected_mode)
    assert stat.S_IMODE(private_path.stat().st_mode) == 0o600


def test_loader_imports_neither_numpy_nor_opencv():
    code = "import sys, landsight.settings.loader; print(*sys.modules)"
    stdout = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "cv2"} & set(stdout.split())
