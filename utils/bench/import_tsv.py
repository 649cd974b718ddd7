#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times `db import` on made-up tuning files, beside sqlite3's `.import`.

The peer fills one table with a unique index on the key, and checks nothing.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from common import BUILD

LIMIT_SECONDS = 20
LIMIT_MB = 300
KINDS = ["distinct", "repeated", "conv", "own"]
PEER_TABLE = (
    "CREATE TABLE t (arch, cus, chiplets, vector, config, tflops, space, "
    "commit_id, stamp, seconds, UNIQUE (vector, arch) ON CONFLICT REPLACE)"
)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def write_rows(path: Path, kind: str, count: int) -> None:
    rng = random.Random(1)
    with path.open("w") as file:
        for row in range(count):
            # A prime stride visits every key once, in no order.
            key = row * 15485863 % (1000 if kind == "repeated" else count)
            m, n, k = (
                16 * (part + 1) for part in (key % 100, key // 100 % 100, key // 10000)
            )
            vector = "-t f16 -out_datatype f16 -transA false -transB true"
            vector += f" -g 1 -m {m} -n {n} -k {k}"
            config = f"v4:{rng.choice([32, 64, 128])},128,8,32,64,16,8,1,1,2,0,0,1,1"
            if kind == "conv":
                vector = "convfp16 -F 1 -f GNC01 -I NGC01 -O NGC01"
                vector += f" -n {m} -c {n} -H 56 -W 56 -k {k} -y 3 -x 3"
            if kind == "own":
                config = "wt1:tile_m=64,tile_n=64"
            file.write(
                f"gfx942:sramecc+:xnack-\t304\t8\t{vector}\t{config}\t"
                f"{rng.uniform(1, 600)}\tfull\t{1:040x}\t2026-01-02T03:04:05Z\t1.5\n"
            )


def measure(*command: str | Path) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"error: {command[0]} failed")
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu, usage.ru_maxrss * 1024 / 1e6)


def compare(kind: str, count: int) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        tsv, ours, theirs = (Path(name) / file for file in ("t.tsv", "a.db", "b.db"))
        write_rows(tsv, kind, count)
        cost = measure(BUILD / "bin/wavetune", "db", "import", tsv, "--db", ours)
        peer = measure(
            "sqlite3", theirs, PEER_TABLE, ".mode tabs", f".import '{tsv}' t"
        )
    print(
        f"{kind:9}{count:8} rows: {cost.seconds:5.1f} s "
        f"({cost.cpu_seconds:.1f} s of CPU), {cost.megabytes:.0f} MB; "
        f"sqlite3 {peer.seconds:.1f} s ({peer.cpu_seconds:.1f} s); "
        f"CPU ratio {cost.cpu_seconds / peer.cpu_seconds:.2f}",
        flush=True,
    )
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[250_000, 1_000_000])
    parser.add_argument("--kinds", choices=KINDS, nargs="+", default=KINDS)
    args = parser.parse_args()
    costs = [compare(kind, count) for kind in args.kinds for count in args.rows]
    if any(c.seconds > LIMIT_SECONDS or c.megabytes > LIMIT_MB for c in costs):
        sys.exit(f"error: an import took more than {LIMIT_SECONDS} s or {LIMIT_MB} MB")


if __name__ == "__main__":
    main()
