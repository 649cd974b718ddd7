# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks `wavetune metrics` against the formulas: PROFILES SCRATCH."""

import csv
import json
import math
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import mean

XCDS = {"MI100": 1, "MI200": 1, "MI300A": 6, "MI300X": 8}


def read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def formulas(profile: Path, xcds: int) -> dict[str, float]:
    cus = int(read(profile / "sysinfo.csv")[0]["cu_per_gpu"])
    expected = {}
    for field, name, counter, scale in [
        ("valu_utilization", "pmc_perf", "SQ_ACTIVE_INST_VALU", 100 / cus),
        ("mfma_utilization", "pmc_perf", "SQ_VALU_MFMA_BUSY_CYCLES", 25 / cus),
        ("wavefront_occupancy", "SQ_LEVEL_WAVES", "SQ_ACCUM_PREV_HIRES", 1),
    ]:
        rows = read(profile / f"{name}.csv")
        if counter in rows[0]:
            expected[field] = scale * mean(
                float(row[counter]) * xcds / float(row["GRBM_GUI_ACTIVE"])
                for row in rows
            )
    return expected


def disguise(profile: Path, copy: Path) -> None:
    copy.mkdir(parents=True, exist_ok=True)
    for path in profile.iterdir():
        shutil.copyfile(path, copy / path.name)
    row = read(profile / "sysinfo.csv")[0]
    row.update(gpu_model="AMD Radeon Graphics", num_xcd="1")
    with (copy / "sysinfo.csv").open("w", newline="") as file:
        csv.writer(file).writerows([list(row), list(row.values())])


def metrics(profile: Path) -> subprocess.CompletedProcess[str]:
    command = ["wavetune", "metrics", str(profile), "--json"]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def main() -> None:
    profiles, scratch = map(Path, sys.argv[1:])
    for name, xcds in XCDS.items():
        real = metrics(profiles / name)
        (row,) = json.loads(real.stdout)
        expected = formulas(profiles / name, xcds)
        assert (row["num_xcd"], real.stderr) == (xcds, ""), real
        assert ("mfma_utilization" in row) == ("mfma_utilization" in expected), row
        for field, value in expected.items():
            assert math.isclose(row[field], value, rel_tol=1e-12), (name, field)
            assert row[field] <= (100 if "util" in field else row["allowed_occupancy"])

        disguise(profiles / name, scratch / name)
        generic = metrics(scratch / name)
        assert generic.stdout == real.stdout, generic
        assert (f"using {xcds}" in generic.stderr) == (xcds > 1), generic


if __name__ == "__main__":
    main()
