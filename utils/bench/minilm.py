#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Takes all-MiniLM-L6-v2 from ONNX through `tune -c` and the passes, and runs it.

Its batch and its length stay dynamic. Each GEMM with a weight must be lowered, and the
program's output must equal ONNX Runtime's, also past the range that was tuned.
Needs `pip install torch-mlir onnx onnxruntime huggingface_hub`.
"""

import argparse
import ctypes
import os
import sys
import tempfile
from pathlib import Path
from typing import TypeAlias

import numpy as np  # type: ignore[import-not-found]
import onnx  # type: ignore[import-not-found]
import onnxruntime  # type: ignore[import-not-found]
from common import BUILD, attempt, lower_to_library, run
from huggingface_hub import hf_hub_download  # type: ignore[import-not-found]

TOLERANCE = 1e-5
VOCABULARY = 30522

Array: TypeAlias = np.ndarray


def save(path: Path) -> None:
    model = onnx.load(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    model.graph.name = "minilm"
    onnx.save(model, path)


def to_linalg(model: Path) -> Path:
    tools = Path(sys.executable).parent
    imported, linalg = model.with_suffix(".torch.mlir"), model.with_suffix(".mlir")
    run(tools / "torch-mlir-import-onnx", model, "--opset-version=17", "-o", imported)
    passes = (
        "torch-onnx-to-torch-backend-pipeline,"
        "torch-backend-to-linalg-on-tensors-backend-pipeline"
    )
    pipeline = f"--pass-pipeline=builtin.module({passes})"
    run(tools / "torch-mlir-opt", imported, pipeline, "-o", linalg)
    return linalg


def call(library: Path, inputs: list[Array]) -> Array:
    """Passes each array as a memref's descriptor, after that of the result."""

    def describe(array: Array) -> Array:
        strides = [stride // array.itemsize for stride in array.strides]
        return np.array([array.ctypes.data] * 2 + [0, *array.shape, *strides])

    result = np.zeros(9, np.int64)
    descriptors = [result, *map(describe, inputs)]
    ctypes.CDLL(str(library))._mlir_ciface_minilm(*(d.ctypes for d in descriptors))
    shape = tuple(result[3:6])
    data = ctypes.cast(int(result[1]), ctypes.POINTER(ctypes.c_float))
    return np.ctypeslib.as_array(data, shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", default="2")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        source, database = Path(directory, "model.onnx"), Path(directory, "t.db")
        save(source)
        model = to_linalg(source)
        tune = ["tune", "--device", "host", "--budget", args.budget, "--dim", "m=1:64"]
        tuned = attempt(BUILD / "bin/wavetune", *tune, "-c", model, "--db", database)
        print(tuned.stderr.splitlines()[-1].removeprefix(f"{directory}/"))
        lowered = attempt(
            "mlir-opt-22",
            model,
            f"--load-pass-plugin={BUILD}/lib/WavetuneMLIRPlugin.so",
            "--pass-pipeline=builtin.module("
            f"wavetune-gemm-pipeline{{db={database} target=host}})",
        )
        print(lowered.stderr.splitlines()[-1])
        is_right = "warning" not in lowered.stderr and "36 of 48" in lowered.stderr
        library = lower_to_library(
            lowered.stdout, source.with_suffix(".so"), "--llvm-request-c-wrappers"
        )
        session = onnxruntime.InferenceSession(os.fspath(source))
        for shape in ((1, 5), (2, 23), (3, 70)):
            ids = np.random.default_rng(0).integers(VOCABULARY, size=shape)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            (expected,) = session.run(None, inputs)
            difference = abs(call(library, [*inputs.values()]) - expected).max()
            print(f"{shape}: largest difference from ONNX Runtime: {difference:.1e}")
            is_right &= difference <= TOLERANCE
    sys.exit(not is_right)


if __name__ == "__main__":
    main()
