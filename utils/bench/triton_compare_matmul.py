# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compiles a Triton matmul with no GPU, for triton_compare.py.

Reads a JSON array of requests from stdin, and prints one of results. Triton
knows all that wavetune does: sizes and strides are constants, pointers are
aligned to 16 bytes, tensors are below 2 GB, and no edge needs a mask.
"""

import json
import os
import sys
import time
from typing import Any

import triton  # type: ignore[import-not-found]
import triton.language as tl  # type: ignore[import-not-found]


@triton.jit  # type: ignore[untyped-decorator]
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.constexpr,
    n: tl.constexpr,
    k: tl.constexpr,
    trans_a: tl.constexpr,
    trans_b: tl.constexpr,
    tile_m: tl.constexpr,
    tile_n: tl.constexpr,
    tile_k: tl.constexpr,
    scalar_base: tl.constexpr,
) -> None:
    block = tl.program_id(0)
    tl.assume(block >= 0)
    rows = (block // (n // tile_n) * tile_m + tl.arange(0, tile_m))[:, None]
    columns = (block % (n // tile_n) * tile_n + tl.arange(0, tile_n))[None, :]
    ks = tl.arange(0, tile_k)
    in_a = rows + ks[None, :] * m if trans_a else rows * k + ks[None, :]
    in_b = ks[:, None] + columns * k if trans_b else ks[:, None] * n + columns
    # The loop advances one pointer for each operand, or a tensor of pointers.
    if not scalar_base:
        a, b, in_a, in_b = a + in_a, b + in_b, 0, 0
    total = tl.zeros((tile_m, tile_n), tl.float32)
    for _ in range(k // tile_k):
        total = tl.dot(tl.load(a + in_a), tl.load(b + in_b), total)
        a += tile_k * m if trans_a else tile_k
        b += tile_k if trans_b else tile_k * n
    tl.store(c + (rows * n + columns), total.to(tl.float16))


def cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def build(request: dict[str, Any]) -> dict[str, Any]:
    options = request["options"]
    constants = request["constants"] | {"scalar_base": options.pop("scalar_base")}
    signature = dict.fromkeys("abc", "*fp16") | dict.fromkeys(constants, "constexpr")
    facts = [["tt.divisibility", 16], ["tt.pointer_range", 32]]
    attributes = {(index,): facts for index in range(3)}
    source = triton.compiler.ASTSource(matmul, signature, constants, attributes)
    target = triton.backends.compiler.GPUTarget("hip", *request["target"])
    knob = "TRITON_HIP_USE_BLOCK_PINGPONG"
    os.environ.pop(knob, None)
    if "pingpong" in options:
        os.environ[knob] = str(options.pop("pingpong"))
    start = cpu_seconds()
    kernel = triton.compile(source, target=target, options=options)
    return {
        "seconds": cpu_seconds() - start,
        "assembly": kernel.asm["amdgcn"],
        "lds_bytes": kernel.metadata.shared,
        "version": triton.__version__,
    }


if __name__ == "__main__":
    json.dump([build(request) for request in json.load(sys.stdin)], sys.stdout)
