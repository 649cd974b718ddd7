#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Sends SIGKILL to `tune` and `db import` at random moments, and checks the rest.

After each kill, `db check` passes, no child stays, and no row is lost that was
stored or reported. A killed `tune` is run again until it ends, and must have made
no trial twice. A killed import leaves all of its rows or none. Tuning runs on the
stand-in GPU.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import sessions
from common import BUILD, Row, run

WAVETUNE = BUILD / "bin" / "wavetune"
BUDGET = 6
PROBLEMS = [f"-t f16 -transA 0 -transB 1 -m {m} -n 64 -k 64" for m in (64, 96, 128)]


def require(holds: object, complaint: str) -> None:
    if not holds:
        sys.exit(f"error: {complaint}")


def stored(database: Path) -> set[str]:
    if not database.exists():
        return set()
    run(WAVETUNE, "db", "check", "--db", database)
    return set(run(WAVETUNE, "db", "export", "--db", database).splitlines())


def check_no_repeat(lines: set[str]) -> None:
    """A problem has each trial once, and then one race, whose rows share a time."""
    by_problem: dict[str, list[Row]] = defaultdict(list)
    for row in map(json.loads, lines):
        require("failure" not in row, f"a kill was stored as a failure: {row}")
        by_problem[row["problem"]].append(row)
    require(len(by_problem) == len(PROBLEMS), "a problem was not tuned")
    for problem, rows in by_problem.items():
        races = [row["created"] for row in rows if row["winner"]]
        require(len(races) == 1, f"'{problem}' has {len(races)} winners")
        trials = [row for row in rows if row["created"] != races[0]]
        require(
            len({row["params"] for row in trials}) == len(trials),
            f"a trial of '{problem}' was repeated",
        )
        timed = len({row["created"] for row in trials})
        require(timed <= BUDGET, f"'{problem}' took {timed} trials")


class Killer:
    def __init__(self, directory: Path, seed: int) -> None:
        self.directory = directory
        self.database = directory / "t.db"
        self.log = directory / "log"
        self.random = random.Random(seed)
        self.counts: Counter[str] = Counter()
        self.longest_stay = 0.0

    def launch(self, words: list[str | Path], seconds: float | None) -> bool:
        """Returns whether the command had to be killed after `seconds`."""
        process = sessions.start(WAVETUNE, *words, "--db", self.database, log=self.log)
        try:
            process.wait(timeout=seconds)
        except subprocess.TimeoutExpired:
            process.kill()
        start = time.monotonic()
        status = sessions.wait_for_all(process)
        self.longest_stay = max(self.longest_stay, time.monotonic() - start)
        require(status in (0, -9), f"status {status}: {self.log.read_text()}")
        self.counts["runs that left a journal"] += Path(
            f"{self.database}-journal"
        ).exists()
        return status != 0

    def duration(self, words: list[str | Path]) -> float:
        start = time.monotonic()
        self.launch(words, None)
        return time.monotonic() - start

    def check_reported(self, lines: set[str]) -> None:
        winners = {row["problem"] for row in map(json.loads, lines) if row["winner"]}
        for problem in re.findall(
            r"^\[\d+/\d+\] .*?(-t .*): \S+ TFLOP/s", self.log.read_text(), re.M
        ):
            require(problem in winners, f"the result for '{problem}' was lost")
            self.counts["reported results found again"] += 1

    def kill_tunes(self, kills: int) -> None:
        words: list[str | Path] = ["tune", "--device", "hip", "--budget", str(BUDGET)]
        words += [f"--config={problem}" for problem in PROBLEMS]
        seconds = self.duration(words)
        while self.counts["kills of tune"] < kills:
            self.database.unlink()
            before: set[str] = set()
            killed = True
            while killed:
                spare = self.counts["kills of tune"] == kills
                moment = None if spare else self.random.uniform(0, seconds / 2)
                killed = self.launch(words, moment)
                self.counts["kills of tune"] += killed
                after = stored(self.database)
                require(before <= after, "a stored trial was lost")
                self.check_reported(after)
                before = after
            check_no_repeat(before)
            self.counts["lists tuned to the end"] += 1

    def kill_imports(self, kills: int, rows: int) -> None:
        """Imports into the database that tuning has left."""
        before = stored(self.database)
        base = shutil.copy(self.database, self.directory / "base.db")
        file = self.directory / "rows.jsonl"
        row = json.loads(min(before))
        file.write_text(
            "".join(json.dumps(row | {"created": n + 1}) + "\n" for n in range(rows))
        )
        words: list[str | Path] = ["db", "import", file]
        seconds = self.duration(words)
        whole = stored(self.database)
        require(len(whole) == len(before) + rows, "the import dropped rows")
        while self.counts["kills of db import"] < kills:
            # A journal that was never synced stays until the next write.
            Path(f"{self.database}-journal").unlink(missing_ok=True)
            shutil.copy(base, self.database)
            killed = self.launch(words, self.random.uniform(0, seconds))
            self.counts["kills of db import"] += killed
            allowed = [whole] if "trials" in self.log.read_text() else [before, whole]
            require(stored(self.database) in allowed, "an import was lost or split")
        self.launch(words, None)
        require(stored(self.database) == whole, "the last import did not finish")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--rows", type=int, default=20000, help="of each import")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name) / "tmp"
        scratch.mkdir()
        os.environ.update(
            TMPDIR=str(scratch),
            WAVETUNE_LOCK_DIR=name,
            WAVETUNE_SYSFS=name,
            WAVETUNE_HIP_LIBRARY=str(BUILD / "test/standin/libamdhip64.so.6"),
            WAVETUNE_STANDIN_MEMORY_MB="256",
        )
        killer = Killer(Path(name), args.seed)
        killer.kill_tunes(args.kills - args.kills // 2)
        killer.kill_imports(args.kills // 2, args.rows)
        for what, count in sorted(killer.counts.items()):
            print(f"{what}: {count}")
        print(f"temporary files left: {len(list(scratch.iterdir()))}")
        print(f"the last child ended within {killer.longest_stay:.2f} s")
    print("passed")


if __name__ == "__main__":
    main()
