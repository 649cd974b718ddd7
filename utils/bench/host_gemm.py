#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times tuned host kernels against oneDNN's matmul, on one thread.

Both read the same plain row-major operands, so packing counts for both. Run
`wavetune tune --device host` on the same list and database first.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("WAVETUNE_BUILD_DIR", HERE.parent.parent / "build"))

Row = dict[str, Any]


def run(*command: str | Path, env: dict[str, str] | None = None) -> str:
    """Returns the standard output of a command that must succeed."""
    try:
        done = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True)
    except OSError as error:
        sys.exit(f"error: cannot run {command[0]}: {error.strerror}")
    if done.returncode != 0:
        sys.exit(f"error: {command[0]} ended with code {done.returncode}")
    return done.stdout


def install_onednn() -> Path:
    prefix = BUILD / "onednn"
    if (prefix / "include" / "dnnl.hpp").exists():
        return prefix
    if not shutil.which("micromamba"):
        sys.exit("error: install micromamba, or give --onednn PREFIX")
    print(f"Installing conda-forge's oneDNN into {prefix}", file=sys.stderr)
    channel = ["--override-channels", "-c", "conda-forge"]
    run("micromamba", "create", "-qy", "-p", prefix, *channel, "onednn=*=omp*")
    return prefix


def build_harness(prefix: Path, directory: Path) -> Path:
    harness = directory / "host_gemm"
    compiler = os.environ.get("CXX", "clang++-22")
    flags = ["-std=c++20", "-O2", f"-I{prefix}/include", f"-L{prefix}/lib"]
    libraries = [f"-Wl,-rpath,{prefix}/lib", "-ldnnl", "-ldl"]
    run(compiler, *flags, HERE / "host_gemm.cpp", *libraries, "-o", harness)
    return harness


def compare(harness: Path, kernel: Row, seconds: float) -> Row:
    words = kernel["problem"].split()
    flags = dict(zip(words[::2], words[1::2], strict=True))
    if "-accumulate" in flags:
        sys.exit(f"error: {kernel['problem']}: only C = AB is compared")
    shape = [flags[name] for name in ("-g", "-m", "-n", "-k", "-transA", "-transB")]
    code = [kernel["file"], kernel["symbol"], str(kernel["workspace_bytes"])]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    row: Row = json.loads(run(harness, *code, *shape, str(seconds), env=one_thread))
    g, m, n, k = map(int, shape[:4])
    layout = "".join("T" if flag == "true" else "N" for flag in shape[4:])
    return row | {
        "problem": kernel["problem"],
        "shape": f"{layout} {g}x{m}x{n}x{k}",
        "wavetune_gflops": 2e-3 * g * m * n * k / row["wavetune_us"],
        "onednn_gflops": 2e-3 * g * m * n * k / row["onednn_us"],
        "ratio": row["onednn_us"] / row["wavetune_us"],
    }


def print_table(rows: list[Row]) -> None:
    print(f"{'GFLOP/s, GxMxNxK':<24}{'wavetune':>10}{'oneDNN':>10}{'ratio':>8}")
    for row in rows:
        print(
            f"{row['shape']:<24}{row['wavetune_gflops']:>10.1f}"
            f"{row['onednn_gflops']:>10.1f}{row['ratio']:>8.2f}"
            f"  {row['onednn_kernel']}"
        )
    mean = statistics.geometric_mean(row["ratio"] for row in rows)
    print(f"geometric mean: {mean:.3f}x oneDNN {rows[0]['onednn_version']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", dest="configs", required=True, help="a list of GEMMs")
    parser.add_argument("--db", required=True, help="the tuned database")
    parser.add_argument("--target", default="host")
    parser.add_argument("--wavetune", type=Path, default=BUILD / "bin" / "wavetune")
    parser.add_argument("--onednn", type=Path, help="a prefix that holds oneDNN")
    parser.add_argument("--seconds", type=float, default=2, help="for each shape")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()

    prefix = (args.onednn or install_onednn()).resolve()
    with tempfile.TemporaryDirectory() as directory:
        inputs = ["-c", args.configs, "--db", args.db, "--target", args.target]
        kernels = json.loads(
            run(
                args.wavetune, "compile", *inputs, "--strict", "--json", "-o", directory
            )
        )
        harness = build_harness(prefix, Path(directory))
        rows = [compare(harness, kernel, args.seconds) for kernel in kernels]
    if args.json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(rows)


if __name__ == "__main__":
    main()
