# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Sixteen processes use one new file at once: crowd.py MLIR_FILE [ROUNDS].

Each must succeed, and every row that one has reported must be there at the end.
"""

import json
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

PROCESSES = 16
BATCH = 50
GPUS = 3


def run(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, (command, done.stderr)
    assert "locked" not in done.stderr, (command, done.stderr)
    return done.stdout


def gemm(m: int, n: int) -> str:
    return f"-t f16 -transA 0 -transB 0 -m {m} -n {n} -k 64"


class Crowd:
    """A `tag` is a number that no other call has."""

    def __init__(self, database: str) -> None:
        self.database = database
        self.batches: list[int] = []
        self.kernels: list[str] = []
        self.tuned: list[dict[str, Any]] = []

    def db(self, *words: str) -> str:
        return run("wavetune", "db", *words, "--db", self.database)

    def add_batch(self, command: str, tag: int) -> None:
        row = {"target": "gfx950", "params": "tile_m=64", "runtime": f"batch {tag}"}
        lines = [json.dumps(row | {"problem": gemm(tag, n + 1)}) for n in range(BATCH)]
        file = Path(f"{self.database}.{tag}.jsonl")
        file.write_text("\n".join(lines))
        self.db(command, str(file))
        self.batches.append(tag)

    def set_kernel(self, tag: int) -> None:
        self.db("set", "--target=gfx942", f"--kernel=k{tag}", "--waves-per-eu=4,8")
        self.kernels.append(f"k{tag}")

    def tune(self, gpu: int, tag: int) -> None:
        options = [f"--device=hip:{gpu}", "--budget=2", "--json", "--db", self.database]
        output = run("wavetune", "tune", "--config", gemm(tag, 64), *options)
        self.tuned += json.loads(output)

    def wait_for_file(self) -> None:
        for _ in range(6000):
            if Path(self.database).exists():
                return
            time.sleep(0.01)

    def look_up(self, tag: int) -> None:
        """What was reported before a reader starts is there for it."""
        self.wait_for_file()
        stored = self.batches[-1:]
        config = gemm(stored[0] if stored else tag, BATCH)
        found = self.db("lookup", "--target=gfx950", "--config", config, "--json")
        assert not stored or json.loads(found)[0]["match"] == "exact", found

    def attach(self, _: int) -> None:
        self.wait_for_file()
        option = f"--wavetune-attach-gemm-params=db={self.database} target=gfx942"
        assert "wavetune.params" in run("wavetune-opt", sys.argv[1], option)

    def export(self, _: int = 0) -> list[dict[str, Any]]:
        """A reader never sees part of a batch."""
        self.wait_for_file()
        rows = [json.loads(line) for line in self.db("export").splitlines()]
        sizes = Counter(row["runtime"] for row in rows if row["target"] == "gfx950")
        assert set(sizes.values()) <= {BATCH}, sizes
        return rows

    def check(self, _: int = 0) -> None:
        self.wait_for_file()
        self.db("check")

    def verify(self) -> None:
        self.check()
        rows = self.export()
        assert {f"batch {tag}" for tag in self.batches} <= {r["runtime"] for r in rows}
        assert sorted(self.kernels) == sorted(
            r["kernel"] for r in rows if "kernel" in r
        )
        for result in self.tuned:
            own = [row for row in rows if row.get("problem") == result["problem"]]
            own = [row for row in own if row["target"] == result["target"]]
            assert len({row["params"] for row in own}) >= result["trials"] == 2
            assert [row["params"] for row in own if row["winner"]] == [result["params"]]

    def writers(self) -> list[Callable[[int], object]]:
        add = self.add_batch
        return [partial(add, "import"), partial(add, "merge"), self.set_kernel]

    def play(self, roles: list[Callable[[int], object]], rounds: int) -> None:
        assert len(roles) == PROCESSES
        start = threading.Barrier(PROCESSES)

        def act(seat: int) -> None:
            start.wait()
            for turn in range(rounds):
                roles[seat](1 + seat + turn * PROCESSES)

        with ThreadPoolExecutor(PROCESSES) as pool:
            list(pool.map(act, range(PROCESSES)))
        self.verify()


def main() -> None:
    rounds = int(sys.argv[2]) if len(sys.argv) > 2 else 3
    for race in range(rounds):
        crowd = Crowd(f"race{race}.db")
        crowd.play((crowd.writers() * PROCESSES)[:PROCESSES], 1)
    crowd = Crowd("mixed.db")
    tuners = [partial(crowd.tune, gpu) for gpu in range(GPUS)]
    readers = [crowd.look_up, crowd.attach, crowd.export]
    crowd.play([*tuners, *crowd.writers() * 2, *readers * 2, crowd.check], rounds)
    print(len(crowd.batches), "batches,", len(crowd.kernels), "kernels,", end=" ")
    print(len(crowd.tuned), "winners")


if __name__ == "__main__":
    main()
