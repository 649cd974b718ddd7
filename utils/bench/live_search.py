#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Tunes live_search.c on this CPU with `sweep`, Optuna and Kernel Tuner.

It needs gcc and `pip install optuna kernel_tuner`. Every point is first timed once. For
each seed, `sweep` has 60 trials. Each peer then builds and runs with the same
commands for as long as `sweep` took, its confirmation included. Kernel Tuner
runs the strategy that does best on the table. At the end, every tuner's choices
and the table's best 100 are timed in turns, and judged by their least times.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import tempfile
import time
import timeit
import warnings
from contextlib import suppress
from pathlib import Path

import optuna  # type: ignore[import-not-found]
from common import BUILD, HERE, rows_of
from search_common import print_header, print_row, write_space
from search_peers import STRATEGIES, Space, peer_quality, run_kernel_tuner, run_tpe

PARAMETERS = {
    "BLOCK_X": [32, 64, 128, 256, 512, 1024],
    "BLOCK_Y": [4, 8, 16, 32, 64],
    "ROWS": [1, 2, 4],
    "VECTORS": [1, 2, 4],
    "LANES": [8, 1, 4, 16],
    "PADDING": [0, 16],
}
CONSTRAINT = "VECTORS * LANES <= BLOCK_X"
COMMAND = " ".join(
    [f"gcc -O1 -march=native -ffp-contract=fast -pipe {HERE}/live_search.c -o blur"]
    + [f"-D{name}=${name}" for name in PARAMETERS]
)
SPEC = {
    "name": "blur",
    "parameters": PARAMETERS,
    "constraints": [CONSTRAINT],
    "build": COMMAND,
    "code_object": "blur",
    "figure": "ticks ([0-9]+)",
    "better": "lower",
    "workloads": [{"run": ["./blur"]}],
}
Point = tuple[int, ...]


def build(point: Point) -> None:
    values = dict(zip(PARAMETERS, map(str, point), strict=True))
    subprocess.run(COMMAND, shell=True, env=os.environ | values, check=True)


def ticks_of(program: str) -> float:
    return float(subprocess.check_output(program).split()[1])


def measure(point: Point) -> float:
    build(point)
    return ticks_of("./blur")


def judge(points: set[Point]) -> dict[Point, float]:
    for point in points:
        build(point)
        Path("blur").rename(str(point))
    rounds = [{p: ticks_of(f"./{p}") for p in points} for _ in range(40)]
    return {point: min(times[point] for times in rounds) for point in points}


def time_everything(table: Path) -> None:
    points = itertools.product(*PARAMETERS.values())
    times = {p: measure(p) for p in points if p[3] * p[4] <= p[0]}
    named = {tuple(map(str, point)): ticks for point, ticks in times.items()}
    write_space(table, list(PARAMETERS), named)


def run_sweep(seed: int) -> Point:
    flags = ["--device=host", "--budget=59", f"--seed={seed}", f"--db={seed}.db"]
    rows = rows_of(BUILD / "bin/wavetune", "sweep", "spec.yaml", *flags)
    (chosen,) = (row["parameters"] for row in rows if row["chosen"])
    return tuple(chosen[name] for name in PARAMETERS)


def run_peer(space: Space, peer: str, seconds: float, seed: int) -> Point:
    end = time.monotonic() + seconds
    seen: dict[Point, float] = {}

    def live(point: Point) -> float:
        if time.monotonic() > end:
            raise TimeoutError
        if point not in seen:
            seen[point] = measure(point)
        return seen[point]

    # It plans for as many trials as it has time for.
    budget = round(seconds / timeit.timeit(lambda: measure(min(space.times)), number=1))
    with suppress(TimeoutError):
        if peer == "tpe":
            run_tpe(space, len(space.times), seed, live)
        else:
            run_kernel_tuner(space, peer, budget, seed, live)
    return min(seen, key=seen.__getitem__)


def compare(space: Space, seeds: int) -> None:
    def on_table(peer: str) -> float:
        return sum(peer_quality(space, peer, 60, seed) for seed in range(3))

    peers = ["tpe", max(STRATEGIES, key=on_table)]
    found: dict[str, list[Point]] = {name: [] for name in ["sweep", *peers]}
    durations = []
    for seed in range(seeds):
        start = time.monotonic()
        found["sweep"].append(run_sweep(seed))
        durations.append(time.monotonic() - start)
        for peer in peers:
            found[peer].append(run_peer(space, peer, durations[-1], seed))
    print(f"{len(space.times)} points; {statistics.median(durations):.1f} s each")
    best = sorted(space.times, key=space.times.__getitem__)[:100]
    times = judge(set(best).union(*found.values()))
    print_header("tuner", "mean", "median", "worst")
    for name, points in found.items():
        shares = [min(times.values()) / times[point] for point in points]
        figures = statistics.mean(shares), statistics.median(shares), min(shares)
        print_row(name, *(f"{figure:.3f}" for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--table", type=Path, help="keeps the times of all points")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        table = (args.table or Path(folder, "all.csv")).resolve()
        os.chdir(folder)
        Path("spec.yaml").write_text(json.dumps(SPEC))
        if not table.exists():
            time_everything(table)
        compare(Space(table), args.seeds)


if __name__ == "__main__":
    main()
