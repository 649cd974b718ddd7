#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Measures a first and a second `wavetune tune` on a new database.

Memory is the peak, sampled 20 times a second, of the resident sets of all its
processes added up. That counts a shared library once in each, so it errs high.
Other options are passed on to `wavetune tune`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WAVETUNE_BUILD_DIR", ROOT / "build"))
SAMPLE_SECONDS = 0.05


def resident_bytes(pid: int) -> int:
    """Of a process and its descendants. One that has just ended counts as 0."""
    process = Path("/proc") / str(pid)
    try:
        pages = int((process / "statm").read_text().split()[1])
        children = [
            int(child)
            for task in (process / "task").iterdir()
            for child in (task / "children").read_text().split()
        ]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(resident_bytes, children))


def measure(label: str, command: list[str]) -> None:
    ended = threading.Event()
    samples: list[int] = []

    def sample(pid: int) -> None:
        samples.append(resident_bytes(pid))
        while not ended.wait(SAMPLE_SECONDS):
            samples.append(resident_bytes(pid))

    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        sampler = threading.Thread(target=sample, args=[process.pid], daemon=True)
        sampler.start()
        output, _ = process.communicate()
    seconds = time.monotonic() - start
    ended.set()
    sampler.join()
    if process.returncode != 0:
        sys.exit(f"error: the {label} run ended with code {process.returncode}")
    rows = json.loads(output)
    print(
        f"{label} run: {seconds:.2f} s, {max(samples) / 1e6:.0f} MB, "
        f"{len(rows)} problems, {sum(row['trials'] for row in rows)} trials",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("-c", dest="configs", required=True, help="a list of GEMMs")
    parser.add_argument("--db", type=Path, help="keep the database in this new file")
    parser.add_argument("--wavetune", type=Path, default=BUILD / "bin" / "wavetune")
    args, options = parser.parse_known_args()
    if args.db and args.db.exists():
        parser.error(f"{args.db} exists; the first run needs a new database")
    if not args.wavetune.is_file():
        parser.error(f"there is no {args.wavetune}; run utils/quickstart first")
    if not Path("/proc/thread-self/children").exists():
        sys.exit("error: this kernel's /proc does not list a process's children")

    with tempfile.TemporaryDirectory() as directory:
        database = args.db or Path(directory) / "tuned.db"
        command = [str(args.wavetune.resolve()), "tune", "-c", args.configs]
        command += ["--db", str(database), "--json", *options]
        measure("first", command)
        measure("second", command)


if __name__ == "__main__":
    main()
