from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_json, print_message, print_result
from landsight.cli.options import json_option, settings_option
from landsight.outputs.mqtt.topics import format_label_payload
from landsight.text import format_count

if TYPE_CHECKING:
    from landsight.outputs.mqtt.fleet_monitor import DeviceStatus

_MAX_LABEL_LENGTH = 40


@click.command("watch")
@click.argument("url", required=False)
@click.option("--once", is_flag=True, help="List the devices and exit.")
@settings_option
@json_option
def command(url: str | None, once: bool, settings_path: Path | None, as_json: bool) -> None:
    """Show the label, health and index of each device on a broker.

    It then prints a line for each change, until Ctrl-C. URL defaults to the broker in the settings.

    \b
    Example:
      landsight watch mqtt://broker.local
    """
    from landsight.outputs.mqtt.fleet_monitor import FleetMonitor

    mqtt_settings = CommandConfig(settings_path, overrides={"mqtt": {"url": url}}).settings.mqtt
    with FleetMonitor(mqtt_settings) as monitor, suppress(KeyboardInterrupt):
        devices = monitor.list_devices()
        name_width = max([len("Device"), *(len(device.name) for device in devices)])
        if devices and not as_json:
            _print_row(name_width, "Device", "Health", "Index", "Since", "Label")
        for device in devices:
            _print_device(device, name_width, as_json)
        print_message(f"{format_count(len(devices), 'device')}, {sum(device.is_online for device in devices)} online")
        if once:
            return
        for change in monitor.follow_changes():
            if isinstance(change, str):
                print_message(change)
            else:
                _print_device(change, name_width, as_json)


def _print_device(device: DeviceStatus, name_width: int, as_json: bool) -> None:
    if as_json:
        print_json(device.to_json())
        return
    health = "offline" if not device.is_online else "fault" if device.problems else "ok"
    index = f"{device.index_digest} r{device.index_revision}" if device.index_digest else "-"
    timestamp = (device.time or "-")[:19].replace("T", " ")
    label = format_label_payload(device.label) if device.time else "-"
    if len(label) > _MAX_LABEL_LENGTH:
        label = f"{label[: _MAX_LABEL_LENGTH - 1]}…"
    if device.confidence is not None:
        label += f" ({device.confidence:.0%})"
    problems = "".join(f"  [{problem}]" for problem in device.problems if device.is_online)
    _print_row(name_width, device.name, health, index, timestamp, label + problems)


def _print_row(name_width: int, name: str, health: str, index: str, timestamp: str, label: str) -> None:
    print_result(f"{name:<{name_width}}  {health:<7}  {index:<14}  {timestamp:<19}  {label}")
