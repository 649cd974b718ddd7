# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The HIP runtime that this process already has."""

import contextlib
import ctypes
import functools
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ._errors import Error


@functools.cache
def runtime() -> ctypes.CDLL:
    """Also lets the kernels' libraries bind to it."""
    maps = os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines()
    paths = [line.split(None, 5)[-1] for line in maps if "libamdhip64" in line]
    for path in filter(None, [os.environ.get("WAVETUNE_HIP_LIBRARY"), *paths]):
        with contextlib.suppress(OSError):
            library = ctypes.CDLL(path, os.RTLD_NOLOAD | os.RTLD_GLOBAL)
            library.hipGetErrorString.restype = ctypes.c_char_p
            return library
    raise Error("an array is on an AMD GPU, but this process has loaded no libamdhip64")


def _call(name: str, *arguments: object) -> None:
    if code := getattr(runtime(), name)(*arguments):
        text = runtime().hipGetErrorString(code).decode()
        raise Error(f"{name} failed with error {code} ({text})")


def current_device() -> int:
    device = ctypes.c_int()
    _call("hipGetDevice", ctypes.byref(device))
    return device.value


@contextlib.contextmanager
def on_device(device: int) -> Iterator[None]:
    current = current_device()
    if current == device:
        yield
        return
    _call("hipSetDevice", device)
    try:
        yield
    finally:
        _call("hipSetDevice", current)


class _Buffer(NamedTuple):
    address: int
    size: int

    def data_ptr(self) -> int:
        return self.address


_workspaces: dict[tuple[int, int, int], _Buffer] = {}


def workspace(device: int, stream: int, size: int) -> _Buffer:
    """One that has been outgrown is not freed, since a captured graph may use it."""
    key = (device, stream, threading.get_ident())
    buffer = _workspaces.get(key)
    if not buffer or buffer.size < size:
        address, size = ctypes.c_void_p(), 1 << (size - 1).bit_length()
        _call("hipMalloc", ctypes.byref(address), ctypes.c_size_t(size))
        buffer = _workspaces[key] = _Buffer(address.value or 0, size)
    return buffer
