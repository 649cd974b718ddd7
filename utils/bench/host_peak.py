#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compares the host's measured f32 peak with the fastest tuned GEMM.

The peak must be at least that GEMM's throughput, and at most 25% above it. Both
are measured in turns and the best of each counts, so that load hits both alike.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from common import BUILD, Row, rows_of

SQUARE_GEMMS = "".join(
    f"-t f32 -transA false -transB false -g 1 -m {size} -n {size} -k {size}\n"
    for size in (192, 384, 768)
)
MAX_RATIO = 1.25


def on_host(*command: str | Path) -> list[Row]:
    rows = rows_of(*command, "--device", "host")
    for row in rows:
        if "reason" in row:
            sys.exit(f"error: {row['problem']}: {row['reason']}")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", dest="configs", help="a list of GEMMs, else 3 squares")
    parser.add_argument("--db", help="a database tuned for them, else they are tuned")
    parser.add_argument("--budget", help="the most candidates to tune for each GEMM")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--wavetune", type=Path, default=BUILD / "bin" / "wavetune")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be positive")

    devices: list[Row] = []
    timed: list[Row] = []
    with tempfile.TemporaryDirectory() as directory:
        squares = Path(directory) / "squares.txt"
        squares.write_text(SQUARE_GEMMS)
        database = args.db or Path(directory) / "tuned.db"
        inputs = ["-c", args.configs or squares, "--db", database]
        if not args.db:
            budget = ["--budget", args.budget] if args.budget else []
            on_host(args.wavetune, "tune", *inputs, *budget)
        for _ in range(args.rounds):
            devices += on_host(args.wavetune, "device", "--measure")
            timed += on_host(args.wavetune, "bench", *inputs, "--strict")

    peaks = sorted(row["vector_fp32_tflops"] for row in devices)
    best = max(timed, key=lambda row: row["tflops"])
    ratio = peaks[-1] / best["tflops"]
    print(f"{devices[0]['target']}, {devices[0]['peaks_source']}")
    print(f"memory     {max(row['mem_bw_gbps'] for row in devices):7.1f} GB/s")
    print(f"f32 peak   {1e3 * peaks[-1]:7.1f} GFLOP/s (lowest {1e3 * peaks[0]:.1f})")
    print(f"best GEMM  {1e3 * best['tflops']:7.1f} GFLOP/s ({best['problem']})")
    print(f"peak / GEMM {ratio:6.3f}")
    if not 1 <= ratio <= MAX_RATIO:
        sys.exit(f"error: the ratio is not between 1 and {MAX_RATIO}")


if __name__ == "__main__":
    main()
