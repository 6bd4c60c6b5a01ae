"""The outside programs that .ci/install-judges installs."""

import os
import subprocess
from pathlib import Path

import pytest

JUDGES = Path(__file__).parents[2] / ".tools" / "judges"


def require(program):
    """The program's path. Without it the test is skipped, or fails if .ci/run says so."""
    path = JUDGES / "bin" / program
    if not path.exists():
        problem = f"{program} is not installed. Get it with .ci/install-judges."
        (pytest.fail if os.environ.get("ADFERRY_REQUIRE_JUDGES") else pytest.skip)(problem)
    return path


def run(program, *words, folder, minutes=10, **variables):
    """Runs a judge with a home and an environment of its own, so it finds nobody's credentials or settings."""
    home = folder / ".home"
    home.mkdir(exist_ok=True)
    path = os.pathsep.join(map(str, [home / "bin", JUDGES / "bin", os.environ["PATH"]]))
    return subprocess.run(
        [require(program), *words],
        cwd=folder,
        env={"HOME": str(home), "PATH": path, "USER": "judge", "NO_GCE_CHECK": "true", **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=60 * minutes,
    )
