# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""suspend.py LOCK_STEM COMMAND...

Suspends COMMAND while it waits for the device. Its runner then gets the lock, and
must give it back.
"""

import fcntl
import signal
import sys
from pathlib import Path

import sessions

stem, *command = sys.argv[1:]
lock, turn, log = Path(f"{stem}.lock"), Path(f"{stem}.next"), Path("suspend.log")


def is_free(path: Path) -> bool:
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


lock.parent.mkdir(exist_ok=True)
with lock.open("w") as held:
    fcntl.flock(held, fcntl.LOCK_EX)
    process = sessions.start(*command, log=log)
    sessions.wait_until(lambda: "waiting" in log.read_text(), "it waits")
    process.send_signal(signal.SIGSTOP)
try:
    sessions.wait_until(lambda: is_free(turn), "its runner has the lock")
    sessions.wait_until(lambda: is_free(lock), "its runner lets go")
finally:
    process.send_signal(signal.SIGCONT)
assert sessions.wait_for_all(process) == 0, log.read_text()
print(log.read_text())
