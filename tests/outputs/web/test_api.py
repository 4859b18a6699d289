import base64
import json
import re
import socket
import threading
from urllib.parse import quote

import pytest

from landsight import Index
from landsight.errors import LandsightError
from landsight.frames.pictures import read_image
from landsight.outputs.web.output import WebOutput
from landsight.outputs.web.tokens import TokenStore
from landsight.settings.web import WebSettings
from support.commands import run_command, start_command
from support.device import create_loop
from support.indexes import BRIDGE, CASTLE, LIGHTHOUSE, MILL
from support.programs import find_free_port
from support.waiting import wait_until
from support.web import WebClient, get_landmark_names, render_jpeg, run_web_server


def fetch_landmarks_by_label(web_client):
    return {landmark["label"]: landmark for landmark in web_client.send_request("GET /api/landmarks").json}


def test_recognize_endpoint_returns_the_same_answer_as_the_python_api(web_client, index):
    for jpeg, expected_label in [(render_jpeg(MILL), MILL), (render_jpeg(None), None)]:
        answer = web_client.send_request("POST /api/recognize", jpeg).json
        assert answer == index.recognize(jpeg).to_json() and answer["label"] == expected_label


def test_recognize_endpoint_applies_configured_min_confidence(camera, index):
    with run_web_server(camera, index, min_confidence=1.0) as web_client:
        assert web_client.send_request("POST /api/recognize", render_jpeg(MILL)).json["label"] is None


@pytest.mark.parametrize(
    ("request_line", "body", "expected_status", "expected_message"),
    [
        ("POST /api/recognize", b"", 400, "photo is missing"),
        ("POST /api/recognize", b"text", 400, "not an image"),
        ("POST /api/recognize", render_jpeg(MILL)[:2000], 400, "damaged"),
        ("POST /api/teach", render_jpeg(MILL), 400, "name is missing"),
        ("POST /api/teach?name=%20", render_jpeg(MILL), 400, "empty"),
        ("POST /api/teach?name=a%1B", render_jpeg(MILL), 400, "control"),
        ("POST /api/teach?name=%E9", render_jpeg(MILL), 400, "UTF-8"),
        (f"POST /api/teach?name={'x' * 501}", render_jpeg(MILL), 400, "long"),
        ("POST /api/teach?name=a&view=missing", None, 404, "no longer kept"),
        ("POST /api/teach?id=missing", render_jpeg(MILL), 404, "deleted"),
        ("POST /api/teach?name=a&check=yes", render_jpeg(MILL), 400, "true or false"),
        ("POST /api/teach?name=a&replace=missing", render_jpeg(MILL), 404, "no such photo"),
        ("POST /api/undo", None, 400, "nothing to undo"),
        ("POST /api/redo?id=x", None, 400, "no change"),
        ("POST /api/forget?name=Nowhere", None, 400, "no landmark"),
        ("PATCH /api/landmarks/x", b"[" * 100_000, 400, "JSON"),
        ("PATCH /api/landmarks/x", b'{"name": "a"}', 400, "label or text"),
        ("PATCH /api/landmarks/x", b"\xef\xbb\xbf{}", 404, "no such landmark"),
        ("GET /api/photos/1", None, 404, "no such photo"),
        ("POST /api/import", b"not an index" * 100, 400, "uploaded file"),
        ("POST /api/import", b"", 400, "uploaded file"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_invalid_request_returns_an_error_and_leaves_the_index_unchanged(
    web_client, index, request_line, body, expected_status, expected_message
):
    initial_revision = index.revision
    response = web_client.send_owner_request(request_line, body)
    assert response.status == expected_status and expected_message in response.json["error"]
    assert index.revision == initial_revision


def test_landmark_endpoints_enroll_edit_and_delete_a_landmark(web_client, index):
    name = "a/b#? <i>é & ✓"
    for seed in (1, 2):
        response = web_client.send_owner_request(f"POST /api/teach?name={quote(name, '')}", render_jpeg(BRIDGE, seed))
        assert response.json["added"] == 1
    assert web_client.send_request("POST /api/recognize", render_jpeg(BRIDGE)).json["label"] == name
    path = f"/api/landmarks/{fetch_landmarks_by_label(web_client)[name]['id']}"

    def patch_landmark(**fields):
        return web_client.send_owner_request(f"PATCH {path}", json.dumps(fields))

    assert patch_landmark(label=CASTLE, text="rejected").status == 400
    assert patch_landmark(label="rejected", text="x" * 100_001).status == 400
    unchanged_landmark = web_client.send_request(f"GET {path}").json
    assert (unchanged_landmark["label"], unchanged_landmark["text"]) == (name, "")
    edited_landmark = patch_landmark(label=" Bridge ", text="Red\r\nsteel").json
    assert (edited_landmark["label"], edited_landmark["text"]) == ("Bridge", "Red\nsteel")
    first_key, second_key = edited_landmark["photos"]
    assert read_image(web_client.send_request(f"GET /api/photos/{first_key}").body).shape == (480, 640, 3)
    web_client.send_owner_request(f"DELETE /api/photos/{first_key}")
    assert web_client.send_request(f"GET {path}").json["photos"] == [second_key]
    assert web_client.send_owner_request(f"DELETE {path}").status == 204
    assert web_client.send_owner_request(f"POST /api/forget?name={quote(MILL)}").status == 204
    assert get_landmark_names(index) == {LIGHTHOUSE, CASTLE}


def test_teach_endpoint_restores_replaced_photos_when_enrollment_fails(web_client):
    initial_landmarks = fetch_landmarks_by_label(web_client)
    photo_key = initial_landmarks[MILL]["photos"][0]
    assert web_client.send_owner_request(f"POST /api/teach?name=a&replace={photo_key}", b"text").status == 400
    assert fetch_landmarks_by_label(web_client) == initial_landmarks


def test_undo_endpoint_with_an_id_reverts_only_that_change(web_client, index):
    change_id = web_client.send_owner_request(f"POST /api/forget?name={quote(MILL)}").headers["Landsight-Change"]
    index.forget(CASTLE)
    assert web_client.send_owner_request(f"POST /api/undo?id={change_id}").json["added"] == 3
    assert fetch_landmarks_by_label(web_client).keys() == {LIGHTHOUSE, MILL}


def test_importing_a_backup_restores_deleted_landmarks_and_fills_an_empty_index(web_client, camera, index, tmp_path):
    backup = web_client.send_owner_request("GET /api/backup").body
    index.forget(MILL)
    assert web_client.send_owner_request("POST /api/import", backup).json["left_out"] == 3
    assert web_client.send_owner_request("POST /api/import?restore=true", backup).json["added"] == 3
    assert not list(tmp_path.glob(".*"))
    with run_web_server(camera, Index(tmp_path / "new" / "index", create=True)) as other_client:
        assert other_client.send_request("GET /api/landmarks").json == []
        assert other_client.send_owner_request("GET /api/check").json["photos"] == 0
        assert "Nothing" in other_client.send_owner_request("GET /api/backup").json["error"]
        other_client.send_owner_request("POST /api/import", backup)
        assert fetch_landmarks_by_label(other_client).keys() == fetch_landmarks_by_label(web_client).keys()
        health_messages = [client.send_request("GET /api/health").json for client in (web_client, other_client)]
        assert len({message["index"]["digest"] for message in health_messages}) == 1


def test_event_stream_sends_the_current_state_and_then_each_change(web_client, camera):
    with web_client.open_connection() as connection:
        connection.request("GET", "/api/events")
        lines = (line.decode().strip() for line in connection.getresponse())
        states = (json.loads(next(lines).removeprefix("data: ")) for line in lines if line == "event: state")
        assert next(states)["label"] is None
        camera.show_scene(MILL)
        recognized_state = next(state for state in states if state["label"])
    assert recognized_state["label"] == MILL
    assert recognized_state["id"] == web_client.send_request("GET /api/state").json["id"]


def test_metrics_endpoint_exposes_only_the_documented_names_and_types(web_client):
    counters = ["frames_total", "frames_described_total", "describing_seconds_total", "label_changes_total"]
    gauges = ["info", "part_ok", "uptime_seconds", "named", "confidence", "event_listeners"]
    gauges += ["landmarks", "photos", "index_revision"]
    expected_types = dict.fromkeys(counters, "counter") | dict.fromkeys(gauges, "gauge")
    response = web_client.send_request("GET /metrics")
    text = response.body.decode()
    assert response.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    assert dict(re.findall(r"^# TYPE landsight_(\w+) (\w+)$", text, re.MULTILINE)) == expected_types
    assert set(re.findall(r"^\w+", text, re.MULTILINE)) == {f"landsight_{name}" for name in expected_types}


def test_health_and_metrics_report_an_unplugged_camera(web_client, camera):
    def fetch_metrics():
        lines = web_client.send_request("GET /metrics").body.decode().splitlines()
        return {name: float(value) for name, value in (line.split() for line in lines if line[0] != "#")}

    assert web_client.send_request("GET /api/health").status == 200
    assert fetch_metrics()['landsight_part_ok{part="camera"}'] == 1 and fetch_metrics()["landsight_photos"] == 9
    camera.unplug()
    wait_until(lambda: web_client.send_request("GET /api/health").status == 503)
    assert fetch_metrics()['landsight_part_ok{part="camera"}'] == 0
    assert web_client.send_owner_request("GET /api/camera").status == 503
    assert web_client.send_owner_request("POST /api/shutter").status == 503


def test_server_reports_a_damaged_index_and_recovers_when_it_is_restored(web_client, index):
    intact_content = index.path.read_bytes()
    index.path.write_bytes(intact_content[:5000])
    assert not web_client.send_request("GET /api/health").json["parts"]["index"]["ok"]
    assert web_client.send_request("GET /api/landmarks").status == 500
    index.path.write_bytes(intact_content)
    wait_until(lambda: web_client.send_request("GET /api/health").status == 200)


def test_run_starts_with_a_damaged_index_only_if_the_web_output_is_enabled(index):
    backup = index.path.read_bytes()
    index.path.write_bytes(backup[:5000])
    arguments = ["run", "--index", index.path, "--source", "simulated"]
    assert "damaged" in run_command(*arguments, expected_status=1).stderr
    with start_command(*arguments, "--web", port := find_free_port()) as process:
        next(line for line in process.stderr if "http://" in line)
        web_client = WebClient(port, TokenStore(WebSettings(), index.path))
        assert "damaged" in web_client.send_request("GET /api/health").json["parts"]["index"]["detail"]
        assert web_client.send_owner_request("POST /api/import", backup).json["added"] == 9
        wait_until(lambda: web_client.send_request("GET /api/state").json["label"])


def test_camera_and_explain_endpoints_return_the_current_frame_and_its_match(web_client, camera, index):
    camera.show_scene(MILL)
    web_client.wait_for_camera_label(MILL)
    assert index.recognize(web_client.send_owner_request("GET /api/camera.jpg").body).label == MILL
    explanation = web_client.send_owner_request("POST /api/explain?view=camera").json
    assert explanation["label"] == MILL and read_image(base64.b64decode(explanation["picture"].partition(",")[2])).size


def test_unknown_frame_stays_in_the_review_queue_until_it_is_enrolled(web_client, camera, index):
    (background_item,) = wait_until(lambda: web_client.send_owner_request("GET /api/recent").json)
    assert web_client.send_owner_request(f"POST /api/ignore?view={background_item['id']}").json["added"] == 1
    assert len(web_client.send_owner_request("GET /api/ignored").json) == 1
    camera.show_scene(BRIDGE)
    (bridge_item,) = wait_until(lambda: web_client.send_owner_request("GET /api/recent").json)
    camera.show_scene(None)
    web_client.send_owner_request(f"POST /api/teach?view={bridge_item['id']}&name=Bridge")
    assert index.recognize(render_jpeg(BRIDGE)).label == "Bridge"
    assert web_client.send_owner_request("GET /api/recent").json == []


def test_stalled_client_blocks_neither_other_clients_nor_shutdown(camera, index, caplog):
    with socket.socket() as stalled_socket:
        with run_web_server(camera, index) as web_client:
            stalled_socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            stalled_socket.connect(("127.0.0.1", web_client.port))
            token = web_client.token_store.read_owner_token()
            stalled_socket.sendall(f"GET /api/camera?token={token} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 200)
            camera.show_scene(MILL)
            web_client.wait_for_camera_label(MILL)
        wait_until(lambda: "web" not in [thread.name for thread in threading.enumerate()])
    assert not caplog.records


def test_start_raises_an_error_when_the_port_is_in_use(camera, index):
    with socket.create_server(("127.0.0.1", 0)) as occupying_socket:
        output = WebOutput(WebSettings(port=occupying_socket.getsockname()[1]))
        with pytest.raises(LandsightError, match="another port"):
            output.start(create_loop(index, camera.source))
