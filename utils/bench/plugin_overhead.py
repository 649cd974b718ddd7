#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Measures what the LLVM plugin adds to the compilation of a HIP file.

Each pair compiles host and device code at -O3 with and without the plugin, in
alternating order. Every kernel has an entry with a fingerprint to check.
"""

import argparse
import json
import os
import resource
import statistics
import tempfile
from pathlib import Path

from common import BUILD, HERE, run

PLUGIN = BUILD / "lib" / "WavetuneLLVMPlugin.so"


def cpu_seconds(command: list[str | Path], env: dict[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(*command, env=env)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def make_database(directory: Path, command: list[str | Path], others: int) -> Path:
    tool = BUILD / "bin" / "wavetune"
    database, receipt = directory / "t.db", directory / "receipt"
    entry = ["--target", "gfx942", "--kernel", "other", "--waves-per-eu", "4,8"]
    run(tool, "db", "set", "--db", database, *entry)
    template = json.loads(run(tool, "db", "export", "--db", database))
    env = os.environ | {"WAVETUNE_DB": str(database), "WAVETUNE_RECEIPT": str(receipt)}
    run(*command, env=env)
    seen = [json.loads(line) for line in receipt.read_text().splitlines()]
    rows = [{name: row[name] for name in ("kernel", "fingerprint")} for row in seen]
    rows += [{"kernel": f"other_{index}"} for index in range(others)]
    lines = directory / "entries.jsonl"
    lines.write_text("".join(json.dumps(template | row) + "\n" for row in rows))
    run(tool, "db", "import", "--db", database, lines)
    return database


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=HERE / "sweep_dry_run.hip")
    parser.add_argument("--pairs", type=int, default=15)
    parser.add_argument("--entries", type=int, default=100, help="for other kernels")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        config = HERE.parent / "debian-hip.cfg"
        plain: list[str | Path] = ["clang++-22", f"--config={config}", "-O3", "-c"]
        plain += ["--offload-arch=gfx942", "-x", "hip", args.source]
        plain += ["-o", directory / "out.o"]
        tuned = [*plain, f"-fpass-plugin={PLUGIN}"]
        database = make_database(directory, tuned, args.entries)
        env = os.environ | {"WAVETUNE_DB": str(database)}
        pairs = []
        for index in range(args.pairs):
            step = 1 if index % 2 else -1
            times = [cpu_seconds(command, env) for command in [plain, tuned][::step]]
            pairs.append(times[::step])
    ratios = [with_plugin / without for without, with_plugin in pairs]
    low, median, high = statistics.quantiles(ratios, n=4)
    print(f"without the plugin: {statistics.median(pair[0] for pair in pairs):.3f} s")
    print(f"ratio with it: {median:.4f} (quartiles {low:.4f} and {high:.4f})")


if __name__ == "__main__":
    main()
