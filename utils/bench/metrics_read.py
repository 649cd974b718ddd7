#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times `wavetune metrics` on large generated counter files.

The peer is Python's csv module, which only cuts the same file into cells. A
million rows must take under 10 s and 200 MB.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import BUILD

MAX_SECONDS = 10
MAX_MEGABYTES = 200
COUNTERS = [
    "MeanOccupancyPerCU",
    "GRBM_GUI_ACTIVE",
    "SQ_ACTIVE_INST_VALU",
    "SQ_VALU_MFMA_BUSY_CYCLES",
]
HEADER = (
    "Dispatch_Id,Agent_Id,Kernel_Name,Workgroup_Size,LDS_Block_Size,VGPR_Count,"
    "Accum_VGPR_Count,SGPR_Count,Start_Timestamp,End_Timestamp"
)


def dispatch(index: int) -> str:
    kernel = f'"void kernel_{index % 200}<float, 256>(float const*, float*, int)"'
    return f"{index},4,{kernel},256,0,64,8,32,{10**15 + index},{10**15 + index + 9}"


def row_per_counter(rows: int, counters: int) -> Iterator[str]:
    yield f"{HEADER},Counter_Name,Counter_Value\n"
    for row in range(rows):
        index, counter = divmod(row, counters)
        value = random.uniform(1e5, 2e5) if counter else random.uniform(1, 28)
        yield f'{dispatch(index)},"{COUNTERS[counter]}",{value:.6f}\n'


def row_per_dispatch(rows: int, counters: int) -> Iterator[str]:
    others = range(counters - len(COUNTERS))
    yield ",".join([HEADER, *(f"TCC_HIT[{i}]" for i in others), *COUNTERS]) + "\n"
    filler = ",".join(str(random.randrange(10**5)) for _ in others)
    for row in range(rows):
        yield f"{dispatch(row)},{filler},20,{random.randrange(10**5, 10**6)},9999,0\n"


def measure(wavetune: Path, path: Path) -> tuple[float, float]:
    """Returns the seconds and the peak megabytes."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(
            [wavetune, "metrics", path, "--target", "MI300X"], stdout=log, stderr=log
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode != 0:
            log.seek(0)
            sys.exit(log.read())
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def time_peer(path: Path) -> float:
    start = time.perf_counter()
    with path.open(newline="") as file:
        for _ in csv.reader(file):
            pass
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10**6)
    parser.add_argument("--wavetune", type=Path, default=BUILD / "bin" / "wavetune")
    args = parser.parse_args()
    if args.rows < 100:
        parser.error("--rows must be at least 100")

    random.seed(0)
    over = False
    print(f"{'file':44} {'MB':>5} {'s':>6} {'peak MB':>8} {'peer s':>7} ratio")
    for name, layout, rows, counters in [
        ("rocprofv3", row_per_counter, args.rows, 4),
        ("rocprofv3", row_per_counter, args.rows, 1),
        ("pmc_perf.csv", row_per_dispatch, args.rows, 20),
        ("pmc_perf.csv", row_per_dispatch, args.rows // 100, 2700),
    ]:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory) / name
            with path.open("w") as file:
                file.writelines(layout(rows, counters))
            seconds, peak = measure(args.wavetune, path)
            peer = time_peer(path)
            label = f"{name}, {rows} rows, {counters} counters"
            print(
                f"{label:44} {path.stat().st_size / 1e6:5.0f} {seconds:6.2f} "
                f"{peak:8.0f} {peer:7.2f} {seconds / peer:5.2f}"
            )
        over |= seconds >= MAX_SECONDS or peak >= MAX_MEGABYTES
    if over:
        sys.exit(f"error: a file took {MAX_SECONDS} s or {MAX_MEGABYTES} MB")


if __name__ == "__main__":
    main()
