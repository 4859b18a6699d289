"""The routes, JSON keys, headers, events and metrics in docs/http-api.md, against one `landsight run`."""

import hashlib
import http.client
import json
import re
import shutil
import socket
from contextlib import closing, contextmanager
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from compatibility.schemas import (
    ANSWER,
    CHANGE,
    CHECK,
    NULL,
    REVERTED,
    STATE,
    TAUGHT,
    get_health_schema,
    infer_schema,
)
from landsight import Index
from support.commands import run_command, start_command
from support.programs import find_free_port
from support.waiting import TIMEOUT_SECONDS, wait_until

OWNER_TOKEN = "0123456789abcdefghij"
KIOSK_TOKEN = "11e838fa16ed57b9e14797c15ed92de6"
"""The first 32 hexadecimal digits of HMAC-SHA256(OWNER_TOKEN, b"viewer")."""
LANDMARK = {"id": str, "label": str, "text": str, "photos": [str]}
HEALTH = get_health_schema("camera", "index", "web", "terminal", "control")
OWNER_ROUTES = [
    "GET /api/backup",
    "GET /api/camera",
    "GET /api/camera.jpg",
    "GET /api/changes",
    "GET /api/check",
    "POST /api/erase",
    "POST /api/explain",
    "POST /api/forget",
    "POST /api/ignore",
    "GET /api/ignored",
    "POST /api/import",
    "DELETE /api/landmarks/0",
    "PATCH /api/landmarks/0",
    "POST /api/landmarks/0/merge",
    "GET /api/owner",
    "DELETE /api/photos/0",
    "GET /api/recent",
    "GET /api/recent/0",
    "DELETE /api/recent/0",
    "POST /api/redo",
    "POST /api/shutter",
    "POST /api/teach",
    "POST /api/undo",
]
METRIC_TYPES = {
    "landsight_info{version}": "gauge",
    "landsight_part_ok{part}": "gauge",
    "landsight_uptime_seconds": "gauge",
    "landsight_frames_total": "counter",
    "landsight_frames_described_total": "counter",
    "landsight_describing_seconds_total": "counter",
    "landsight_label_changes_total": "counter",
    "landsight_named": "gauge",
    "landsight_confidence": "gauge",
    "landsight_landmarks": "gauge",
    "landsight_photos": "gauge",
    "landsight_index_revision": "gauge",
    "landsight_event_listeners": "gauge",
}


class Client:
    def __init__(self, port, index_path):
        self.port, self.index_path = port, index_path

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @contextmanager
    def open_response(self, route, body=None, token=OWNER_TOKEN):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request(*route.split(), body, {"Authorization": f"Bearer {token}"} if token else {})
            yield connection.getresponse()

    def send_request(self, route, body=None, token=OWNER_TOKEN, status=200):
        """Check the status and return the response. `status=None` accepts any."""
        with self.open_response(route, json.dumps(body) if isinstance(body, dict) else body, token) as response:
            content = response.read()
        assert status in (None, response.status), (route, response.status, content)
        media_type = response.headers.get_content_type()
        value = json.loads(content) if media_type == "application/json" else content
        return SimpleNamespace(status=response.status, headers=response.headers, media_type=media_type, value=value)

    def fetch_schema(self, route, body=None, **options):
        return infer_schema(self.send_request(route, body, **options).value)


@pytest.fixture(scope="module")
def service(dataset, tmp_path_factory):
    directory = tmp_path_factory.mktemp("http")
    client = Client(find_free_port(), shutil.copy(dataset.index_path, directory / "index.landsight"))
    (directory / "index.landsight.token").write_text(OWNER_TOKEN)
    with start_command("run", "--source", "simulated", "--web", client.port, "--index", client.index_path):
        wait_until(client.is_listening)
        wait_until(lambda: client.send_request("GET /api/camera", status=None).status == 200)
        yield client


@pytest.fixture
def client(service):
    """The service, whose index is restored to the dataset's landmarks after the test."""
    index = Index(service.index_path)
    photo_ids = {photo.id for photo in index.photos()}
    yield service
    if added_ids := {photo.id for photo in index.photos()} - photo_ids:
        index.forget_photos(*added_ids)
    index.erase()


def create_noise_image(seed):
    return cv2.imencode(".jpg", np.random.default_rng(seed).integers(0, 256, (48, 64, 3), np.uint8))[1].tobytes()


def test_viewer_routes_answer_on_loopback_without_a_token(client, dataset):
    landmark = client.send_request("GET /api/landmarks", token=None).value[0]
    assert client.fetch_schema("GET /api/landmarks", token=None) == [LANDMARK]
    assert client.fetch_schema(f"GET /api/landmarks/{landmark['id']}", token=None) == LANDMARK
    assert client.send_request(f"GET /api/photos/{landmark['photos'][0]}", token=None).media_type == "image/jpeg"
    assert client.fetch_schema("POST /api/recognize", dataset.mill.read_bytes(), token=None) == ANSWER
    assert client.fetch_schema("GET /api/kiosk", token=None) == {"title": str, "invitation": str}
    assert client.fetch_schema("GET /api/health", token=None) == HEALTH


def test_health_digest_follows_the_pinned_formula(client, dataset):
    """`watch` compares the digests of devices that may run different releases."""
    photos = [
        (path.parent.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in dataset.directory.glob("*/*")
    ]
    content = [("Gull Point Lighthouse", ""), ("Ravenhill Castle", ""), ("Tulip Mill", ""), *sorted(photos)]
    expected = hashlib.sha256(ascii(content).encode()).hexdigest()[:8]
    assert client.send_request("GET /api/health").value["index"]["digest"] == expected


def test_state_route_returns_the_state_schema(client):
    def fetch_named_state():
        state = client.send_request("GET /api/state", token=None).value
        return state["label"] and state

    assert infer_schema(wait_until(fetch_named_state)) == STATE


def test_owner_routes_reject_a_missing_token_and_the_kiosk_token(client):
    for route in OWNER_ROUTES:
        assert client.send_request(route, token=None, status=401).headers["WWW-Authenticate"] == "Bearer"
        assert client.fetch_schema(route, token=KIOSK_TOKEN, status=403) == {"error": str}


def test_owner_route_accepts_a_query_token_and_returns_the_derived_kiosk_token(client):
    response = client.send_request(f"GET /api/owner?token={OWNER_TOKEN}", token=None)
    assert response.value == {"kiosk_token": KIOSK_TOKEN, "max_photo_mb": 100, "max_index_mb": 2048}


def test_link_prints_the_urls_of_the_pages(client):
    options = ("--web", client.port, "--index", client.index_path)
    assert run_command("link", *options).stdout == f"http://127.0.0.1:{client.port}/#token={OWNER_TOKEN}\n"
    assert run_command("link", "--kiosk", *options).stdout == f"http://127.0.0.1:{client.port}/kiosk\n"


@pytest.mark.parametrize("path", ["/", "/kiosk"])
def test_page_is_served_with_its_static_files_and_security_headers(path, client):
    page = client.send_request(f"GET {path}", token=None)
    assert page.media_type == "text/html"
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert page.headers["X-Content-Type-Options"] == "nosniff"
    for name in ("Cross-Origin-Resource-Policy", "Cross-Origin-Opener-Policy", "Referrer-Policy"):
        assert page.headers[name] == "same-origin"
    client.send_request(f"GET /{re.search(r'static/[a-z_.-]+', page.value.decode())[0]}", token=None)


def test_event_stream_sends_state_health_and_ping(client):
    events = {}
    with client.open_response("GET /api/events", token=None) as response:
        assert response.headers.get_content_type() == "text/event-stream"
        for _ in range(40):
            name, data, _ = (response.readline().decode().strip() for _ in range(3))
            events[name] = json.loads(data.removeprefix("data: "))
            if len(events) == 3:
                break
    assert set(events) == {"event: state", "event: health", "event: ping"}
    assert set(events["event: state"]) == set(STATE)
    assert infer_schema(events["event: health"]) == HEALTH
    assert events["event: ping"] is None


def test_metrics_have_the_pinned_names_types_and_labels(client):
    response = client.send_request("GET /metrics", token=None)
    text = response.value.decode()
    types = dict(re.findall(r"^# TYPE (\w+) (\w+)$", text, re.MULTILINE))
    samples = re.findall(r"^(landsight_\w+)(\S*) (\S+)$", text, re.MULTILINE)
    assert response.media_type == "text/plain"
    assert {name + re.sub(r'="[^"]*"', "", labels): types[name] for name, labels, _ in samples} == METRIC_TYPES
    values = {name + labels: float(value) for name, labels, value in samples}
    assert (values["landsight_landmarks"], values["landsight_photos"]) == (3, 12)
    assert values['landsight_part_ok{part="camera"}'] == 1


def test_camera_routes_return_answers_and_images(client, dataset):
    assert set(client.send_request("POST /api/shutter").value) == set(ANSWER)
    camera = client.send_request("GET /api/camera").value
    assert set(camera) == {*ANSWER, "frame", "picture"}
    assert camera["picture"].startswith("data:image/jpeg;base64,")
    assert client.send_request("GET /api/camera.jpg").media_type == "image/jpeg"
    assert client.fetch_schema("POST /api/explain", dataset.mill.read_bytes()) == ANSWER | {"picture": str}
    assert set(client.send_request("POST /api/explain?view=camera").value) == {*ANSWER, "picture"}


def test_recent_routes_list_serve_and_dismiss_an_unknown_frame(client):
    item = wait_until(lambda: client.send_request("GET /api/recent").value)[0]
    assert set(item) == {*ANSWER, "id", "time"}
    assert client.send_request(f"GET /api/recent/{item['id']}").media_type == "image/jpeg"
    client.send_request(f"POST /api/explain?view={item['id']}")
    client.send_request(f"DELETE /api/recent/{item['id']}", status=204)
    assert client.fetch_schema(f"GET /api/recent/{item['id']}", status=404) == {"error": str}


def test_teach_routes_report_counts_and_conflicts(client, dataset):
    image = dataset.bridge.read_bytes()
    taught = client.send_request("POST /api/teach?name=Bridge", image).value
    assert infer_schema(taught) == TAUGHT
    assert client.send_request(f"POST /api/teach?id={taught['id']}", image).value["known"] == 1
    refusal = client.send_request("POST /api/ignore?check=true", image, status=409).value
    assert infer_schema(refusal) == {"error": str, "conflicts": [{"id": str, "label": str, "photos": [str]}]}
    ignored = client.send_request(f"POST /api/ignore?replace={refusal['conflicts'][0]['photos'][0]}", image)
    assert infer_schema(ignored.value) == TAUGHT | {"id": NULL, "landmarks": []}
    assert ignored.headers["Landsight-Change"]
    [photo_id] = client.send_request("GET /api/ignored").value
    assert client.send_request(f"DELETE /api/photos/{photo_id}", status=204).headers["Landsight-Change"]


def test_edit_routes_return_the_landmark_and_the_change_id(client):
    first, second = (
        client.send_request(f"POST /api/teach?name=Noise{seed}", create_noise_image(seed)).value["id"]
        for seed in range(2)
    )
    edit = {"label": "Renamed", "text": "Text", "expected_label": "Noise0", "expected_text": ""}
    edited = client.send_request(f"PATCH /api/landmarks/{first}", edit)
    assert client.fetch_schema(f"PATCH /api/landmarks/{first}", edit, status=409) == {"error": str}
    merged = client.send_request(f"POST /api/landmarks/{first}/merge?into={second}")
    deleted = client.send_request(f"DELETE /api/landmarks/{second}", status=204)
    assert infer_schema([edited.value, merged.value]) == [LANDMARK]
    changes = client.send_request("GET /api/changes").value
    change_ids = [response.headers["Landsight-Change"] for response in (deleted, merged, edited)]
    assert [change["id"] for change in changes] == change_ids


def test_history_routes_undo_redo_and_erase_a_change(client):
    client.send_request("POST /api/teach?name=Noise", create_noise_image(2))
    change_id = client.send_request("POST /api/forget?name=Noise", status=204).headers["Landsight-Change"]
    assert client.fetch_schema("GET /api/changes") == [CHANGE]
    assert client.fetch_schema(f"POST /api/undo?id={change_id}") == REVERTED
    assert client.fetch_schema("POST /api/redo") == REVERTED
    client.send_request("POST /api/erase", status=204)
    assert client.send_request("GET /api/changes").value == []


def test_backup_is_accepted_by_the_import_route(client):
    client.send_request("POST /api/teach?name=Noise", create_noise_image(3))
    backup = client.send_request("GET /api/backup")
    assert re.fullmatch(r'attachment; filename="backup-[0-9-]{10}\.landsight"', backup.headers["Content-Disposition"])
    client.send_request("POST /api/forget?name=Noise", status=204)
    assert client.send_request("POST /api/import", backup.value).value["left_out"] == 1
    imported = client.send_request("POST /api/import?restore=true", backup.value).value
    assert imported["added"] == 1
    assert isinstance(imported.pop("notes"), list)
    assert infer_schema(imported) == {"added": int, "known": int, "removed": int, "left_out": int, "summary": str}


def test_check_route_returns_the_check_schema(client):
    assert client.fetch_schema("GET /api/check") == CHECK
