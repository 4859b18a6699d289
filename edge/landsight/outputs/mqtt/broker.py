"""The broker's address, TLS context and credentials, resolved from the settings and the environment."""

from __future__ import annotations

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

from landsight.errors import LandsightError
from landsight.settings.mqtt import DEFAULT_PORTS, MqttSettings

_SYSTEMD_CREDENTIAL_NAME = "mqtt-password"


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls_context: ssl.SSLContext | None
    username: str | None
    password: bytes | None = field(repr=False)

    @classmethod
    def from_settings(cls, settings: MqttSettings) -> Self:
        url = urlsplit(settings.url or "")
        if not url.hostname:
            raise LandsightError("No broker is set. Give its URL, such as mqtt://localhost:1883.")
        username = unquote(url.username or "") or settings.username
        password = _read_password(settings.password_file)
        if password and not username:
            raise LandsightError("The broker's password is set, but no user. Write mqtt://USER@host, or set username.")
        tls_context = _create_tls_context(settings.ca_file) if url.scheme == "mqtts" else None
        return cls(url.hostname, url.port or DEFAULT_PORTS[url.scheme], tls_context, username, password or None)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def _read_password(password_path: Path | None) -> bytes:
    """In order of precedence: `password_path`, the systemd credential, $LANDSIGHT_MQTT_PASSWORD."""
    password_path = password_path or _find_systemd_credential()
    if not password_path:
        return os.fsencode(os.environ.get("LANDSIGHT_MQTT_PASSWORD", ""))
    # Neither message includes `password_path`, because a user may have set it to the password itself.
    try:
        return password_path.expanduser().read_text("utf-8-sig").strip("\n").encode()
    except UnicodeDecodeError:
        raise LandsightError("The broker's password file is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except (OSError, ValueError) as error:
        raise LandsightError(
            f"Cannot read the broker's password file: {getattr(error, 'strerror', 'Invalid path')}. "
            "Set password_file to the path of a readable file that contains the password, not to the password."
        ) from None


def _find_systemd_credential() -> Path | None:
    directory = os.environ.get("CREDENTIALS_DIRECTORY")
    if directory and (path := Path(directory, _SYSTEMD_CREDENTIAL_NAME)).exists():
        return path
    return None


def _create_tls_context(ca_path: Path | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_path and ca_path.expanduser())
    except OSError as error:
        raise LandsightError(f"Cannot read a certificate from {ca_path}. Set ca_file to a PEM file.") from error
    # Since Python 3.13 the default flags reject a CA certificate without a key usage extension,
    # which is what the usual mosquitto instructions generate.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
