import hashlib
import os
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

from landsight import ModelError
from landsight.features.networks import dinov2, mobilenet, weights
from landsight.sources.scenes.rendering import render_image
from support.commands import run_command, start_command
from support.indexes import LIGHTHOUSE
from support.waiting import TIMEOUT_SECONDS

MOCK_CHECKPOINT = b"mock checkpoint"
MOCK_SHA256 = hashlib.sha256(MOCK_CHECKPOINT).hexdigest()


class MockHubHandler(BaseHTTPRequestHandler):
    """Serves `MOCK_CHECKPOINT` at every path."""

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", mobilenet.SPEC.revision)
        self.send_header("ETag", f'"{MOCK_SHA256}"')
        self.send_header("Content-Length", str(len(MOCK_CHECKPOINT)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(MOCK_CHECKPOINT)


@pytest.fixture
def mock_hub_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHubHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def empty_hub_environment(tmp_path):
    return dict.fromkeys(("HF_HOME", "HF_HUB_CACHE"), str(tmp_path / "hub"))


@pytest.fixture
def models_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("LANDSIGHT_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.mark.parametrize(
    "corrupt",
    [lambda content: content[:-1000], lambda content: b"", lambda content: b"x" + content[1:]],
    ids=["truncated", "empty", "modified"],
)
def test_ensure_available_replaces_a_corrupt_file(models_directory, corrupt):
    path = weights.ensure_available(mobilenet.SPEC)
    expected_content = path.read_bytes()
    path.write_bytes(corrupt(expected_content))
    assert not weights.is_ready(mobilenet.SPEC)
    assert weights.ensure_available(mobilenet.SPEC).read_bytes() == expected_content


def test_ensure_available_rejects_a_download_with_the_wrong_hash(models_directory, tmp_path, monkeypatch):
    (tmp_path / "download").write_bytes(b"truncated")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: tmp_path / "download")
    with pytest.raises(ModelError, match="SHA-256 mismatch"):
        weights.ensure_available(mobilenet.SPEC)
    assert not models_directory.exists()


def test_download_is_logged_before_the_request(models_directory, tmp_path, monkeypatch, caplog):
    messages_at_request = []

    def fail_request(*_, **__):
        messages_at_request.extend(caplog.messages)
        raise TimeoutError

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", fail_request)
    with pytest.raises(ModelError, match="TimeoutError"):
        weights.ensure_available(mobilenet.SPEC)
    assert messages_at_request == [f"Downloading the model {mobilenet.SPEC.repository}. This is needed only once."]


def test_download_succeeds_when_etag_timeout_exceeds_the_poll_limit(mock_hub_url, empty_hub_environment):
    # A subprocess, because huggingface_hub reads its variables on import. It inherits no proxy or hub settings.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("HF_") and not name.lower().endswith("_proxy")
    }
    environment |= empty_hub_environment | {"HF_ENDPOINT": mock_hub_url, "HF_HUB_ETAG_TIMEOUT": "1500000000"}
    program = (
        "import dataclasses; from landsight.features.networks import mobilenet, weights;"
        f"print(weights.download_checkpoint(dataclasses.replace(mobilenet.SPEC, sha256={MOCK_SHA256!r})).read_text())"
    )
    result = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, timeout=TIMEOUT_SECONDS
    )
    assert result.stdout.strip() == MOCK_CHECKPOINT, result.stderr.decode()


def test_interrupted_conversion_leaves_no_file(models_directory):
    def interrupt_after_one_tensor(get_tensor):
        yield next(mobilenet.SPEC.convert_checkpoint(get_tensor))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        weights.ensure_available(replace(mobilenet.SPEC, convert_checkpoint=interrupt_after_one_tensor))
    assert list(models_directory.iterdir()) == []


def test_fetch_from_a_directory_copies_weights_without_downloading(models_directory, tmp_path, monkeypatch):
    run_command("fetch", "--profile", "fast")
    monkeypatch.setenv("LANDSIGHT_MODELS", str(tmp_path / "device"))
    monkeypatch.delattr(weights, "download_checkpoint")
    run_command("fetch", "--profile", "fast", "--from", models_directory)
    assert weights.is_ready(mobilenet.SPEC)
    assert "missing or damaged" in run_command("fetch", "--from", models_directory, expected_status=1).stderr


def test_teach_offline_without_weights_suggests_the_classic_profile(models_directory, empty_hub_environment, tmp_path):
    cv2.imwrite(str(tmp_path / "Tower.jpg"), render_image(LIGHTHOUSE))
    arguments = "teach", tmp_path, "--index", tmp_path / "index"
    with start_command(*arguments, HF_HUB_OFFLINE="1", **empty_hub_environment) as process:
        _, stderr = process.communicate()
    assert process.returncode == 1
    *log_lines, error_line = stderr.splitlines()
    assert log_lines == [f"Downloading the model {dinov2.SPEC.repository}. This is needed only once."]
    assert "--profile classic" in error_line
    assert not (tmp_path / "index").exists()
