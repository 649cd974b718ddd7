# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Layers as front ends write them get the right key, and keep their numbers.

Each is `@f`, and runs with and without the pipeline, on the host and on the stand-in.
A `?` is each of ROWS in turn.
"""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

BUILD, LLVM, SCRATCH = map(Path, sys.argv[1:])
ROWS = [1, 19, 0, 45]
TUNED = "m=3:20"


def tensor(text):
    return f"tensor<{text}>"


def empty(name, kind):
    sizes = ", ".join("%rows" for _ in range(kind.count("?")))
    return f"{name} = tensor.empty({sizes}) : {tensor(kind)}\n"


def each(name, kind, inputs, body):
    """`inputs` are (value, type, indices); they are %v0, %v1... in `body`, which sets %r."""
    *shape, element = kind.split("x")
    loops = ", ".join("ijl"[: len(shape)])
    maps = [f"affine_map<({loops}) -> ({i})>" for i in [*(x[2] for x in inputs), loops]]
    scalars = [f"%v{i}: {x[1].split('x')[-1]}" for i, x in enumerate(inputs)]
    return f"""{empty(name + "e", kind)}
      {name} = linalg.generic {{indexing_maps = [{", ".join(maps)}],
          iterator_types = {json.dumps(["parallel"] * len(shape))}}}
        ins({", ".join(x[0] for x in inputs)} : {", ".join(tensor(x[1]) for x in inputs)})
        outs({name}e : {tensor(kind)}) {{
      ^bb0({", ".join(scalars)}, %old: {element}):
        {body}
        linalg.yield %r : {element}
      }} -> {tensor(kind)}\n"""


def product(a, a_kind, b, b_kind, kind, op="matmul"):
    element = kind.split("x")[-1]
    return f"""{empty("%pe", kind)}
      %zero = arith.constant {"0" if element == "i32" else "0.0"} : {element}
      %pz = linalg.fill ins(%zero : {element}) outs(%pe : {tensor(kind)}) -> {tensor(kind)}
      %p = linalg.{op} ins({a}, {b} : {tensor(a_kind)}, {tensor(b_kind)})
        outs(%pz : {tensor(kind)}) -> {tensor(kind)}\n"""


def transposed(name, value, kind):
    rows, columns, element = kind.split("x")
    other = f"{columns}x{rows}x{element}"
    return f"""{empty(name + "e", other)}
      {name} = linalg.transpose ins({value} : {tensor(kind)})
        outs({name}e : {tensor(other)}) permutation = [1, 0]\n"""


def columns(name, value, kind, first, count):
    element = kind.split("x")[-1]
    return f"""{name} = tensor.extract_slice {value}[0, {first}] [%rows, {count}] [1, 1]
      : {tensor(kind)} to {tensor(f"?x{count}x{element}")}\n"""


SIGMOID = """%one = arith.constant 1.0 : f32
  %n = arith.negf %v0 : f32
  %e = math.exp %n : f32
  %d = arith.addf %e, %one : f32
  %s = arith.divf %one, %d : f32
"""
SILU = SIGMOID + "%t = arith.mulf %s, %v0 : f32\n"
WEIGHT = [[(3 * i + 5 * j) % 7 / 8 - 0.375 for j in range(32)] for i in range(48)]
CONSTANT = f"%w = arith.constant dense<{WEIGHT}> : tensor<48x32xf32>\n"
PLAIN = product("%a0", "?x32xf32", "%a1", "32x48xf32", "?x48xf32")
INTEGERS = product("%a0", "?x32xi8", "%a1", "32x48xi8", "?x48xi32")
SUMS = ("%p", "?x48xi32", "i, j")
TO_FLOAT = "%f = arith.sitofp %v0 : i32 to f32\n"


def gated(first_is_gate):
    halves = [("%g", "?x24xf32", "i, j"), ("%u", "?x24xf32", "i, j")]
    return (
        CONSTANT
        + transposed("%wt", "%w", "48x32xf32")
        + product("%a0", "?x32xf32", "%wt", "32x48xf32", "?x48xf32")
        + columns("%g", "%p", "?x48xf32", 0 if first_is_gate else 24, 24)
        + columns("%u", "%p", "?x48xf32", 24 if first_is_gate else 0, 24)
        + each("%y", "?x24xf32", halves, SILU + "%r = arith.mulf %t, %v1 : f32")
    )


# The end of the key, the arguments, the result, its type, and the body.
CASES = [
    (
        "-t f16 -out_datatype f16 -transA false -transB true -g 1 -m M -n 48 -k 32 -bias true",
        ["?x32xf16", "48x32xf16", "48xf16"],
        "%y",
        "?x48xf16",
        transposed("%wt", "%a1", "48x32xf16")
        + product("%a0", "?x32xf16", "%wt", "32x48xf16", "?x48xf32")
        + each(
            "%h",
            "?x48xf16",
            [("%p", "?x48xf32", "i, j")],
            "%r = arith.truncf %v0 : f32 to f16",
        )
        + each(
            "%y",
            "?x48xf16",
            [("%h", "?x48xf16", "i, j"), ("%a2", "48xf16", "j")],
            "%r = arith.addf %v0, %v1 : f16",
        ),
    ),
    (
        "-transB false -g 1 -m M -n 48 -k 32",
        ["?x3x32xf32", "32x48xf32"],
        "%p",
        "?x3x48xf32",
        empty("%be", "?x32x48xf32")
        + """%b = linalg.broadcast ins(%a1 : tensor<32x48xf32>)
               outs(%be : tensor<?x32x48xf32>) dimensions = [0]\n"""
        + product(
            "%a0", "?x3x32xf32", "%b", "?x32x48xf32", "?x3x48xf32", "batch_matmul"
        ),
    ),
    (
        "-k 32 -accumulate true",
        ["?x32xf32", "32x48xf32", "?x48xf32"],
        "%y",
        "?x48xf32",
        """%y = linalg.matmul ins(%a0, %a1 : tensor<?x32xf32>, tensor<32x48xf32>)
             outs(%a2 : tensor<?x48xf32>) -> tensor<?x48xf32>""",
    ),
    (
        "-k 32 -activation silu",
        ["?x32xf32", "32x48xf32"],
        "%y",
        "?x48xf32",
        PLAIN
        + "%size = tensor.dim %p, %c0 : tensor<?x48xf32>\n"
        + each(
            "%y",
            "?x48xf32",
            [("%p", "?x48xf32", "i, j")],
            SIGMOID + "%r = arith.mulf %v0, %s : f32",
        ).replace("%rows", "%size"),
    ),
    (
        "-n 48 -k 32",
        ["?x32xf32", "32x48xf32"],
        "%y",
        "?x48xf32",
        PLAIN
        + each(
            "%y",
            "?x48xf32",
            [("%p", "?x48xf32", "i, j")],
            SIGMOID + "%r = arith.mulf %e, %v0 : f32",
        ),
    ),
    (
        "-transB true -g 1 -m M -n 48 -k 32 -activation swiglu",
        ["?x32xf32"],
        "%y",
        "?x24xf32",
        gated(True),
    ),
    (
        "-transB true -g 1 -m M -n 48 -k 32",
        ["?x32xf32"],
        "%y",
        "?x24xf32",
        gated(False),
    ),
    (
        "-k 32 -bias true -scale_a row -scale_b column",
        ["?x32xi8", "32x48xi8", "?x1xf32", "48xf32", "48xf32"],
        "%y",
        "?x48xf32",
        INTEGERS
        + each(
            "%y",
            "?x48xf32",
            [
                SUMS,
                ("%a2", "?x1xf32", "i, 0"),
                ("%a3", "48xf32", "j"),
                ("%a4", "48xf32", "j"),
            ],
            TO_FLOAT
            + """%s = arith.mulf %v2, %v1 : f32
              %t = arith.mulf %f, %s : f32
              %r = arith.addf %t, %v3 : f32""",
        ),
    ),
    (
        "-out_datatype f16 -transA false -transB false -g 1 -m M -n 48 -k 32 -scale_a tensor -scale_b column",
        ["?x32xi8", "32x48xi8", "48xf32"],
        "%y",
        "?x48xf16",
        INTEGERS
        + each(
            "%y",
            "?x48xf16",
            [SUMS, ("%a2", "48xf32", "j")],
            TO_FLOAT
            + """%c = arith.constant 0.125 : f32
              %s = arith.mulf %f, %c : f32
              %t = arith.mulf %s, %v1 : f32
              %r = arith.truncf %t : f32 to f16""",
        ),
    ),
    (
        "-k 32 -scale_b column",
        ["?x32xi8", "32x48xi8", "48xf32"],
        "%z",
        "?x48xf32",
        INTEGERS
        + each(
            "%y",
            "?x48xf32",
            [SUMS, ("%a2", "48xf32", "j")],
            TO_FLOAT + "%r = arith.mulf %f, %v1 : f32",
        )
        + each(
            "%z",
            "?x48xf32",
            [("%y", "?x48xf32", "i, j"), ("%a2", "48xf32", "j")],
            "%r = arith.mulf %v0, %v1 : f32",
        ),
    ),
    (
        "-k 32 -lda 96",
        ["?x96xf32", "32x48xf32"],
        "%p",
        "?x48xf32",
        columns("%x", "%a0", "?x96xf32", 32, 32)
        + product("%x", "?x32xf32", "%a1", "32x48xf32", "?x48xf32"),
    ),
]


def run(*command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, (command, done.stderr[-3000:])
    return done


def argument(index, kind):
    """Small numbers, of which each depends on all of its indices."""
    *shape, element = kind.split("x")
    loops = ", ".join("ijl"[: len(shape)])
    mixed = f"({' + '.join(f'{p} * {i}' for p, i in zip((3, 5, 7), 'ijl'[: len(shape)], strict=False))} + {index}) mod 11 - 5"
    convert = (
        "%r = arith.trunci %n : i32 to i8"
        if element == "i8"
        else f"""%f = arith.sitofp %n : i32 to {element}
          %c = arith.constant 0.125 : {element}
          %r = arith.mulf %f, %c : {element}"""
    )
    return f"""%a{index} = tensor.generate {"%rows" * ("?" in kind)} {{
      ^bb0({", ".join(f"%{i}: index" for i in "ijl"[: len(shape)])}):
        %x = affine.apply affine_map<({loops}) -> ({mixed})>({", ".join(f"%{i}" for i in "ijl"[: len(shape)])})
        %n = arith.index_cast %x : index to i32
        {convert}
        tensor.yield %r : {element}
      }} : {tensor(kind)}\n"""


def program(kinds, result, kind, body):
    types = ", ".join(map(tensor, kinds))
    wide = kind.replace("f16", "f32")
    indices = ", ".join("ijl"[: kind.count("x")])
    widen = (
        "%r = arith.extf %v0 : f16 to f32"
        if wide != kind
        else "%r = arith.addf %v0, %v0 : f32"
    )
    return f"""
    func.func private @printMemrefF32(tensor<*xf32>)
    func.func @f({", ".join(f"%a{i}: {tensor(k)}" for i, k in enumerate(kinds))}) -> {tensor(kind)} {{
      %c0 = arith.constant 0 : index
      %rows = tensor.dim %a0, %c0 : {tensor(kinds[0])}
      {body}
      return {result} : {tensor(kind)}
    }}
    func.func @show(%rows: index) {{
      {"".join(argument(i, k) for i, k in enumerate(kinds))}
      %y = call @f({", ".join(f"%a{i}" for i in range(len(kinds)))}) : ({types}) -> {tensor(kind)}
      {each("%wide", wide, [("%y", kind, indices)], widen)}
      %any = tensor.cast %wide : {tensor(wide)} to tensor<*xf32>
      call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
      return
    }}
    func.func @main() {{
      {"".join(f"%m{m} = arith.constant {m} : index call @show(%m{m}) : (index) -> () " for m in ROWS)}
      return
    }}"""


def numbers(text, first_passes=""):
    passes = f"""builtin.module({first_passes}
      one-shot-bufferize{{bufferize-function-boundaries
        function-boundary-type-conversion=identity-layout-map}},
      buffer-deallocation-pipeline, convert-bufferization-to-memref,
      convert-linalg-to-loops, expand-strided-metadata, lower-affine, convert-scf-to-cf,
      gpu-to-llvm, convert-to-llvm, reconcile-unrealized-casts)"""
    plugin = f"--load-pass-plugin={BUILD}/lib/WavetuneMLIRPlugin.so"
    lowered = run(
        "mlir-opt", plugin, f"--pass-pipeline={' '.join(passes.split())}", stdin=text
    )
    libraries = (
        f"{BUILD}/lib/libwavetune_rocm_runtime.so,"
        f"{LLVM}/libmlir_runner_utils.so,{LLVM}/libmlir_c_runner_utils.so"
    )
    printed = run(
        "env",
        "WAVETUNE_STANDIN_PRIVATE_MEMORY=1",
        "mlir-runner",
        "-entry-point-result=void",
        f"-shared-libs={libraries}",
        stdin=lowered.stdout,
    )
    # Of an empty memref, the runner prints whatever lies at its address.
    values = re.sub(
        r"Unranked.*sizes = \[0[^U]*|Unranked.*|[][,]", " ", printed.stdout
    ).split()
    return [float(value) for value in values], lowered.stderr


def main():
    SCRATCH.mkdir(exist_ok=True)
    source, database = SCRATCH / "f.mlir", SCRATCH / "t.db"
    for key, *case in CASES:
        source.write_text(text := program(*case))
        expected, _ = numbers(text)
        assert len(set(expected)) > 10
        for target, device in (("host", "host"), ("gfx942", "hip")):
            database.unlink(missing_ok=True)
            tuned = run(
                BUILD / "bin/wavetune",
                "tune",
                "-c",
                source,
                "--dim",
                TUNED,
                "--json",
                "--device",
                device,
                "--db",
                database,
                "--budget",
                "1",
                "--time-limit",
                "1ms",
            )
            assert tuned.stderr.endswith(
                "1 of 1 matmuls taken, with 100% of their FLOPs\n"
            )
            first = json.loads(tuned.stdout)[0]["problem"]
            assert first.endswith(key.replace("-m M", "-m 3:4")), (first, key)
            found, said = numbers(
                text, f"wavetune-gemm-pipeline{{db={database} target={target} strict}},"
            )
            assert "1 of 1 matmuls taken" in said, said
            for x, y in zip(found, expected, strict=True):
                assert math.isclose(x, y, rel_tol=2e-3, abs_tol=1e-4), (
                    key,
                    target,
                    x,
                    y,
                )


main()
