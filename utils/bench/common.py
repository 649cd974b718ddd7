# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What the benchmarks share: where the build is, and running commands."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("WAVETUNE_BUILD_DIR", HERE.parent.parent / "build"))

Row = dict[str, Any]


def use_package() -> None:
    """Lets `import wavetune` find the source's package, and that the build."""
    sys.path.insert(0, str(HERE.parent.parent / "python"))
    os.environ["PATH"] = f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}"


def attempt(
    *command: str | Path, stdin: str = "", env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, input=stdin, env=env, capture_output=True, text=True
        )
    except OSError as error:
        sys.exit(f"error: cannot run {command[0]}: {error.strerror}")


def run(
    *command: str | Path, stdin: str = "", env: dict[str, str] | None = None
) -> str:
    """Returns the standard output of a command that must succeed."""
    done = attempt(*command, stdin=stdin, env=env)
    if done.returncode != 0:
        sys.exit(f"{done.stderr}error: {command[0]} ended with code {done.returncode}")
    return done.stdout


def rows_of(*command: str | Path, stdin: str = "") -> list[Row]:
    """Runs a wavetune command. A row that failed has a `reason`."""
    done = attempt(*command, "--json", stdin=stdin)
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"{done.stderr}error: {command[0]} ended with code {done.returncode}")
    rows: list[Row] = json.loads(done.stdout)
    return rows


def lower_to_library(text: str, library: Path, *on_buffers: str) -> Path:
    """Compiles MLIR with upstream's passes; `on_buffers` follow bufferization."""
    passes = [
        "--one-shot-bufferize=bufferize-function-boundaries"
        " function-boundary-type-conversion=identity-layout-map",
        *on_buffers,
        "--buffer-deallocation-pipeline",
        "--convert-bufferization-to-memref",
        "--convert-linalg-to-loops",
        "--expand-strided-metadata",
        "--lower-affine",
        "--math-expand-ops=ops=fpowi",
        "--convert-math-to-libm",
        "--convert-scf-to-cf",
        "--convert-to-llvm",
        "--reconcile-unrealized-casts",
    ]
    lowered = run("mlir-opt-22", *passes, stdin=text)
    code = run("mlir-translate-22", "--mlir-to-llvmir", stdin=lowered)
    flags = ["-O3", "-march=native", "-shared", "-fPIC", "-lm"]
    run("clang-22", "-x", "ir", "-", *flags, "-o", library, stdin=code)
    return library
