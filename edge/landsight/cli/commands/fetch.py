from __future__ import annotations

from pathlib import Path

import click

from landsight.cli.console import print_result
from landsight.cli.options import EXISTING_DIRECTORY
from landsight.recognition.profile_specs import BUILT_IN_PROFILES, DEFAULT_PROFILE_NAME


@click.command("fetch")
@click.option(
    "--profile",
    "profile_names",
    multiple=True,
    default=[DEFAULT_PROFILE_NAME],
    show_default=True,
    type=click.Choice(list(BUILT_IN_PROFILES)),
    help="The profile whose model to fetch. Repeatable.",
)
@click.option(
    "--from",
    "source_directory",
    type=EXISTING_DIRECTORY,
    metavar="DIRECTORY",
    help="Copy from another machine's models directory instead of downloading.",
)
def command(profile_names: tuple[str, ...], source_directory: Path | None) -> None:
    """Download a profile's model for offline use.

    `teach` also downloads a missing model. $LANDSIGHT_MODELS overrides the models directory.

    \b
    Example:
      landsight fetch --profile standard --profile fast
    """
    from landsight.features.networks import weights

    for profile_name in profile_names:
        if network_spec := BUILT_IN_PROFILES[profile_name].load_network_spec():
            print_result(f"{profile_name}: {weights.ensure_available(network_spec, source_directory)}")
        else:
            print_result(f"{profile_name}: needs no model")
