#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compares the tiles that the cost model and AMD's Origami choose.

Both choose among the tiles of the exhaustive space. Every figure is one
model's estimate, and nothing is timed. origami_install.py builds Origami.
"""

import argparse
import importlib
import json
import statistics
import sys
from pathlib import Path
from typing import Any, NamedTuple

from common import BUILD, Row, run

CHIPS = ["MI300X", "MI355X", "MI250X", "Radeon_RX_7900_XTX", "Radeon_RX_9070_XT"]
TYPES = {"f32": "Float", "f16": "Half", "bf16": "BFloat16", "i8": "Int8"}
OUTPUT_TYPES = TYPES | {"i32": "Int32"}
NON_TEMPORAL = 4
CLOSE = 1.1

Tile = tuple[int, int, int]


class Outcome(NamedTuple):
    ours: Row
    theirs: Row
    # Each model's estimate of the other's pick, over that of its own. Origami
    # gives none for a tile that it rules out.
    by_us: float
    by_origami: float | None


def tile_of(candidate: Row) -> Tile:
    return candidate["tile_m"], candidate["tile_n"], candidate["tile_k"]


class Origami:
    """Origami is column-major, so it gets the transposed product, B'A'."""

    def __init__(self, chip: Row) -> None:
        try:
            self.api: Any = importlib.import_module("origami")
        except ImportError:
            sys.exit("error: run this with the Python that origami_install.py names")
        architecture = getattr(self.api.architecture_t, chip["processor"], None)
        if architecture is None:
            sys.exit(f"error: Origami does not know {chip['processor']}")
        self.hardware = self.api.get_hardware_for_arch(
            architecture,
            chip["units"],
            chip["lds_bytes"],
            chip["l2_bytes"],
            round(chip["gigahertz"] * 1e6),
        )
        if chip["num_xcd"] != self.hardware.NUM_XCD:
            sys.exit(f"error: Origami's rates are for {self.hardware.NUM_XCD} XCDs")

    def problem(self, flags: dict[str, str]) -> object:
        api = self.api
        problem = api.problem_t()
        problem.size = api.dim3_t(*(int(flags[name]) for name in ("-n", "-m", "-k")))
        problem.batch = int(flags["-g"])
        transposes = {"true": api.transpose_t.T, "false": api.transpose_t.N}
        problem.a_transpose = transposes[flags["-transB"]]
        problem.b_transpose = transposes[flags["-transA"]]
        inputs = getattr(api.data_type_t, TYPES[flags["-t"]])
        problem.a_dtype = problem.b_dtype = problem.mi_dtype = inputs
        output = getattr(api.data_type_t, OUTPUT_TYPES[flags["-out_datatype"]])
        problem.c_dtype = problem.d_dtype = output
        return problem

    def cycles(self, problem: object, candidate: Row) -> float | None:
        config = self.api.config_t()
        m, n, k = tile_of(candidate)
        size = candidate["instruction"]
        config.mt = self.api.dim3_t(n, m, k)
        config.mi = self.api.dim3_t(size, size, candidate["instruction_k"])
        config.occupancy = candidate["blocks_per_unit"]
        # It takes each tile with just one choice of cache hints.
        for hints in ((0, 0), (NON_TEMPORAL, 0), (0, NON_TEMPORAL)):
            config.cache_hints_a, config.cache_hints_b = hints
            cycles: float = self.api.compute_total_latency(
                problem, self.hardware, config, self.hardware.N_CU
            )
            if cycles < sys.float_info.max:
                return cycles
        return None


def compare(origami: Origami, flags: dict[str, str], space: list[Row]) -> Outcome | str:
    """Returns the reason where there is nothing to compare."""
    heuristic = space[0]
    if flags["-t"] not in TYPES or flags["-out_datatype"] not in OUTPUT_TYPES:
        return "this script does not map the types"
    if not heuristic["instruction"]:
        return "the heuristic uses no matrix instruction"
    # Origami has no say in waves or pipelines, so a tile gets the best of those.
    best: dict[Tile, Row] = {tile_of(heuristic): heuristic}
    for candidate in sorted(space, key=lambda row: row["estimate"]):
        if candidate["instruction"] == heuristic["instruction"]:
            best.setdefault(tile_of(candidate), candidate)
    problem = origami.problem(flags)
    cycles = {
        tile: estimate
        for tile, candidate in best.items()
        if (estimate := origami.cycles(problem, candidate))
    }
    if not cycles:
        return "Origami rules out every tile"
    pick = min(cycles, key=cycles.__getitem__)
    ours = cycles.get(tile_of(heuristic))
    return Outcome(
        heuristic,
        best[pick],
        best[pick]["estimate"] / heuristic["estimate"],
        ours / cycles[pick] if ours else None,
    )


def spell(candidate: Row) -> str:
    split = f"/{candidate['split_k']}" if candidate["split_k"] > 1 else ""
    return "x".join(map(str, tile_of(candidate))) + split


def summarize(outcomes: list[Outcome]) -> None:
    same = sum(tile_of(o.ours)[:2] == tile_of(o.theirs)[:2] for o in outcomes)
    print(f"the same M and N of the tile: {same} of {len(outcomes)}")
    for label, ratios in (
        ("Origami's pick, by our estimate", [o.by_us for o in outcomes]),
        ("our pick, by Origami's", [o.by_origami for o in outcomes if o.by_origami]),
    ):
        if ratios:
            print(
                f"{label}: geometric mean {statistics.geometric_mean(ratios):.3f}, "
                f"worst {max(ratios):.2f}, within {CLOSE - 1:.0%} for "
                f"{sum(ratio <= CLOSE for ratio in ratios)} of {len(ratios)}"
            )


def report(name: str, configs: Path) -> None:
    chip = json.loads(run(BUILD / "bin" / "origami-candidates", name, configs))
    origami = Origami(chip)
    print(f"\n{name}: estimated regret for the other's pick (estimates, not times)")
    print(f"{'GxMxNxK':<28}{'wavetune':<15}{'Origami':<15}by wavetune  by Origami")
    outcomes = []
    for entry in chip["problems"]:
        words = entry["problem"].split()
        flags = dict(zip(words[::2], words[1::2], strict=True))
        layout = "".join("NT"[flags[f"-trans{x}"] == "true"] for x in "AB")
        sizes = "x".join(flags[f"-{x}"] for x in "gmnk")
        print(f"{flags['-t']:<5}{layout} {sizes:<20}", end="")
        outcome = compare(origami, flags, entry["candidates"])
        if isinstance(outcome, str):
            print(f"left out: {outcome}")
            continue
        outcomes.append(outcome)
        theirs = f"{outcome.by_origami:.2f}" if outcome.by_origami else "ruled out"
        print(
            f"{spell(outcome.ours):<15}{spell(outcome.theirs):<15}"
            f"{outcome.by_us:>11.2f}{theirs:>12}"
        )
    summarize(outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", type=Path, help="a file of GEMMs")
    parser.add_argument("--chips", nargs="+", default=CHIPS)
    args = parser.parse_args()
    for name in args.chips:
        report(name, args.configs)


if __name__ == "__main__":
    main()
