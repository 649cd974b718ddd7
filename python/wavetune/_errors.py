# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Results, and the ways in which a call reports trouble."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any

Record = dict[str, Any]
"""One result, with the fields of the program's `--json`."""


class Error(Exception):
    """A failure, in the program's words.

    If only some problems failed, `results` has every record, and the failed
    ones have a `reason`.
    """

    def __init__(self, message: str, results: Sequence[Record] = ()) -> None:
        super().__init__(message)
        self.results = list(results)


class UsageError(Error, ValueError):
    """An argument is wrong, so nothing was done."""


class WavetuneWarning(UserWarning):
    """A warning of the program's, such as a lookup that missed."""


def warn(message: str) -> None:
    """Warns at the line that called this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(
        f"{__package__}."
    ):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, WavetuneWarning, stacklevel=level)


def settle(error: Error, check: bool) -> list[Record]:
    """Raises `error`, unless it has results and `check` is off."""
    if check or not error.results:
        raise error
    warn(str(error))
    return error.results
