# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Small problems, and ways to wait for processes."""

import time

import psutil


def gemm(m, dtype="f32"):
    return f"-t {dtype} -transA 0 -transB 1 -m {m} -n 64 -k 64"


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def hanging(calls):
    """The environment of a stand-in GPU whose first kernel never ends."""
    return {
        "WAVETUNE_STANDIN_FAULT": "hang",
        "WAVETUNE_STANDIN_CALLS": str(calls),
        "WAVETUNE_TIMEOUT": "3600",
    }


def programs_once_hung(calls, pid):
    """Waits for that kernel, and returns the wavetune processes below `pid`."""
    wait_until(lambda: calls.exists() and "LaunchKernel" in calls.read_text())
    below = psutil.Process(pid).children(recursive=True)
    programs = [one for one in below if name_of(one).startswith("wavetune")]
    assert "wavetune-runner" in map(name_of, programs)
    return programs


def name_of(process):
    try:
        return process.name()
    except psutil.NoSuchProcess:
        return ""


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
