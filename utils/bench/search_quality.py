#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The search's quality by budget, and with helpful and misleading priors."""

import random
import tempfile
from pathlib import Path

from search_common import (
    kernel_of,
    parser_for,
    print_header,
    print_row,
    qualities,
    read_space,
    summary,
    write_space,
)


def print_curve(spaces: list[Path], budgets: list[int], seeds: int) -> None:
    print_header("trials", *(space.stem for space in spaces), "mean")
    for budget in budgets:
        found = [qualities(space, budget, seeds) for space in spaces]
        print_row(budget, *map(summary, found), summary(*found))


def misled(space: Path, how: str, seeds: int) -> list[float]:
    """The prior is the space itself, with its times reversed or shuffled."""
    names, times = read_space(space)
    points = sorted(times, key=times.__getitem__)
    wrong = sorted(times.values(), reverse=True)
    found = []
    with tempfile.TemporaryDirectory() as folder:
        prior = Path(folder, "prior.csv")
        for seed in range(seeds):
            if how == "shuffled":
                random.Random(seed).shuffle(wrong)
            if how == "shuffled" or seed == 0:
                write_space(prior, names, dict(zip(points, wrong, strict=True)))
            found += qualities(space, 60, 1, f"--seed={seed}", "--prior", prior)
    return found


def print_siblings(spaces: list[Path], seeds: int) -> None:
    print_header("space", "prior", "20 trials with it", "60 without")
    helped, alone = [], []
    for space in spaces:
        for prior in spaces:
            if prior != space and kernel_of(prior) == kernel_of(space):
                helped.append(qualities(space, 20, seeds, "--prior", prior))
                alone.append(qualities(space, 60, seeds))
                print_row(
                    space.stem, prior.stem, summary(helped[-1]), summary(alone[-1])
                )
    if helped:
        print_row("mean", "", summary(*helped), summary(*alone))


def print_misled(spaces: list[Path], seeds: int) -> None:
    print_header("prior, 60 trials", *(space.stem for space in spaces), "mean")
    for how in ("reversed", "shuffled"):
        found = [misled(space, how, seeds) for space in spaces]
        print_row(how, *map(summary, found), summary(*found))


def main() -> None:
    parser = parser_for(__doc__, seeds=100)
    parser.add_argument(
        "--budgets", nargs="+", type=int, default=[10, 20, 40, 60, 100, 200]
    )
    parser.add_argument("--only", choices=["curve", "siblings", "misled"])
    args = parser.parse_args()
    if args.only in (None, "curve"):
        print_curve(args.spaces, args.budgets, args.seeds)
    if args.only in (None, "siblings"):
        print_siblings(args.spaces, args.seeds)
    if args.only in (None, "misled"):
        print_misled(args.spaces, args.seeds)


if __name__ == "__main__":
    main()
