"""Starts Home Assistant's core with the MQTT integration, and prints its state changes and warnings as JSON lines.

Usage, with Home Assistant's interpreter: home_assistant_probe.py CONFIG_DIRECTORY BROKER_PORT
Each line on stdin presses the shutter button.
"""

import asyncio
import json
import logging
import sys

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.setup import async_setup_component


def print_record(**values):
    print(json.dumps(values), flush=True)


class WarningPrinter(logging.Handler):
    def emit(self, record):
        print_record(warning=self.format(record))


async def main(config_directory, broker_port):
    for logger_name in ("components", "helpers.template", "helpers.entity_platform"):
        logging.getLogger(f"homeassistant.{logger_name}").addHandler(WarningPrinter(logging.WARNING))
    hass = core.HomeAssistant(config_directory)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    # The integration depends on the HTTP server, which this probe replaces with a stub.
    hass.config.components.update({"http", "file_upload"})
    hass.http = type("StubServer", (), {"register_view": lambda self, view: None})()
    await async_setup_component(hass, "homeassistant", {})

    @core.callback
    def handle_state_change(event):
        state = event.data["new_state"]
        print_record(
            entity=event.data["entity_id"], state=state and state.state, label=state and state.attributes.get("label")
        )

    hass.bus.async_listen("state_changed", handle_state_change)
    await hass.async_start()
    menu = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
    form = await hass.config_entries.flow.async_configure(menu["flow_id"], {"next_step_id": "broker"})
    other_settings = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
    broker_settings = {"broker": "127.0.0.1", "port": int(broker_port), "other_settings": other_settings}
    result = await hass.config_entries.flow.async_configure(form["flow_id"], broker_settings)
    assert result["type"] == "create_entry", result
    while await asyncio.to_thread(sys.stdin.readline):
        await hass.services.async_call("button", "press", {"entity_id": "button.landsight_pi_shutter"})


asyncio.run(main(*sys.argv[1:]))
