#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Chooses among settings of the search with one kernel left out at a time.

Each kernel is scored with the candidate that does best on the other kernels.
"""

from statistics import mean

from search_common import (
    kernel_of,
    parser_for,
    print_header,
    print_row,
    qualities,
    summary,
)

# Changes to include/wavetune/Search/Settings.def.
CANDIDATES = [
    "",
    "rankWeight=0.5 switchWeight=0.3 powerOfTwoWeight=0.2 equalityWeight=0.05",
    "rankShare=1e-6",
    "weightSpread=1.3",
    "additiveVariance=0.3",
    "margin=1e-6",
    "oddSizeHandicap=1e-6",
    "randomTrials=12",
]
# The seeds that search_quality.py reports play no part in the choice.
FIRST_SEED = 5000


def main() -> None:
    args = parser_for(__doc__, seeds=100).parse_args()
    kernels = sorted({kernel_of(space) for space in args.spaces})
    if len(kernels) < 2:
        raise SystemExit("error: give the spaces of at least two kernels")
    print_header("change", *kernels)
    scores: dict[str, dict[str, float]] = {}
    for candidate in CANDIDATES:
        flags = [f"--seed={FIRST_SEED}", *(f"--setting={s}" for s in candidate.split())]
        scores[candidate] = {
            kernel: mean(
                mean(qualities(space, 60, args.seeds, *flags))
                for space in args.spaces
                if kernel_of(space) == kernel
            )
            for kernel in kernels
        }
        print_row(
            candidate or "none", *(f"{q:.3f}" for q in scores[candidate].values())
        )

    print_header("left out", "change chosen on the others", "quality")
    held_out: list[list[float]] = []
    for kernel in kernels:
        others = {
            candidate: mean(q for name, q in found.items() if name != kernel)
            for candidate, found in scores.items()
        }
        chosen = max(others, key=others.__getitem__)
        flags = [f"--setting={s}" for s in chosen.split()]
        left_out = [
            qualities(space, 60, args.seeds, *flags)
            for space in args.spaces
            if kernel_of(space) == kernel
        ]
        held_out += left_out
        print_row(kernel, chosen or "none", summary(*left_out))
    print_row("mean of the spaces", "", summary(*held_out))


if __name__ == "__main__":
    main()
