# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What the search benchmarks share: measured spaces, replays and intervals."""

import argparse
import csv
import math
import statistics
from collections.abc import Sequence
from pathlib import Path

from common import BUILD, Row, rows_of

Point = tuple[str, ...]
# A failed point takes an infinite time.
Times = dict[Point, float]


def parser_for(description: str | None, seeds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "spaces", nargs="+", type=Path, help="measured spaces, named KERNEL-GPU.csv"
    )
    parser.add_argument("--seeds", type=int, default=seeds)
    return parser


def kernel_of(space: Path) -> str:
    return space.stem.split("-")[0]


def read_space(path: Path) -> tuple[list[str], Times]:
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    return header[:-1], {
        tuple(row[:-1]): math.inf if row[-1] == "failed" else float(row[-1])
        for row in rows
    }


def write_space(path: Path, names: list[str], times: Times) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*names, "time_ms"])
        for point, time in times.items():
            writer.writerow([*point, "failed" if math.isinf(time) else time])


def replay(space: Path, budget: int, seeds: int, *flags: str | Path) -> list[Row]:
    options = [f"--budget={budget}", f"--repeats={seeds}", *flags]
    return rows_of(BUILD / "bin/wavetune", "replay", space, *options)


def qualities(space: Path, budget: int, seeds: int, *flags: str | Path) -> list[float]:
    return [row["quality"] for row in replay(space, budget, seeds, *flags)]


def margin(*samples: Sequence[float]) -> float:
    """Half the 95% interval of a sum or difference of the samples' means."""
    return 1.96 * math.sqrt(sum(statistics.variance(s) / len(s) for s in samples))


def summary(*samples: Sequence[float]) -> str:
    """The mean of the samples' means, with its interval."""
    mean = statistics.mean(statistics.mean(s) for s in samples)
    return f"{mean:.3f} ± {margin(*samples) / len(samples):.3f}"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: object) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
