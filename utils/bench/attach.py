#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Measures the time that the attach pass adds to a run of stock mlir-opt.

The database's entries are made up: they have parameters, but no times.
"""

import argparse
import json
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

TARGET = "MI300X"
LIMIT_MS = 20


class Shape(NamedTuple):
    m: int
    n: int
    k: int


class Sample(NamedTuple):
    wall_ms: float
    cpu_ms: float


def run(command: list[str]) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"error: {' '.join(command)} failed:\n{result.stderr}")
    return result.stdout


def timed(command: list[str]) -> Sample:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    run(command)
    wall = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Sample(wall * 1e3, cpu * 1e3)


def distinct_shapes(count: int) -> list[Shape]:
    """Multiples of 8 from 64 to 16384, spread evenly over their logarithms."""
    generator = random.Random(1)
    shapes: dict[Shape, None] = {}
    while len(shapes) < count:
        sizes = (8 * round(2 ** generator.uniform(3, 11)) for _ in range(3))
        shapes[Shape(*sizes)] = None
    return list(shapes)


def key(shape: Shape) -> str:
    return (
        "-t f16 -out_datatype f16 -transA false -transB false -g 1 "
        f"-m {shape.m} -n {shape.n} -k {shape.k} -accumulate true"
    )


def build_database(wavetune: str, shapes: list[Shape], directory: Path) -> Path:
    lines, database = directory / "entries.jsonl", directory / "entries.db"
    lines.touch()
    lookup = [wavetune, "db", "lookup", "--json", "--db", str(lines)]
    lookup += ["--target", TARGET, "--config", key(Shape(1024, 1024, 1024))]
    entry = {"target": TARGET, "params": json.loads(run(lookup))[0]["params"]}
    with lines.open("w", encoding="utf-8") as file:
        for shape in shapes:
            print(json.dumps(entry | {"problem": key(shape)}), file=file)
    sample = timed([wavetune, "db", "import", str(lines), "--db", str(database)])
    print(
        f"imported {len(shapes)} entries in {sample.wall_ms / 1e3:.1f} s; "
        f"the file has {database.stat().st_size / 1e6:.0f} MB"
    )
    return database


def matmul(index: int, shape: Shape, element: str) -> str:
    m, n, k = shape
    a, b, c = (f"tensor<{x}x{y}x{element}>" for x, y in ((m, k), (k, n), (m, n)))
    return (
        f"func.func @f{index}(%a: {a}, %b: {b}, %c: {c}) -> {c} {{\n"
        f"  %r = linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}\n"
        f"  return %r : {c}\n}}\n"
    )


def compare(
    without: list[str], attach: list[str], repeats: int
) -> tuple[Sample, Sample]:
    """The medians of the time without the pass, and of what the pass adds."""
    bases: list[Sample] = []
    added: list[Sample] = []
    for repeat in range(repeats):
        if repeat % 2:
            base, full = timed(without), timed(attach)
        else:
            full, base = timed(attach), timed(without)
        bases.append(base)
        added.append(Sample(full.wall_ms - base.wall_ms, full.cpu_ms - base.cpu_ms))
    return (
        Sample(*map(statistics.median, zip(*bases, strict=True))),
        Sample(*map(statistics.median, zip(*added, strict=True))),
    )


def measure(opt: list[str], database: Path, match: str, repeats: int) -> bool:
    """Prints one row, and returns whether the pass stayed within its limit."""
    pipeline = f"wavetune-attach-gemm-params{{db={database} target={TARGET}}}"
    without = [*opt, "--pass-pipeline=builtin.module()"]
    attach = [*opt, f"--pass-pipeline=builtin.module({pipeline})"]
    output = run(attach)
    matches = re.findall(r'wavetune\.match = "([\w-]+)"', output)
    if matches != [match] * output.count("linalg.matmul"):
        sys.exit(f"error: expected only '{match}', but got {sorted(set(matches))}")
    base, added = compare(without, attach, repeats)
    print(
        f"{match:<10} {base.wall_ms:10.1f} {added.wall_ms:9.1f} "
        f"{added.cpu_ms:13.1f} {1 + added.wall_ms / base.wall_ms:6.2f}"
    )
    return added.wall_ms < LIMIT_MS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    root = Path(__file__).resolve().parents[2]
    parser.add_argument("--build", type=Path, default=root / "build")
    parser.add_argument("--mlir-opt", default="mlir-opt-22")
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--matmuls", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=21)
    args = parser.parse_args()
    if not 1 <= args.matmuls <= args.entries <= 10**7 or args.repeats < 1:
        parser.error("expected 1 <= matmuls <= entries <= 10000000, repeats >= 1")
    for tool in (args.mlir_opt, args.build / "bin" / "wavetune"):
        if not shutil.which(tool):
            parser.error(f"cannot run '{tool}'; see --build and --mlir-opt")
    return args


def main() -> int:
    args = parse_arguments()
    shapes = distinct_shapes(args.entries + args.matmuls)
    stored, absent = shapes[: args.entries], shapes[args.entries :]
    cases = {
        "exact": (random.Random(2).sample(stored, args.matmuls), "f16"),
        "nearest": (absent, "f16"),
        "heuristic": (absent, "f32"),
    }
    plugin = args.build / "lib" / "WavetuneMLIRPlugin.so"
    passed = True
    with tempfile.TemporaryDirectory() as name:
        wavetune = str(args.build / "bin" / "wavetune")
        database = build_database(wavetune, stored, Path(name))
        module = Path(name) / "module.mlir"
        opt = [args.mlir_opt, f"--load-pass-plugin={plugin}", str(module)]
        print("match      without ms  added ms  added CPU ms  ratio")
        for match, (asked, element) in cases.items():
            functions = (matmul(i, shape, element) for i, shape in enumerate(asked))
            module.write_text("".join(functions), encoding="utf-8")
            passed &= measure(opt, database, match, args.repeats)
    print(f"under {LIMIT_MS} ms: {'yes' if passed else 'no'}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
