from __future__ import annotations

import sys
from pathlib import Path

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_message, print_result
from landsight.cli.options import index_options
from landsight.errors import LandsightError


@click.command("link")
@click.option("--kiosk", "is_kiosk", is_flag=True, help="Print the link to the read-only kiosk view.")
@click.option("--new", "rotate_token", is_flag=True, help="Generate a new token, which invalidates all earlier links.")
@click.option(
    "--web", "web_port", type=click.IntRange(1, 65535), metavar="PORT", help="The port that was given to `run --web`."
)
@index_options
def command(
    is_kiosk: bool, rotate_token: bool, web_port: int | None, index_path: Path | None, settings_path: Path | None
) -> None:
    """Print the link to the owner's web page, and its QR code.

    \b
    Example:
      landsight link --web 8080
    """
    from landsight.outputs.web.links import build_kiosk_link, build_owner_link, render_qr_code
    from landsight.outputs.web.tokens import TokenStore

    config = CommandConfig(settings_path, index_path, {"web": {"port": web_port}})
    web_settings = config.settings.web
    if not web_settings.port:
        raise LandsightError("No port is set for the web page. Give it with --web PORT, or set port under [web].")
    token_store = TokenStore(web_settings, config.get_index_path())
    if rotate_token:
        token_store.rotate_owner_token()
    build_link = build_kiosk_link if is_kiosk else build_owner_link
    link = build_link(web_settings.host, web_settings.port, token_store)
    print_result(link)
    if web_settings.host.is_loopback:
        print_message('It works on this device only. For a phone and a QR code, set host = "0.0.0.0" under [web].')
    else:
        # click.echo would strip the QR code's ANSI colours when the installer pipes the output.
        print(render_qr_code(link), file=sys.stderr)
