#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times `tune --device hip:all` on eight stand-in GPUs, and then on one.

This tests the scheduler, and measures no GPU: each launch sleeps for a multiple
of its scripted time, so that device time dominates. Compiling, checking and
storing are real. It fails if eight are less than 7 times as fast as one.
"""

import argparse
import itertools
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from common import BUILD, run

TARGET = 7.0


def gemms(count: int) -> str:
    """Small ones, since the stand-in computes each on the CPU."""
    sizes = [64, 96, 128, 192, 256]
    shapes = list(itertools.product(sizes, repeat=3))
    if count > len(shapes):
        sys.exit(f"error: --problems may be at most {len(shapes)}")
    return "".join(
        f"-t f16 -transA 0 -transB 1 -m {m} -n {n} -k {k}\n"
        for m, n, k in shapes[:count]
    )


def measure(gpus: int, args: argparse.Namespace) -> float:
    with tempfile.TemporaryDirectory() as directory:
        env = os.environ | {
            "WAVETUNE_HIP_LIBRARY": str(BUILD / "test/standin/libamdhip64.so.6"),
            "WAVETUNE_LOCK_DIR": directory,
            "WAVETUNE_STANDIN_DEVICES": str(gpus),
            "WAVETUNE_STANDIN_SLEEP": str(args.sleep),
            # Its memory is the host's, so filling more would be CPU time.
            "WAVETUNE_STANDIN_MEMORY_MB": "64",
        }
        command = ["tune", "-c", "-", "--device=hip:all", f"--budget={args.budget}"]
        command += ["--json", "--db", str(Path(directory) / "t.db")]
        start = time.monotonic()
        output = run(
            BUILD / "bin/wavetune", *command, stdin=gemms(args.problems), env=env
        )
        seconds = time.monotonic() - start
    rows = json.loads(output)
    print(
        f"stand-in GPUs: {gpus}; {seconds:.1f} s, {len(rows)} problems, "
        f"{sum(row['trials'] for row in rows)} trials, "
        f"{len({row['device'] for row in rows})} used",
        flush=True,
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=96)
    parser.add_argument("--budget", type=int, default=4, help="trials for each problem")
    parser.add_argument(
        "--sleep", type=int, default=4000, help="real time over scripted time"
    )
    args = parser.parse_args()
    eight = measure(8, args)
    speedup = measure(1, args) / eight
    print(f"speed-up: {speedup:.2f} (the target is {TARGET})")
    sys.exit(speedup < TARGET)


if __name__ == "__main__":
    main()
