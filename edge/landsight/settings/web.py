"""The [web] section of the settings file."""

from __future__ import annotations

from ipaddress import IPv4Address
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, IPvAnyAddress


class WebSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    port: int | None = Field(None, ge=0, le=65535)
    """None disables the web server. 0 selects any free port."""
    host: IPvAnyAddress = IPv4Address("127.0.0.1")
    """The address to listen on. "0.0.0.0" exposes the server to the network."""
    names: tuple[str, ...] = ()
    """Accepted values of the Host header, besides IP addresses, `localhost` and this machine's host name."""
    token_file: Path | None = None
    """None stores the token next to the index."""
    title: str = Field("", max_length=200)
    """The heading of the kiosk page, such as the museum's name."""
    invitation: str = Field("Point the camera at something you would like to know about", max_length=500)
    """The text of the kiosk page while the label is unknown."""
    max_photo_mb: int = Field(100, ge=1, le=512)
    max_index_mb: int = Field(2048, ge=1)
    requests_per_second: int = Field(200, ge=1)
    """The rate limit per client. Bursts of five times this number are allowed."""
