# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The stored winner of a Triton kernel, as keywords for its launch."""

import functools
import os
from typing import Any

from . import _hip
from ._commands import detect
from ._database import Database
from ._errors import Error, Record
from ._options import StrPath

__all__ = ["Options", "options"]


class Options(dict[str, Any]):
    """The keywords, with how they matched. With the match `none` there are none."""

    def __init__(self, record: Record) -> None:
        super().__init__(record.get("parameters", {}))
        self.match: str = record["match"] if self else "none"


@functools.cache
def _target_of(device: int) -> tuple[str, int | None, int | None]:
    (gpu,) = detect(device=f"hip:{device}")
    return gpu["target"], gpu.get("num_cu"), gpu.get("num_xcd")


def _current_device() -> int:
    try:
        return _hip.current_device()
    except Error:
        # No HIP has been loaded, so nothing has chosen another.
        return 0


@functools.cache
def _look_up(name: str, db: str | None, place: int | str) -> Record:
    target, cus, xcds = (
        _target_of(place) if isinstance(place, int) else (place, None, None)
    )
    return Database(db).lookup_kernel(name, target, num_cu=cus, num_xcd=xcds)


def options(
    kernel: object, db: StrPath | None = None, *, target: str | None = None
) -> Options:
    """What `wavetune sweep` has stored for `kernel`, or its name, on the current GPU.

    Any match below `compatible` also gives a warning. The database is asked once.
    """
    while not isinstance(kernel, str):
        inner = getattr(kernel, "__name__", None) or getattr(kernel, "fn", None)
        if inner is None:
            raise TypeError(f"{kernel!r} is neither a Triton kernel nor its name")
        kernel = inner
    path = None if db is None else os.fspath(db)
    return Options(_look_up(kernel, path, target or _current_device()))
