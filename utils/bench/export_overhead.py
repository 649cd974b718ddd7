#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compares the time of an exported call on the host with `bench`'s.

A machine's speed drifts, so the two alternate in short rounds, on one CPU. The
figure is the median of the rounds' ratios. Fails if one is more than 3% off.
"""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

from common import BUILD, HERE, rows_of, run

WAVETUNE = BUILD / "bin" / "wavetune"
SHAPES = [(192, 192, 192), (64, 512, 512), (384, 384, 384)]
TOLERANCE = 0.03

Shape = tuple[int, int, int]


def config(shape: Shape) -> list[str]:
    return ["--config", "-t f32 -transA 0 -transB 0 -m {} -n {} -k {}".format(*shape)]


def build(directory: Path, db: Path, budget: int) -> Path:
    shared = [word for shape in SHAPES for word in config(shape)] + ["--db", str(db)]
    run(WAVETUNE, "tune", *shared, "--device", "host", "--budget", str(budget))
    run(WAVETUNE, "export", *shared, "--target", "host", "--strict", "-o", directory)
    program = directory / "timer"
    sources = HERE / "export_overhead.c", directory / "libwavetune.a"
    run("cc", "-O2", "-I", directory, *sources, "-o", program)
    return program


def compare(program: Path, db: Path, shape: Shape, rounds: int) -> float:
    def bench() -> float:
        command = "bench", *config(shape), "--device", "host"
        return float(rows_of(WAVETUNE, *command, "--db", db)[0]["us"])

    def call() -> float:
        return float(run(program, *map(str, shape)))

    pairs = [
        (bench(), call()) if index % 2 else (call(), bench())[::-1]
        for index in range(rounds)
    ]
    low, ratio, high = statistics.quantiles([ours / theirs for theirs, ours in pairs])
    print(
        "{}x{}x{}:".format(*shape),
        f"bench {statistics.median(pair[0] for pair in pairs):.1f} us,",
        f"exported / bench {ratio:.3f} (quartiles {low:.3f} to {high:.3f})",
    )
    return ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--budget", type=int, default=4, help="trials per problem")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        db = Path(name) / "t.db"
        program = build(Path(name), db, args.budget)
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        ratios = [compare(program, db, shape, args.rounds) for shape in SHAPES]
    return int(any(abs(ratio - 1) > TOLERANCE for ratio in ratios))


if __name__ == "__main__":
    sys.exit(main())
