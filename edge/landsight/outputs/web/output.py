"""The adapter that runs the web server."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from landsight.device.protocols import Adapter, Device, State, Status
from landsight.errors import import_extra
from landsight.outputs.web.links import build_base_url, build_kiosk_link, build_owner_link, render_qr_code
from landsight.outputs.web.tokens import TokenStore
from landsight.settings.web import WebSettings

if TYPE_CHECKING:
    from landsight.outputs.web.server import WebServer


class WebOutput(Adapter):
    name = "web"

    def __init__(self, settings: WebSettings, min_confidence: float | None = None) -> None:
        self._settings, self._min_confidence = settings, min_confidence
        self._server_class: type[WebServer] = import_extra("landsight.outputs.web.server", "web").WebServer
        self._server: WebServer | None = None

    @property
    def port(self) -> int:
        assert self._server
        return self._server.port

    def start(self, device: Device) -> None:
        token_store = TokenStore(self._settings, device.index.path)
        token_store.read_owner_token()  # An unusable token file fails at startup, not at the first request.
        self._server = self._server_class(device, self._settings, token_store, self._min_confidence)
        self._server.start()
        print(self._format_startup_message(token_store, device.index.path), file=sys.stderr, flush=True)

    def handle_state(self, state: State) -> None:
        assert self._server
        self._server.publish_state(state)

    def get_status(self) -> Status:
        if self._server and not self._server.is_running():
            return Status(False, "The web server has stopped. Restart Landsight.")
        return Status(True, "Only on this device." if self._settings.host.is_loopback else "Open to the network.")

    def close(self) -> None:
        if self._server:
            self._server.stop()

    def _format_startup_message(self, token_store: TokenStore, index_path: Path) -> str:
        host, port = self._settings.host, self.port
        if not sys.stderr.isatty():  # stderr may be a log, which must not contain a token.
            command = shlex.join(["landsight", "link", "--web", str(port), "--index", str(index_path.absolute())])
            return f"The web page is at {build_base_url(host, port)}/kiosk and this prints the owner's link: {command}"
        owner_link = build_owner_link(host, port, token_store)
        qr_code = "" if host.is_loopback else f"\n{render_qr_code(owner_link)}"
        return f"Kiosk view:   {build_kiosk_link(host, port, token_store)}\nOwner's view: {owner_link}{qr_code}"
