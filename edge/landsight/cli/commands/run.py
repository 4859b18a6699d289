from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_message
from landsight.cli.options import index_options, json_option, min_confidence_option, source_option
from landsight.cli.progress import show_progress


@click.command("run")
@source_option
@min_confidence_option
@click.option("--mqtt", "mqtt_url", metavar="URL", help="Publish each change to a broker: mqtt://host:port.")
@click.option(
    "--web", "web_port", type=click.IntRange(0, 65535), metavar="PORT", help="Serve the web page on this port."
)
@click.option(
    "--point-and-shoot/--continuous",
    default=None,
    help="Recognise only when Enter or the button is pressed, or continuously.  [default: continuous without a button]",
)
@click.option(
    "--steady/--no-steady",
    "debounce",
    default=None,
    help="Debounce the label. With --no-steady, every change is reported immediately.",
)
@index_options
@json_option
def command(
    source_spec: str | None,
    min_confidence: float | None,
    mqtt_url: str | None,
    web_port: int | None,
    point_and_shoot: bool | None,
    debounce: bool | None,
    index_path: Path | None,
    settings_path: Path | None,
    as_json: bool,
) -> None:
    """Watch a camera or a video, and print each label change.

    A camera is read until Ctrl-C. A video or a directory of images is read to its end, without dropping frames.

    \b
    Examples:
      landsight run
      landsight run --source walk.mp4 --json
      landsight run --web 8080 --mqtt mqtt://broker.local
    """
    from landsight.cli.logs import enable_logging
    from landsight.device import systemd
    from landsight.device.camera import create_source
    from landsight.device.trial import restrict_trial_settings
    from landsight.index.database import DamagedFileError
    from landsight.service import has_enrollment_interface, run_device

    enable_logging()
    overrides = {
        "source": source_spec,
        "min_confidence": min_confidence,
        "point_and_shoot": point_and_shoot,
        "steady": debounce,
        "mqtt": {"url": mqtt_url},
        "web": {"port": web_port},
    }
    config = CommandConfig(settings_path, index_path, overrides)
    source, transform = create_source(config.settings)
    if point_and_shoot and not source.is_live:
        raise click.UsageError("--point-and-shoot needs a camera, not a recording. Leave it out, or change --source.")
    values_by_flag = {"source": source_spec, "mqtt": mqtt_url, "web": web_port}
    explicit_flags = [flag for flag, value in values_by_flag.items() if value is not None]
    settings = restrict_trial_settings(config.settings, source, explicit_flags)
    index = config.open_index(
        create=source.is_live and has_enrollment_interface(settings),
        progress=systemd.Watchdog().track_progress if systemd.is_service() else show_progress,
        allow_damaged=True,
    )
    with suppress(DamagedFileError):  # The loop reports it.
        if not index.landmarks():
            print_message(f"Nothing has been taught into {index.path} yet, so everything is unknown.")
    run_device(index, source, transform, settings, as_json)
