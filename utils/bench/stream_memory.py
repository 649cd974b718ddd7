#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The memory and time of reading out a large, made-up database.

The peer is Python's sqlite3 module writing the same rows, unsorted and unchecked.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from common import BUILD, run
from import_tsv import measure

COMMANDS = ["db list --all", "db list --all --json", "db export", "report -o -"]
PEER = """import csv, sqlite3, sys
rows = "SELECT * FROM keys JOIN trials ON key_id = id"
csv.writer(sys.stdout).writerows(sqlite3.connect(sys.argv[1]).execute(rows))"""


def write_trials(path: Path, count: int, keys: int) -> None:
    with path.open("w") as file:
        for trial in range(count):
            key = trial * 15485863 % keys
            sizes = f"-m {key % 1000 + 1} -n {key // 1000 + 1} -k 64"
            row = {
                "target": "MI300X",
                "problem": f"-t f16 -transA 0 -transB 1 {sizes}",
                "params": f"wt1:group_m={trial // keys % 64 + 1}",
                "us": 1 + trial % 977,
                "origin": "measured",
                "created": trial,
            }
            print(json.dumps(row), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1_000_000)
    parser.add_argument("--keys", type=int, default=25_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows, database = Path(folder, "t.jsonl"), Path(folder, "t.db")
        write_trials(rows, args.trials, args.keys)
        run(BUILD / "bin/wavetune", "db", "import", "--db", database, rows)
        peer = measure(sys.executable, "-c", PEER, database)
        for command in COMMANDS:
            cost = measure(BUILD / "bin/wavetune", *command.split(), "--db", database)
            print(
                f"{command}: {cost.megabytes:.0f} MB, {cost.seconds:.1f} s,",
                f"{cost.seconds / peer.seconds:.1f} times the peer's time",
                flush=True,
            )


if __name__ == "__main__":
    main()
