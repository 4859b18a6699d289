import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from landsight.recognition.profile_specs import BUILT_IN_PROFILES

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the deployment scripts are for Linux")


def validate_profile(source_directory, profile_name):
    script = 'set -euo pipefail; . "$1/deploy/common.sh"; validate_profile "$2"'
    return subprocess.run(
        ["bash", "-c", script, "test", source_directory, profile_name], capture_output=True, text=True
    )


def test_validate_profile_accepts_exactly_the_built_in_profiles():
    assert [name for name in BUILT_IN_PROFILES if validate_profile(ROOT, name).returncode != 0] == []
    result = validate_profile(ROOT, "quick")
    assert result.returncode == 2
    assert f"--profile takes one of {', '.join(sorted(BUILT_IN_PROFILES))}." in result.stderr


def test_validate_profile_in_bundle_reads_names_from_file(tmp_path):
    bundle_directory = tmp_path / "a bundle"
    shutil.copytree(ROOT / "deploy", bundle_directory / "deploy")
    (bundle_directory / "profile-names").write_text("first\nsecond\n")
    assert validate_profile(bundle_directory, "second").returncode == 0
    assert validate_profile(bundle_directory, "third").returncode == 2
