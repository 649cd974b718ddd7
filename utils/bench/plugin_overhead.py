#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Measures what the LLVM plugin adds to the compilation of a HIP file.

Each pair compiles host and device code at -O3 with and without the plugin, in
alternating order. Every kernel has an entry with a fingerprint to check.

A whole compilation varies by more than the plugin costs. So that cost is also
timed where it stands out, in a run that only reads and writes the file's
unoptimised device IR. It counts twice, as the host's compiler loads the plugin too.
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


def time_pairs(
    plain: list[str | Path], env: dict[str, str], count: int
) -> list[list[float]]:
    """Seconds without and with the plugin."""
    commands = [plain, [*plain, f"-fpass-plugin={PLUGIN}"]]
    steps = [1 if index % 2 else -1 for index in range(count)]
    return [[cpu_seconds(each, env) for each in commands[::s]][::s] for s in steps]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=HERE / "sweep_dry_run.hip")
    parser.add_argument("--pairs", type=int, default=15)
    parser.add_argument("--entries", type=int, default=100, help="for other kernels")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        config = HERE.parent / "debian-hip.cfg"
        hip: list[str | Path] = ["clang++-22", f"--config={config}", "-O3", "-c"]
        hip += ["--offload-arch=gfx942", "-x", "hip", args.source]
        whole = [*hip, "-o", directory / "out.o"]
        tuned = [*whole, f"-fpass-plugin={PLUGIN}"]
        database = make_database(directory, tuned, args.entries)
        env = os.environ | {"WAVETUNE_DB": str(database)}
        pairs = time_pairs(whole, env, args.pairs)

        ir = directory / "device.bc"
        unoptimised = ["-emit-llvm", "-Xclang", "-disable-llvm-passes"]
        run(*hip, "--cuda-device-only", *unoptimised, "-o", ir)
        copy: list[str | Path] = ["clang-22", "--target=amdgcn-amd-amdhsa", "-nogpulib"]
        copy += ["-O0", "-c", "-emit-llvm", ir, "-o", directory / "copy.bc"]
        added = statistics.median(b - a for a, b in time_pairs(copy, env, 100))

    seconds = statistics.median(without for without, _ in pairs)
    low, median, high = statistics.quantiles((b / a for a, b in pairs), n=4)
    print(f"a whole compilation: {seconds:.3f} s")
    print(f"ratio with the plugin: {median:.3f} (quartiles {low:.3f} and {high:.3f})")
    print(f"the plugin alone: 2 x {added * 1e3:.1f} ms, or {2 * added / seconds:.2%}")


if __name__ == "__main__":
    main()
