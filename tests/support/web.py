"""The web output on the real device loop, and an HTTP client for it."""

import http.client
import json
from contextlib import closing, contextmanager
from dataclasses import dataclass

from landsight.frames.pictures import encode_jpeg
from landsight.outputs.web.output import WebOutput
from landsight.outputs.web.tokens import TokenStore
from landsight.settings.web import WebSettings
from landsight.sources.scenes.rendering import render_image
from support.device import run_loop
from support.waiting import TIMEOUT_SECONDS, wait_until

REMOTE_CLIENT_HEADERS = {"X-Forwarded-For": "192.0.2.7"}
"""The server treats a loopback request with this header as proxied for a client on the network."""


@dataclass
class HttpResponse:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class WebClient:
    """A `request_line` is a method and a path, such as `GET /api/state`."""

    def __init__(self, port, token_store=None):
        self.port, self.token_store = port, token_store
        self.url = f"http://127.0.0.1:{port}"

    def open_connection(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS))

    def send_request(self, request_line, body=None, token=None, headers=None):
        with self.open_connection() as connection:
            authorization = {"Authorization": f"Bearer {token}"} if token else {}
            connection.request(*request_line.split(), body, authorization | (headers or {}))
            response = connection.getresponse()
            return HttpResponse(response.status, response.headers, response.read())

    def send_owner_request(self, request_line, body=None, headers=None):
        return self.send_request(request_line, body, self.token_store.read_owner_token(), headers)

    def wait_for_camera_label(self, label):
        wait_until(lambda: self.send_owner_request("GET /api/camera").json["label"] == label)


@contextmanager
def run_web_server(camera, index, min_confidence=None, **web_settings):
    settings = WebSettings(**{"port": 0} | web_settings)
    output = WebOutput(settings, min_confidence)
    with run_loop(index, camera.source, [output], min_confidence=min_confidence):
        yield WebClient(output.port, TokenStore(settings, index.path))


def render_jpeg(scene_name, seed=1):
    return encode_jpeg(render_image(scene_name, seed))


def get_landmark_names(index):
    return {landmark.name for landmark in index.landmarks()}
