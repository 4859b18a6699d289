"""The [mqtt] section of the settings file."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}
MqttCommand = Literal["shutter", "teach", "forget"]
_TOPIC_PATTERN = r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$"


class MqttSettings(BaseModel):
    # A rejected URL may contain a password, so errors do not repeat their input.
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    url: str | None = None
    """mqtt://[user@]host[:port], or mqtts:// for TLS. None disables MQTT."""
    username: str | None = None
    password_file: Path | None = Field(None, repr=False)
    """None selects the systemd credential `mqtt-password`, or $LANDSIGHT_MQTT_PASSWORD."""
    ca_file: Path | None = None
    """The CA certificate that signed the broker's. None selects the system's trust store."""
    prefix: str = Field("landsight", pattern=_TOPIC_PATTERN, max_length=200)
    home_assistant: bool = True
    discovery_prefix: str = Field("homeassistant", pattern=_TOPIC_PATTERN, max_length=200)
    commands: tuple[MqttCommand, ...] = ()
    """The commands to accept from any client that can publish to the broker. `true` enables all."""
    pictures: bool = False
    """Publish the camera's image with each recognised landmark."""

    @field_validator("commands", mode="before")
    @classmethod
    def _expand_boolean_commands(cls, commands: object) -> object:
        return get_args(MqttCommand) if commands is True else () if commands is False else commands

    @field_validator("url")
    @classmethod
    def _validate_broker_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if ":" in url.split("://", 1)[-1].rpartition("@")[0]:
            raise ValueError(
                "a password in the broker's address would show in the process list. "
                "Put it in $LANDSIGHT_MQTT_PASSWORD, or in a file named by password_file"
            )
        try:
            parsed_url = urlsplit(url)
            host = (parsed_url.hostname or "").encode("idna")
            if parsed_url.scheme in DEFAULT_PORTS and host and parsed_url.port != 0 and not parsed_url.path.strip("/"):
                return url
        except ValueError:
            pass
        raise ValueError("write the broker's address as mqtt://host:port, or mqtts://host:port for TLS")

    @model_validator(mode="after")
    def _validate_ca_file_scheme(self) -> Self:
        if self.ca_file and self.url and urlsplit(self.url).scheme != "mqtts":
            raise ValueError("ca_file is set, but the address does not ask for TLS. Begin it with mqtts://")
        return self
