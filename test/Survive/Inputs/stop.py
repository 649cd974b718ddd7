# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""stop.py SIGNAL WHOM FILE LINES COMMAND...

Runs COMMAND until FILE, a glob, has LINES lines. Then signals its `leader`, its
`group` as a terminal does, or `all` its processes as a batch system does. Prints
its output and status once no child is left.
"""

import contextlib
import os
import signal
import sys
from pathlib import Path

import sessions

name, whom, pattern, lines, *command = sys.argv[1:]
number = signal.Signals[f"SIG{name}"]
# The command would inherit a SIGINT that is ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
log = Path("stop.log")
process = sessions.start(*command, log=log)


def is_time() -> bool:
    assert process.poll() is None, log.read_text()
    files = Path().glob(pattern)
    return any(file.read_bytes().count(b"\n") >= int(lines) for file in files)


sessions.wait_until(is_time, f"{pattern} is written")
assert len(sessions.members(process.pid)) > 1
others = {"leader": [], "group": [-process.pid], "all": sessions.members(process.pid)}
for pid in [process.pid, *others[whom]]:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)
status = sessions.wait_for_all(process)
print(f"{log.read_text()}status {status}")
