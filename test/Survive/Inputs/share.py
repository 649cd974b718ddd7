# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Starts two tunes while the device's lock is held, then lets both go."""

import fcntl
import os
import sys
from pathlib import Path

import sessions

device, name, *tune = sys.argv[1:]
os.environ["WAVETUNE_LOCK_DIR"] = "locks"
Path("locks").mkdir(exist_ok=True)
with Path(f"locks/wavetune-{name}.lock").open("w") as lock:
    fcntl.flock(lock, fcntl.LOCK_EX)
    runs = {}
    for run in ("a", "b"):
        log = Path(f"{device}-{run}.log")
        runs[log] = sessions.start(
            *tune, "--device", device, "--db", f"{run}.db", log=log
        )
    sessions.wait_until(
        lambda: all("waiting" in log.read_text() for log in runs), "both wait"
    )
for log, process in runs.items():
    assert sessions.wait_for_all(process) == 0, log.read_text()
    print(log.read_text())
