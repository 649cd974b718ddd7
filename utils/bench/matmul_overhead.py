#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What a warm `wavetune.matmul` call adds to its kernel.

The product is 1 x 16 x 16, whose kernel takes well under a microsecond, so the whole
call is counted. Each library's own `matmul` is timed by turns with it. Run it with
build/torch-venv's Python.
"""

import statistics
import timeit
import warnings
from functools import partial

import numpy as np  # type: ignore[import-not-found]
import torch
from common import use_package

use_package()
import wavetune  # noqa: E402


def main() -> None:
    warnings.simplefilter("ignore", wavetune.WavetuneWarning)
    print("microseconds: median, worst of 30 rounds; and the library's own median")
    for library in (np, torch):
        a, b, out, bias = (
            library.ones(shape, dtype=library.float32)
            for shape in ((1, 16), (16, 16), (1, 16), (16,))
        )
        for name, options in (
            ("plain", {}),
            ("out", {"out": out}),
            ("bias", {"bias": bias}),
        ):
            calls = [
                partial(wavetune.matmul, a, b, **options),
                partial(library.matmul, a, b),
            ]
            calls[0]()
            rounds = [
                [timeit.timeit(f, number=1000) * 1e3 for f in calls] for _ in range(30)
            ]
            ours, theirs = zip(*rounds, strict=True)
            print(
                f"{library.__name__:6} {name:6} {statistics.median(ours):5.1f} "
                f"{max(ours):5.1f} {statistics.median(theirs):5.1f}"
            )


if __name__ == "__main__":
    main()
