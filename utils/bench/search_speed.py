#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The longest that choosing one trial takes in a made-up space of 100,000 points."""

import itertools
import math
import random
import tempfile
from pathlib import Path

from search_common import Times, print_header, print_row, replay, write_space

SIZES = [10, 10, 5, 5, 5, 2, 2, 2]


def make_times(seed: int) -> Times:
    noise = random.Random(seed)
    return {
        tuple(map(str, point)): noise.uniform(1, 1.2)
        * (1 + sum(math.log(value / 3) ** 2 for value in point))
        for point in itertools.product(*(range(1, size + 1) for size in SIZES))
    }


def main() -> None:
    names = [f"p{i}" for i in range(len(SIZES))]
    print_header("trials", "prior", "batch", "slowest choice, ms")
    with tempfile.TemporaryDirectory() as folder:
        space, prior = Path(folder, "space.csv"), Path(folder, "prior.csv")
        write_space(space, names, make_times(0))
        write_space(prior, names, make_times(1))
        for budget, priors, batch in (60, 0, 1), (200, 0, 1), (2000, 1, 8):
            flags = [f"--batch={batch}", *[f"--prior={prior}"] * priors]
            (row,) = replay(space, budget, 1, "--time-choices", *flags)
            print_row(budget, priors, batch, f"{row['slowest_choice_ms']:.1f}")


if __name__ == "__main__":
    main()
