# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What the benchmarks share: where the build is, and running commands."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("WAVETUNE_BUILD_DIR", HERE.parent.parent / "build"))

Row = dict[str, Any]


def attempt(
    *command: str | Path, stdin: str = "", env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, input=stdin, env=env, capture_output=True, text=True
        )
    except OSError as error:
        sys.exit(f"error: cannot run {command[0]}: {error.strerror}")


def run(
    *command: str | Path, stdin: str = "", env: dict[str, str] | None = None
) -> str:
    """Returns the standard output of a command that must succeed."""
    done = attempt(*command, stdin=stdin, env=env)
    if done.returncode != 0:
        sys.exit(f"{done.stderr}error: {command[0]} ended with code {done.returncode}")
    return done.stdout


def rows_of(*command: str | Path, stdin: str = "") -> list[Row]:
    """Runs a wavetune command. A row that failed has a `reason`."""
    done = attempt(*command, "--json", stdin=stdin)
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"{done.stderr}error: {command[0]} ended with code {done.returncode}")
    rows: list[Row] = json.loads(done.stdout)
    return rows
