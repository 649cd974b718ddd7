# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs the `wavetune` program, relays what it says, and never leaves it behind."""

import contextlib
import ctypes
import functools
import json
import os
import re
import selectors
import signal
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence

from ._errors import Error, Record, UsageError, settle, warn
from ._libraries import check_libraries
from ._paths import program_path

_PR_SET_PDEATHSIG = 1
_USAGE_EXIT_CODE = 2
_PROGRESS = re.compile(r"\[\d+/\d+\] ")

Warn = Callable[[str], None]


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


class _Diagnostics:
    """Sorts standard error into warnings, errors and progress."""

    def __init__(self, on_warning: Warn) -> None:
        self._on_warning = on_warning
        self._errors: list[str] = []
        self._last: deque[str] = deque(maxlen=20)
        # An error is printed only once the run is seen to go on after it.
        self._held: list[str] = []

    def add(self, line: str) -> None:
        line = re.sub(r"^((?:error|warning): .*?)<stdin>", r"\1<problems>", line)
        self._last.append(line)
        if line.startswith("warning: "):
            self._on_warning(line.removeprefix("warning: "))
        elif line.startswith("error: ") or (self._held and not _PROGRESS.match(line)):
            self._errors.append(line.removeprefix("error: "))
            self._held.append(line)
        else:
            say("\n".join([*self._held, line]))
            self._held.clear()

    def error(self, code: int) -> Error:
        if code > 0 and self._errors:
            return (UsageError if code == _USAGE_EXIT_CODE else Error)(
                "\n".join(self._errors)
            )
        how = (
            f"exited with code {code}"
            if code > 0
            else f"ended: {signal.strsignal(-code)}"
        )
        return Error("\n".join([f"wavetune {how}", *self._last]))


def _die_with_caller() -> Callable[[], None]:
    """What a new child runs, so that it ends even if Python is killed."""
    prctl, parent = ctypes.CDLL(None).prctl, os.getpid()

    def tie() -> None:
        prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))
        if os.getppid() != parent:
            os._exit(1)

    return tie


def _error_lines(process: subprocess.Popen[bytes]) -> Iterator[str]:
    assert process.stderr
    pending = b""
    with selectors.DefaultSelector() as selector:
        selector.register(process.stderr, selectors.EVENT_READ)
        while True:
            # Ray cancels a task with no signal, so Python has to look for that.
            ended = process.poll() is not None
            if not selector.select(0 if ended else 0.2):
                if ended:
                    break
                continue
            if not (data := os.read(process.stderr.fileno(), 1 << 16)):
                break
            *lines, pending = (pending + data).split(b"\n")
            yield from (line.decode(errors="replace") for line in lines)
    if pending:
        yield pending.decode(errors="replace")


def _follow(process: subprocess.Popen[bytes], diagnostics: _Diagnostics) -> int:
    try:
        for line in _error_lines(process):
            diagnostics.add(line)
        return process.wait()
    finally:
        try:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
        finally:
            process.kill()
            process.wait()


def _execute(
    words: Sequence[str], stdin: str, on_warning: Warn, env: Mapping[str, str] = {}
) -> tuple[str, Error | None]:
    program, diagnostics = program_path(), _Diagnostics(on_warning)
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(stdin.encode(errors="surrogateescape"))
        given.seek(0)
        try:
            process = subprocess.Popen(
                [program, *words],
                env={"WAVETUNE_PYTHON": sys.executable, **os.environ, **env},
                stdin=given,
                stdout=output,
                stderr=subprocess.PIPE,
                # The tie costs a full fork, and these soon end by themselves.
                preexec_fn=None if words[0] in ("db", "jit") else _die_with_caller(),
            )
        except OSError as error:
            raise Error(f"cannot start '{program}': {error.strerror}") from None
        with process:
            code = _follow(process, diagnostics)
        output.seek(0)
        printed = output.read().decode(errors="replace")
    if code == 127:
        check_libraries(program)
    return printed, diagnostics.error(code) if code else None


def text(words: Sequence[str]) -> str:
    """The standard output of a command that must succeed."""
    printed, error = _execute(words, "", warn)
    if error:
        raise error
    return printed


def records(
    words: Sequence[str],
    stdin: str = "",
    *,
    check: bool = True,
    on_warning: Warn = warn,
    env: Mapping[str, str] = {},
) -> list[Record]:
    printed, error = _execute([*words, "--json"], stdin, on_warning, env)
    try:
        results: list[Record] = json.loads(printed)
    except ValueError:
        raise error or Error(
            f"wavetune printed no JSON, but {printed[:200]!r}"
        ) from None
    if not error:
        return results
    error.results = results
    return settle(error, check)


@functools.cache
def version() -> str:
    return text(["--version"]).split()[1]
