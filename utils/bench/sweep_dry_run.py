#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times `wavetune sweep --dry-run` on three register-heavy HIP kernels.

The peer is one ordinary device compilation of the same file. A sweep by hand
needs one of those for each pair, even if it changes all kernels at once.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from common import BUILD, HERE, Row, rows_of, run

SOURCE = HERE / "sweep_dry_run.hip"
KERNELS = ["chain_step", "factor_mass", "contact_forces"]
COMPILER = "clang++-22"
FLAGS = [f"--config={HERE.parent / 'debian-hip.cfg'}", "-O3"]
TARGET = "gfx942"
LIMIT_SECONDS = 30


def time_sweep(directory: Path) -> tuple[float, list[Row]]:
    spec = directory / "spec.yaml"
    fields = {"source": str(SOURCE), "compiler": COMPILER, "flags": FLAGS}
    spec.write_text(json.dumps({**fields, "target": TARGET, "kernels": KERNELS}))
    start = time.monotonic()
    rows = rows_of(BUILD / "bin" / "wavetune", "sweep", spec, "--dry-run")
    return time.monotonic() - start, rows


def time_compiler(directory: Path) -> float:
    device = [f"--offload-arch={TARGET}", "--cuda-device-only", "-c"]
    start = time.monotonic()
    run(COMPILER, *FLAGS, *device, SOURCE, "-o", directory / "kernels.o")
    return time.monotonic() - start


def main() -> int:
    with tempfile.TemporaryDirectory() as directory:
        seconds, rows = time_sweep(Path(directory))
        once = time_compiler(Path(directory))
    pairs = 0
    for kernel in KERNELS:
        untuned, *others = [row for row in rows if row["kernel"] == kernel]
        pairs = sum(len(row["pairs"]) for row in [untuned, *others])
        print(
            f"{kernel}: {untuned['vgprs']} VGPRs untuned; {pairs} pairs, "
            f"{len(others)} distinct, {pairs - len(others)} collapsed"
        )
    print(f"dry run: {seconds:.1f} s (limit: {LIMIT_SECONDS} s)")
    print(
        f"one compilation: {once:.1f} s; the dry run takes "
        f"{seconds / (once * pairs):.2f} of the time of {pairs} in a row"
    )
    failed = any("reason" in row for row in rows)
    return 1 if failed or seconds >= LIMIT_SECONDS else 0


if __name__ == "__main__":
    sys.exit(main())
