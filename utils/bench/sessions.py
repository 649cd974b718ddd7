# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs a command in a session of its own, so that its children can be found."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path


def start(*command: str | Path, log: Path) -> subprocess.Popen[bytes]:
    with log.open("wb") as file:
        return subprocess.Popen(
            command, stdout=file, stderr=file, start_new_session=True
        )


def members(session: int) -> list[int]:
    """The processes of a session that have not ended."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            fields = (entry / "stat").read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(fields[3]) == session and fields[0] != "Z":
            found.append(int(entry.name))
    return found


def wait_until(holds: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 120
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain until {what}")
        time.sleep(0.005)


def wait_for_all(process: subprocess.Popen[bytes]) -> int:
    """Returns the exit status, once no child is left either."""
    status = process.wait(timeout=120)
    wait_until(lambda: not members(process.pid), "no child is left")
    return status
