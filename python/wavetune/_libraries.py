# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Explains a program that cannot start for want of a shared library."""

import os
import re
import subprocess
from pathlib import Path

from ._errors import Error


def check_libraries(program: Path) -> None:
    # With this variable the loader lists the libraries, as `ldd` does, and stops.
    listing = subprocess.run(
        [program, "--version"],
        env={**os.environ, "LD_TRACE_LOADED_OBJECTS": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    ).stdout
    if missing := re.findall(r"(\S+) => not found", listing):
        raise Error(
            f"{program.name} needs {', '.join(dict.fromkeys(missing))}, which this "
            "machine lacks. On Debian, run 'apt-get install libmlir-22 libsqlite3-0'; "
            "for an LLVM 22 of your own, add its lib directory to LD_LIBRARY_PATH"
        )
