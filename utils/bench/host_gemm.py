#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times tuned host kernels against the faster of oneDNN and MKL.

All read the same plain row-major operands, so packing counts for all, and each
library runs the fastest of its calls. They share one pool of pinned OpenMP
threads. First run `wavetune tune --device host` with the same list, database
and --threads.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from common import BUILD, HERE, Row, run

SIDES = {"wavetune": "wavetune", "onednn": "oneDNN", "mkl": "MKL"}


def install_peers() -> Path:
    prefix = BUILD / "onednn"
    if all((prefix / "include" / name).exists() for name in ("dnnl.hpp", "mkl.h")):
        return prefix
    if not shutil.which("micromamba"):
        sys.exit("error: install micromamba, or give --onednn PREFIX")
    print(f"Installing conda-forge's oneDNN and MKL into {prefix}", file=sys.stderr)
    channel = ["--override-channels", "-c", "conda-forge"]
    # With this mutex, LLVM's runtime answers to the names of GCC's and Intel's.
    packages = ["onednn=*=omp*", "mkl-devel", "_openmp_mutex=*=*llvm"]
    run("micromamba", "create", "-qy", "-p", prefix, *channel, *packages)
    return prefix


def build_harness(prefix: Path, directory: Path) -> Path:
    harness = directory / "host_gemm"
    compiler = os.environ.get("CXX", "clang++-22")
    flags = ["-std=c++20", "-O2", f"-I{prefix}/include", f"-L{prefix}/lib"]
    libraries = [f"-Wl,-rpath,{prefix}/lib", "-ldnnl", "-ldl"]
    libraries += ["-lmkl_intel_lp64", "-lmkl_intel_thread", "-lmkl_core", "-liomp5"]
    run(compiler, *flags, HERE / "host_gemm.cpp", *libraries, "-o", harness)
    return harness


def compare(harness: Path, kernel: Row, seconds: float, threads: int) -> Row:
    words = kernel["problem"].split()
    flags = dict(zip(words[::2], words[1::2], strict=True))
    if "-accumulate" in flags:
        sys.exit(f"error: {kernel['problem']}: only C = AB is compared")
    shape = [flags[name] for name in ("-g", "-m", "-n", "-k", "-transA", "-transB")]
    code = [kernel["file"], kernel["symbol"], str(kernel["workspace_bytes"])]
    pool = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
    env = os.environ | pool | {"OMP_PLACES": "cores", "OMP_PROC_BIND": "close"}
    row: Row = json.loads(run(harness, *code, *shape, str(seconds), env=env))
    g, m, n, k = map(int, shape[:4])
    layout = "".join("T" if flag == "true" else "N" for flag in shape[4:])
    flops = 2 * g * m * n * k
    speeds = {f"{side}_gflops": 1e-3 * flops / row[f"{side}_us"] for side in SIDES}
    return (
        row
        | speeds
        | {
            "problem": kernel["problem"],
            "shape": f"{layout} {g}x{m}x{n}x{k}",
            "flops": flops,
            "ratio": min(row["onednn_us"], row["mkl_us"]) / row["wavetune_us"],
        }
    )


def print_table(rows: list[Row]) -> None:
    names = "".join(f"{name:>10}" for name in SIDES.values())
    print(f"{'GFLOP/s, GxMxNxK':<24}{names}{'ratio':>8}")
    for row in rows:
        speeds = "".join(f"{row[f'{side}_gflops']:>10.1f}" for side in SIDES)
        calls = f"{row['onednn_kernel']}, {row['mkl_kernel']}"
        print(f"{row['shape']:<24}{speeds}{row['ratio']:>8.2f}  {calls}")
    ratios = [row["ratio"] for row in rows]
    logs = [math.log(ratio) for ratio in ratios]
    weighted = math.exp(statistics.fmean(logs, [row["flops"] for row in rows]))
    print(
        f"against the faster of oneDNN {rows[0]['onednn_version']} "
        f"and MKL {rows[0]['mkl_version']}:\n"
        f"geometric mean {statistics.geometric_mean(ratios):.3f}, "
        f"weighted by FLOPs {weighted:.3f}, lowest {min(ratios):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", dest="configs", required=True, help="a list of GEMMs")
    parser.add_argument("--db", required=True, help="the tuned database")
    parser.add_argument("--target", default="host")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--wavetune", type=Path, default=BUILD / "bin" / "wavetune")
    parser.add_argument("--onednn", type=Path, help="a prefix with oneDNN and MKL")
    parser.add_argument("--seconds", type=float, default=2, help="for each shape")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()

    prefix = (args.onednn or install_peers()).resolve()
    with tempfile.TemporaryDirectory() as directory:
        inputs = ["-c", args.configs, "--db", args.db, "--target", args.target]
        inputs += ["--threads", str(args.threads)]
        kernels = json.loads(
            run(
                args.wavetune, "compile", *inputs, "--strict", "--json", "-o", directory
            )
        )
        harness = build_harness(prefix, Path(directory))
        rows = [
            compare(harness, kernel, args.seconds, args.threads) for kernel in kernels
        ]
    if args.json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(rows)


if __name__ == "__main__":
    main()
