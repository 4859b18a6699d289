from __future__ import annotations

from pathlib import Path

import click

from landsight.cli.console import print_message
from landsight.cli.options import json_option
from landsight.cli.progress import show_progress
from landsight.recognition.profile_specs import format_profile_choices

_IMAGE_COUNT_PER_LANDMARK = 3


@click.command("demo")
@click.option("--profile", "profile_name", metavar="PROFILE", help=f"{format_profile_choices()}.")
@click.option(
    "--web",
    "web_port",
    type=click.IntRange(0, 65535),
    is_flag=False,
    flag_value=8080,
    metavar="[PORT]",
    help="Serve the web page, by default on port 8080, and run until Ctrl-C.",
)
@json_option
def command(profile_name: str | None, web_port: int | None, as_json: bool) -> None:
    """Run a demonstration that needs no camera and no photos.

    It teaches synthetic landmarks into a temporary index, and recognises them through a simulated camera.

    \b
    Examples:
      landsight demo
      landsight demo --web
    """
    import tempfile

    from landsight import Index
    from landsight.cli.logs import enable_logging
    from landsight.service import run_device
    from landsight.settings.loader import load_settings
    from landsight.sources import simulated
    from landsight.sources.scenes.rendering import LANDMARK_TEXTS, render_image
    from landsight.sources.source import ImageTransform

    enable_logging()
    settings = load_settings(None, {"name": "demo", "web": {"port": web_port}})
    with tempfile.TemporaryDirectory(prefix="landsight-demo-") as directory:
        index = Index(Path(directory, "demo.landsight"), create=True, profile=profile_name, progress=show_progress)
        print_message(
            "This is a demo: the landmarks are drawings and the camera is simulated. The recognition is real."
        )
        print_message(
            f"Teaching {len(LANDMARK_TEXTS)} landmarks from {_IMAGE_COUNT_PER_LANDMARK} images each "
            f"({index.profile.name} profile)."
        )
        for name, text in LANDMARK_TEXTS.items():
            index.teach(name, [render_image(name, seed) for seed in range(_IMAGE_COUNT_PER_LANDMARK)])
            index.set_text(name, text)
        print_message("The camera now sees each from a new angle, with open country between them.")
        if web_port is None:
            source = simulated.create_single_pass_source()
        else:
            source = simulated.create_live_source(settings.fps)
        health = run_device(index, source, ImageTransform(), settings, as_json).get_health()
    frame_ms = 1000 * health.recognition_seconds / max(health.recognized_frame_count, 1)
    print_message(
        f"Of {health.frame_count} frames, {health.recognized_frame_count} showed something new, "
        f"and took {frame_ms:.0f} ms each."
    )
    if web_port is None:
        print_message("Next: `landsight demo --web` shows the web page; `landsight teach DIRECTORY` adds your photos.")
