# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Has `wavetune jit` build kernels, and loads and calls them."""

import ctypes
import mmap
import operator
import re
import threading

from . import _hip
from ._arrays import Array, Kind
from ._errors import Error, Record, UsageError
from ._options import StrPath, option_words
from ._program import records

_OPERANDS = ("a", "b", "c", "workspace", "bias", "scale_a", "scale_b", "ends", "m")
_RUNTIME_ERROR = 7


class NoKernelError(UsageError):
    """The device has no kernel for a problem."""


class _Workspace(threading.local):
    size = address = 0

    def grow(self, size: int) -> None:
        self._memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        self.size = size


_on_host = _Workspace()


class Kernel:
    """One function of a library in the cache."""

    def __init__(self, record: Record, device: str) -> None:
        self.record = record
        self.workspace_bytes: int = record["workspace_bytes"]
        self.gpu = None if device == "host" else int(device.removeprefix("hip:"))
        try:
            self._library = ctypes.CDLL(record["library"])
        except OSError as error:
            raise Error(f"cannot load a kernel: {error}") from None
        self._library.wavetune_last_error.restype = ctypes.c_char_p
        self._function = self._library[record["function"]]
        self._function.argtypes = [ctypes.c_void_p] * (1 + len(record["arguments"]))
        self._pick = operator.itemgetter(*map(_OPERANDS.index, record["arguments"]))

    def serves(self, m: int) -> bool:
        record = self.record
        is_inside = record["least_m"] <= m <= record["bucket_ends"][-1]
        return is_inside and m not in record.get("tuned_alone", ())

    def _fail(self, status: int) -> Error:
        text = self._library.wavetune_last_error().decode(errors="replace")
        text = re.sub(r"\bc\b", "out", text)
        return (Error if status == _RUNTIME_ERROR else UsageError)(
            text.split(": ", 1)[-1]
        )

    def run(self, operands: list[int], kind: Kind, like: Array, stream: int) -> None:
        """`operands` is in the order of `_OPERANDS`; the workspace is filled in.

        On a GPU that comes from the `kind` of the array `like`.
        """
        size = self.workspace_bytes
        if self.gpu is None:
            if _on_host.size < size:
                _on_host.grow(size)
            operands[3] = _on_host.address
            status = self._function(0, *self._pick(operands))
        else:
            with _hip.on_device(self.gpu):
                if size:
                    memory = kind.workspace(like, self.gpu, stream, size)
                    operands[3] = memory.data_ptr()
                status = self._function(stream, *self._pick(operands))
        if status:
            raise self._fail(status)

    def packed_bytes(self) -> int:
        size = self._library[self.record["function"] + "_pack_b_size"]
        size.restype = ctypes.c_size_t
        return int(size())

    def pack(self, b: int, packed: int) -> None:
        pack = self._library[self.record["function"] + "_pack_b"]
        if status := pack(ctypes.c_void_p(b), ctypes.c_void_p(packed)):
            raise self._fail(status)


def build(line: str, device: str, threads: int | None, db: StrPath | None) -> Kernel:
    """The kernel for one config line. `device` is `host` or `hip:N`."""
    environment = {}
    if device == "host":
        words = option_words({"target": device, "threads": threads, "db": db})
    else:
        words = option_words({"device": device, "db": db})
        environment["WAVETUNE_HIP_LIBRARY"] = _hip.runtime()._name
    try:
        (record,) = records(["jit", f"--config={line}", *words], env=environment)
    except Error as error:
        if error.results:
            raise NoKernelError(error.results[0]["reason"]) from None
        raise type(error)(str(error).removeprefix("--config: ")) from None
    return Kernel(record, device)
