# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The commands that pip installs. Each replaces itself with the real program."""

import os
import signal
import sys
from typing import NoReturn

from ._errors import Error
from ._libraries import check_libraries
from ._paths import installed


def _become(name: str) -> NoReturn:
    try:
        program = installed(f"bin/{name}")
        check_libraries(program)
        # Python ignores these, and the program would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.environ.setdefault("WAVETUNE_PYTHON", sys.executable)
        os.execv(program, [str(program), *sys.argv[1:]])
    except (Error, OSError) as error:
        sys.exit(f"error: {error}")


def main() -> NoReturn:
    _become("wavetune")


def opt() -> NoReturn:
    _become("wavetune-opt")


if __name__ == "__main__":
    main()
