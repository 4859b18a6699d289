"""The command-line arguments that the per-profile scripts share."""

from __future__ import annotations

import argparse
from pathlib import Path

from landsight.recognition.profile_specs import BUILT_IN_PROFILES


def create_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("--profiles", nargs="+", choices=list(BUILT_IN_PROFILES), default=list(BUILT_IN_PROFILES))
    return parser
