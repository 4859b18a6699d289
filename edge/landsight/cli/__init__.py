"""The `landsight` command. Each module in `commands` is one subcommand."""

from __future__ import annotations

import importlib
import os
import pkgutil
import sys
from typing import Any

import click

from landsight.cli import commands
from landsight.errors import LandsightError
from landsight.text import escape_control_characters


class _LazyCommandGroup(click.Group):
    """Imports subcommands on demand, and reports a `LandsightError` or `OSError` in one line, without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_find_command_modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module_name = _find_command_modules().get(cmd_name)
        return importlib.import_module(module_name).command if module_name else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except LandsightError as error:
            raise click.ClickException(escape_control_characters(str(error))) from error
        except BrokenPipeError:
            raise  # click exits silently when stdout is closed.
        except OSError as error:
            prefix = f"{error.filename}: " if error.filename else ""
            message = f"{prefix}{error.strerror or error}. Check the path, its permissions and the free space."
            raise click.ClickException(escape_control_characters(message)) from error


def _find_command_modules() -> dict[str, str]:
    """Module names by command name. A module that is named after a keyword ends in an underscore: `import_`."""
    return {
        module.name.rstrip("_"): f"{commands.__name__}.{module.name}"
        for module in pkgutil.iter_modules(commands.__path__)
    }


@click.group(cls=_LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="landsight")
@click.pass_context
def landsight(context: click.Context) -> None:
    """Recognise landmarks offline, from a few photos of each. Anything else is reported as "unknown".

    \b
    Example:
      landsight teach photos/
      landsight run
    """
    from landsight import paths

    context.call_on_close(paths.grant_service_group_access)


def main() -> None:
    # The matrices are small, so BLAS threads would only busy-wait and compete with ONNX Runtime's threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    landsight(prog_name="landsight")
