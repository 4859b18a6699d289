"""The MQTT discovery message that registers a device and its entities with Home Assistant."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any

from landsight.outputs.mqtt.topics import NO_MATCH, SEEN_EVENT_TYPE, DeviceTopics
from landsight.settings.mqtt import MqttSettings

# Home Assistant interprets the last three as missing data, and rejects a state of over 255 characters.
_RESERVED_STATES = [NO_MATCH, "None", "unknown", "unavailable"]
_LABEL_TEMPLATE = (
    "{% set label = value_json.label %}"
    f"{{% if label is none %}}{NO_MATCH}"
    f'{{% elif label in {_RESERVED_STATES} %}}"{{{{ label }}}}"'
    "{% else %}{{ label | truncate(255, true, '…', 0) }}{% endif %}"
)


def build_discovery_topic(settings: MqttSettings, device_name: str) -> str:
    return f"{settings.discovery_prefix}/device/{_build_device_id(device_name)}/config"


def build_discovery_message(settings: MqttSettings, device_name: str) -> dict[str, Any]:
    topics = DeviceTopics(settings.prefix, device_name)
    device_id = _build_device_id(device_name)
    software_version = version("landsight")

    def build_entity(key: str, platform: str, *, is_enabled: bool = True, **options: object) -> dict[str, object]:
        if not is_enabled:
            # An entry with only a platform removes the entity, which an earlier run may have enabled.
            return {key: {"platform": platform}}
        return {key: {"platform": platform, "unique_id": f"{device_id}_{key}", **options}}

    return {
        "device": {
            "identifiers": [device_id],
            "name": f"Landsight {device_name}",
            "model": "Landsight",
            "sw_version": software_version,
        },
        "origin": {"name": "Landsight", "sw_version": software_version},
        "availability_topic": topics.availability,
        "components": {
            **build_entity(
                "label",
                "sensor",
                name="Label",
                icon="mdi:bank",
                state_topic=topics.state,
                value_template=_LABEL_TEMPLATE,
                json_attributes_topic=topics.state,
            ),
            **build_entity(
                "confidence",
                "sensor",
                name="Confidence",
                icon="mdi:gauge",
                unit_of_measurement="%",
                state_topic=topics.state,
                value_template="{{ (100 * (value_json.confidence or 0)) | round | int }}",
            ),
            **build_entity(
                "seen", "event", name="Landmark seen", state_topic=topics.seen, event_types=[SEEN_EVENT_TYPE]
            ),
            **build_entity(
                "problem",
                "binary_sensor",
                device_class="problem",
                entity_category="diagnostic",
                state_topic=topics.health,
                value_template="{{ 'OFF' if value_json.ok else 'ON' }}",
                json_attributes_topic=topics.health,
            ),
            **build_entity(
                "shutter",
                "button",
                is_enabled="shutter" in settings.commands,
                name="Shutter",
                icon="mdi:camera-iris",
                command_topic=topics.build_command_topic("shutter"),
            ),
            **build_entity("picture", "image", is_enabled=settings.pictures, name="Picture", image_topic=topics.image),
        },
    }


def _build_device_id(device_name: str) -> str:
    return f"landsight_{device_name}"
