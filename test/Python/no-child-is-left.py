# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# RUN: %pytest
"""However Python ends, the programs that it started end too."""

import os
import signal
import subprocess
import sys

import pytest
from helpers import gemm, hanging, is_gone, programs_once_hung, wait_until

# A caller that outlives Ctrl-C, as a notebook does.
SCRIPT = f"""
import signal, sys, wavetune
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    wavetune.tune({gemm(64, "f16")!r}, device="hip", budget=1)
except (KeyboardInterrupt, wavetune.Error) as error:
    print(repr(error), flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def caller(tmp_path):
    calls = tmp_path / "calls"
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT],
        env=os.environ | hanging(calls),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as python:
        try:
            programs = programs_once_hung(calls, python.pid)
            yield python, programs
            wait_until(lambda: all(map(is_gone, programs)))
        finally:
            python.kill()


def test_ctrl_c(caller):
    python, programs = caller
    python.send_signal(signal.SIGINT)
    assert python.stdout.readline() == "KeyboardInterrupt()\n"
    assert is_gone(programs[0])


def test_python_is_killed(caller):
    python, _ = caller
    python.kill()
    assert python.wait() == -signal.SIGKILL


def test_the_program_is_killed(caller):
    python, programs = caller
    programs[0].kill()
    assert python.stdout.readline().startswith("Error('wavetune ended: Killed")
