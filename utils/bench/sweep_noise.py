#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Counts how often `wavetune sweep` finds a true gain, and invents a false one.

Each run is a whole sweep of one kernel on the stand-in runtime, with its own
seed. The times are scripted, so this measures the decision and no GPU.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from common import BUILD, HERE, Row, run

KERNEL = HERE.parents[1] / "test" / "Sweep" / "Inputs" / "scale.ll"
STAND_IN = BUILD / "test" / "standin" / "libamdhip64.so.6"
FAST_OCCUPANCY = 4
LEAST_FOUND, MOST_INVENTED = 0.95, 0.05


def write_spec(directory: Path, workloads: int, max_rounds: int) -> Path:
    arguments = [{"type": "f32", "count": 64}, {"type": "f32", "value": 2}]
    launches = [
        {"name": f"grid{grid}", "grid": grid, "block": 64, "args": arguments}
        for grid in range(1, workloads + 1)
    ]
    kernel = {"name": "scale", "max_threads": 256, "workloads": launches}
    spec = directory / "scale.yaml"
    spec.write_text(
        json.dumps({"source": str(KERNEL), "max_rounds": max_rounds, "kernels": kernel})
    )
    return spec


def sweep(spec: Path, gain: float, noise: float, seed: int) -> list[Row]:
    env = os.environ | {
        "WAVETUNE_HIP_LIBRARY": str(STAND_IN),
        "WAVETUNE_STANDIN_FACTORS": f"{FAST_OCCUPANCY}={1 / (1 + gain)}",
        "WAVETUNE_STANDIN_NOISE": str(noise),
        "WAVETUNE_STANDIN_SEED": str(seed),
    }
    database = spec.with_name(f"{seed}.db")
    command = (BUILD / "bin" / "wavetune", "sweep", spec, "--db", database)
    rows: list[Row] = json.loads(run(*command, "--device", "hip", "--json", env=env))
    return rows


def winners(spec: Path, gain: float, noise: float, seeds: range) -> list[Row]:
    """The chosen outcome of each sweep that does not leave the kernel alone."""
    sweeps = [sweep(spec, gain, noise, seed) for seed in seeds]
    samples = statistics.mean(
        sum(workload["samples"] for row in rows for workload in row["workloads"])
        for rows in sweeps
    )
    print(f"gain of {gain:.0%}: {len(sweeps[0])} outcomes, {samples:.0f} samples a run")
    return [
        row for rows in sweeps for row in rows if row["chosen"] and row["waves_per_eu"]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="of each kind")
    parser.add_argument("--gain", type=float, default=0.05)
    parser.add_argument("--noise", type=float, default=0.03, help="of one launch")
    parser.add_argument("--workloads", type=int, default=1)
    parser.add_argument("--max-rounds", type=int, default=200)
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    if not STAND_IN.is_file():
        parser.error(f"there is no {STAND_IN}; build WavetuneStandInHip first")

    with tempfile.TemporaryDirectory() as directory:
        spec = write_spec(Path(directory), args.workloads, args.max_rounds)
        chosen = winners(spec, args.gain, args.noise, range(args.runs))
        found = sum(row["occupancy"] == FAST_OCCUPANCY for row in chosen)
        print(f"  found in {found} of {args.runs} runs", flush=True)
        invented = len(winners(spec, 0, args.noise, range(args.runs, 2 * args.runs)))
        print(f"  invented in {invented} of {args.runs} runs")
    if found < LEAST_FOUND * args.runs or invented > MOST_INVENTED * args.runs:
        sys.exit(
            f"error: the goal is to find {LEAST_FOUND:.0%} "
            f"and to invent at most {MOST_INVENTED:.0%}"
        )


if __name__ == "__main__":
    main()
