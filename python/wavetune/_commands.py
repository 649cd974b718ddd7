# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`detect`, `bench` and `sweep`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._errors import Record
from ._options import (
    BenchOptions,
    DetectOptions,
    Problems,
    StrPath,
    SweepOptions,
    option_words,
    path_word,
    problem_words,
)
from ._program import records

if TYPE_CHECKING:
    from typing_extensions import Unpack


def detect(**options: Unpack[DetectOptions]) -> list[Record]:
    """Describes each GPU, or the host if there is none, as `wavetune device` does."""
    return records(["device", *option_words(options)])


def bench(
    problems: Problems, *, check: bool = True, **options: Unpack[BenchOptions]
) -> list[Record]:
    """Times the stored kernel of each problem, as `wavetune bench` does."""
    files, lines = problem_words(problems)
    return records(["bench", *files, *option_words(options)], lines, check=check)


def sweep(
    spec: StrPath, *, check: bool = True, **options: Unpack[SweepOptions]
) -> list[Record]:
    """Tunes the kernels in a spec, as `wavetune sweep` does."""
    return records(["sweep", path_word(spec), *option_words(options)], check=check)
