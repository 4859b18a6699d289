import re
import stat
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from landsight.outputs.web import access_control, app
from landsight.outputs.web.access_control import RateLimiter
from landsight.settings.web import WebSettings
from support.commands import run_command
from support.indexes import MILL
from support.web import REMOTE_CLIENT_HEADERS, run_web_server

ROUTES = re.findall(r'"((?:GET|POST|PATCH|DELETE) /(?:api|metrics)\S*)":', Path(app.__file__).read_text())
OWNER_ONLY_PATHS = ("/camera", "/recent", "/backup", "/ignored", "/check", "/owner", "/changes")


def test_default_host_is_loopback():
    assert WebSettings().host.is_loopback


def test_owner_routes_reject_loopback_clients_and_the_viewer_token(web_client):
    owner_routes = [
        route for route in ROUTES if not route.startswith("GET") or any(path in route for path in OWNER_ONLY_PATHS)
    ]
    owner_routes.remove("POST /api/recognize")
    assert len(owner_routes) > 15
    for route in owner_routes:
        assert web_client.send_request(route).status == 401, route
        assert web_client.send_request(route, token=web_client.token_store.derive_viewer_token()).status == 403, route


def test_every_api_route_requires_a_token_from_remote_clients(web_client):
    for route in ROUTES:
        for token in (None, "x" * 24, "é"):
            assert web_client.send_request(route, token=token, headers=REMOTE_CLIENT_HEADERS).status == 401, route
    for token in (web_client.token_store.derive_viewer_token(), web_client.token_store.read_owner_token()):
        assert web_client.send_request("GET /api/state", token=token, headers=REMOTE_CLIENT_HEADERS).status == 200
    assert web_client.send_request(f"GET /api/state?token={token}", headers=REMOTE_CLIENT_HEADERS).status == 200
    assert web_client.send_request(f"POST /api/shutter?token={token}").status == 401


@pytest.mark.parametrize(
    ("headers", "expected_status"),
    [
        ({"Host": "other.example"}, 421),
        ({"Host": "127.0.0.1.other.example:80"}, 421),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:80"}, 200),
        ({"Host": "Kiosk.example"}, 200),
    ],
)
def test_host_and_origin_are_checked_even_with_the_owner_token(camera, index, headers, expected_status):
    with run_web_server(camera, index, names=["kiosk.example"]) as web_client:
        assert web_client.send_owner_request("GET /api/landmarks", headers=headers).status == expected_status


@pytest.mark.parametrize("path", ["/api/recognize", "/api/teach?name=a", "/api/import", "/api/landmarks/x"])
def test_upload_with_excessive_content_length_is_rejected_before_its_body_is_sent(web_client, path):
    method = "PATCH" if "landmarks" in path else "POST"
    response = web_client.send_owner_request(f"{method} {path}", headers={"Content-Length": str(2**40)})
    assert response.status == 413 and "MB" in response.json["error"]


def test_chunked_upload_is_rejected_when_it_exceeds_the_limit(camera, index):
    with run_web_server(camera, index, max_photo_mb=1) as web_client:
        assert web_client.send_request("POST /api/recognize", iter([bytes(2**20), b"x"])).status == 413


def test_rate_limit_applies_only_to_the_client_that_exceeds_it(camera, index):
    with run_web_server(camera, index, requests_per_second=1) as web_client:
        assert 429 in (web_client.send_request("GET /api/state").status for _ in range(200))
        assert web_client.send_owner_request("GET /api/state", headers=REMOTE_CLIENT_HEADERS).status == 200


def test_rate_limiter_refills_over_time_up_to_the_burst_size(monkeypatch):
    rate_limiter = RateLimiter(requests_per_second=4)
    for now, expected_count in [(0, 20), (1, 4), (100, 20)]:
        monkeypatch.setattr(access_control, "monotonic", lambda now=now: now)
        assert sum(rate_limiter.allow_request("client") for _ in range(100)) == expected_count


def test_link_prints_the_running_servers_token_and_new_rotates_it(web_client, index):
    def run_link_command(*options):
        link = run_command("link", "--index", index.path, "--web", web_client.port, *options).stdout.strip()
        assert link.startswith(f"{web_client.url}/#token=")
        return link.partition("=")[2]

    old_token = run_link_command()
    assert web_client.send_request("GET /api/owner", token=old_token).status == 200
    new_token = run_link_command("--new")
    assert web_client.send_request("GET /api/owner", token=old_token).status == 401
    assert web_client.send_request("GET /api/owner", token=new_token).status == 200
    assert stat.S_IMODE(web_client.token_store.path.stat().st_mode) == 0o600


def test_link_prints_a_qr_code_that_decodes_to_the_link(index, tmp_path):
    (settings_path := tmp_path / "settings.toml").write_text('[web]\nport = 8080\nhost = "0.0.0.0"')
    result = run_command("link", "--kiosk", "--index", index.path, "--settings", settings_path)
    rows = re.findall(r"[ █▀▄]{20,}", result.stderr)
    is_light = np.array([[character in blocks for character in row] for row in rows for blocks in ("█▀", "█▄")])
    image = np.kron(np.pad(is_light, 4, constant_values=True), np.full((6, 6), 255)).astype(np.uint8)
    assert cv2.QRCodeDetectorAruco().detectAndDecode(image)[0] == result.stdout.strip()
    assert "/kiosk#token=" in result.stdout and "0.0.0.0" not in result.stdout


def test_empty_token_file_grants_no_access(web_client):
    web_client.token_store.path.write_text("\n")
    assert web_client.send_request("GET /api/owner", headers={"Authorization": "Bearer "}).status == 401
    assert "link --new" in web_client.send_request("GET /api/owner", token="x" * 24).json["error"]


@pytest.mark.parametrize("is_terminal", [False, True])
def test_startup_message_contains_the_token_only_on_a_terminal(camera, index, monkeypatch, capsys, is_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    with run_web_server(camera, index) as web_client:
        output = capsys.readouterr().err
    assert (web_client.token_store.read_owner_token() in output) == is_terminal
    assert ("landsight link" in output) != is_terminal


def test_token_rotation_closes_an_open_event_stream_before_the_next_label(web_client, camera):
    token = web_client.token_store.derive_viewer_token()
    with web_client.open_connection() as connection:
        connection.request("GET", f"/api/events?token={token}", headers=REMOTE_CLIENT_HEADERS)
        response = connection.getresponse()
        response.readline()
        web_client.token_store.rotate_owner_token()
        camera.show_scene(MILL)
        assert MILL.encode() not in response.read()


def test_token_rotation_rejects_an_upload_in_progress(web_client, index):
    def generate_body():
        yield b'{"text": '
        assert web_client.send_owner_request("GET /api/owner").status == 200
        web_client.token_store.rotate_owner_token()
        yield b'"Revoked."}'

    response = web_client.send_owner_request(f"PATCH /api/landmarks/{index.landmarks()[0].id}", generate_body())
    assert response.status == 401
    assert index.landmarks()[0].text != "Revoked."
