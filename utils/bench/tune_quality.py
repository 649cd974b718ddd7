#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Sets the quick search and the untuned choice against an exhaustive search.

Each search runs live on the host, on a new database, so none gets hints. The
three kernels are then timed again in this process, in turns of a millisecond or
more, on the same buffers. Quality is the
median over those rounds of the exhaustive winner's time over the other's.
"""

import argparse
import ctypes
import json
import mmap
import random
import statistics
import sys
import tempfile
import time
from array import array
from pathlib import Path

from common import BUILD, Row, rows_of

QUICK_QUALITY = 0.95
HEURISTIC_QUALITY = 0.85
TIME_SHARE = 0.1
SAMPLE_SECONDS = 1e-3


def checked(rows: list[Row]) -> list[Row]:
    for row in rows:
        if "reason" in row:
            sys.exit(f"error: {row['problem']}: {row['reason']}")
    return rows


def on_host(args: argparse.Namespace, *words: str | Path) -> Row:
    device = ["--target", "host", "--threads", args.threads]
    return checked(rows_of(args.wavetune, *words, *device))[0]


def random_buffer(floats: int) -> "ctypes.Array[ctypes.c_char]":
    """Floats from -1 to 1, aligned to a page."""
    block = array("f", [random.uniform(-1, 1) for _ in range(1021)]).tobytes()
    size = 4 * max(floats, 1)
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    memory[:] = (block * (size // len(block) + 1))[:size]
    return (ctypes.c_char * size).from_buffer(memory)


def retime(
    args: argparse.Namespace, problem: str, databases: dict[str, Path]
) -> dict[str, list[float]]:
    """Each round has an order of its own, so that drift hits all alike."""
    kernels = {}
    workspace = 0
    for name, database in databases.items():
        files = ["--db", str(database), "-o", str(database.with_suffix(""))]
        row = on_host(args, "compile", "--config", problem, *files)
        kernels[name] = ctypes.CDLL(row["file"])[row["symbol"]]
        workspace = max(workspace, row["workspace_bytes"] // 4 + 1)
    words = problem.split()
    g, m, n, k = (int(words[words.index(f"-{size}") + 1]) for size in "gmnk")
    buffers = [random_buffer(x) for x in (g * m * k, g * k * n, g * m * n, workspace)]

    def sample(name: str, runs: int) -> float:
        kernel = kernels[name]
        kernel(*buffers)
        start = time.perf_counter()
        for _ in range(runs):
            kernel(*buffers)
        return time.perf_counter() - start

    runs = 1 + int(SAMPLE_SECONDS / sample("exhaustive", 1))
    times: dict[str, list[float]] = {name: [] for name in kernels}
    for _ in range(args.rounds):
        for name in random.sample(list(kernels), len(kernels)):
            times[name].append(sample(name, runs))
    return times


def compare(args: argparse.Namespace, problem: str, directory: Path) -> Row:
    names = ("quick", "exhaustive", "heuristic")
    databases = {name: directory / f"{name}.db" for name in names}
    databases["heuristic"].touch()
    result: Row = {"problem": problem}
    for space in names[:2]:
        search = ["--tuning-space", space, "--seed", args.seed]
        start = time.monotonic()
        row = on_host(
            args, "tune", "--config", problem, "--db", databases[space], *search
        )
        result[f"{space}_seconds"] = time.monotonic() - start
        result[f"{space}_trials"] = row["trials"]
        result[f"{space}_params"] = row["params"]
        result["candidates"] = row["candidates"]
    result["time_share"] = result["quick_seconds"] / result["exhaustive_seconds"]

    times = retime(args, problem, databases)
    for name in ("quick", "heuristic"):
        pairs = zip(times["exhaustive"], times[name], strict=True)
        result[f"{name}_quality"] = statistics.median(best / own for best, own in pairs)
    return result


def describe(row: Row) -> str:
    return (
        f"{row['problem']}\n"
        f"  quick {row['quick_quality']:.3f}, heuristic {row['heuristic_quality']:.3f};"
        f" {row['quick_seconds']:.1f} s of {row['exhaustive_seconds']:.1f} s"
        f" ({row['time_share']:.3f}); {row['quick_trials']} of"
        f" {row['exhaustive_trials']} trials, {row['candidates']} candidates"
    )


def summarize(rows: list[Row]) -> None:
    for field, worst, target in (
        ("quick_quality", min, QUICK_QUALITY),
        ("heuristic_quality", min, HEURISTIC_QUALITY),
        ("time_share", max, TIME_SHARE),
    ):
        values = [row[field] for row in rows]
        print(
            f"{field}: geometric mean {statistics.geometric_mean(values):.3f},"
            f" worst {worst(values):.3f}, target {target}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", dest="configs", required=True, help="a list of GEMMs")
    parser.add_argument("--wavetune", type=Path, default=BUILD / "bin" / "wavetune")
    parser.add_argument("--threads", default="1")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--rounds", type=int, default=500, help="of timing again")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    random.seed(0)
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        empty = Path(directory) / "empty.db"
        empty.touch()
        inputs = ["-c", args.configs, "--db", str(empty), "--target", "host"]
        for listed in checked(rows_of(args.wavetune, "db", "lookup", *inputs)):
            own = Path(tempfile.mkdtemp(dir=directory))
            rows.append(compare(args, listed["problem"], own))
            if not args.json:
                print(describe(rows[-1]), flush=True)
    if args.json:
        print(json.dumps(rows, indent=2))
    else:
        summarize(rows)


if __name__ == "__main__":
    main()
