# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Has the user's Triton build a kernel, or list a file's kernels, with no GPU.

    python -c SCRIPT FILE.py -o ANSWER.json < REQUEST.json

A kernel goes through Triton's own warm-up, and so is specialised as a launch would be.
"""

import importlib.util
import inspect
import json
import re
import struct
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]
Kernel: TypeAlias = Any

FLOATS = {"f16": "e", "f32": "f", "f64": "d"}
NAMES = {"i": "int", "u": "uint", "f": "float", "bf": "bfloat"}


class Tensor:
    """Stands for a buffer that is aligned, as an allocator's are."""

    def __init__(self, kind: str, size: int) -> None:
        family = kind.rstrip("0123456789")
        self.dtype = NAMES[family] + kind.removeprefix(family)
        self.size = size

    def data_ptr(self) -> int:
        return 0

    def ptr_range(self) -> int:
        return self.size


def use_processor(name: str) -> None:
    import triton  # type: ignore[import-not-found]

    lanes = 32 if name.startswith("gfx1") else 64
    target = triton.backends.compiler.GPUTarget("hip", name, lanes)
    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_stream=lambda device: 0,
            get_current_target=lambda: target,
            get_benchmarker=lambda: None,
        )
    )


def layers(kernel: Kernel) -> list[Kernel]:
    """From the outermost decorator to the JITFunction; empty for anything else."""
    kinds = {cls.__name__ for cls in type(kernel).__mro__}
    if "JITFunction" in kinds:
        return [kernel]
    return [kernel, *layers(kernel.fn)] if kinds & {"Autotuner", "Heuristics"} else []


def load_kernels(path: Path) -> dict[str, list[Kernel]]:
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return {name: found for name, x in vars(module).items() if (found := layers(x))}


def value_of(argument: Json) -> object:
    kind = argument["type"]
    if "bytes" in argument:
        return Tensor(kind, argument["bytes"])
    data = int(argument["bits"]).to_bytes(int(kind.lstrip("iubf")) // 8, "little")
    if kind == "bf16":
        return struct.unpack("f", bytes(2) + data)[0]
    if kind in FLOATS:
        return struct.unpack(FLOATS[kind], data)[0]
    return int.from_bytes(data, "little", signed=kind[0] == "i")


def scalar_of(value: float, kind: str) -> Json:
    """As Triton passes it, which its value decides unless it is annotated."""
    size = max(int(kind.lstrip("iubfp")) // 8, 1)
    if kind[0] in "iu":
        return {"size": size, "bits": str(int(value) % 256**size)}
    data = struct.pack(FLOATS.get(kind.replace("p", ""), "f"), value)[-size:]
    return {"size": size, "bits": str(int.from_bytes(data, "little"))}


def build(chain: list[Kernel], request: Json) -> Json:
    function, arguments = chain[-1], request["arguments"]
    keywords = dict(request["parameters"])
    computed = {name for layer in chain for name in getattr(layer, "values", ())}
    free = [p.name for p in function.params if p.name not in {*keywords, *computed}]
    names = [argument["name"] for argument in arguments]
    if not set(names) <= set(free):
        names = free[: len(arguments)]
    needed = [p.name for p in function.params if p.name in free and not p.has_default]
    if len(names) != len(arguments) or not set(needed) <= set(names):
        raise ValueError(
            f"the workload has {len(arguments)} argument(s), but besides its "
            f"parameters the kernel takes {', '.join(free)}"
        )
    keywords |= {name: value_of(x) for name, x in zip(names, arguments, strict=True)}
    # The sweep takes the place of an autotuner, but heuristics still hold.
    for layer in chain:
        for name, rule in getattr(layer, "values", {}).items():
            keywords[name] = rule(keywords)
    built = function.warmup(grid=(1,), **keywords)
    facts = built.metadata
    if getattr(facts, "global_scratch_size", 0):
        raise ValueError("it needs global scratch memory; sweep the application")
    passed = []
    for parameter in function.params:
        name, kind = (
            parameter.name,
            built.src.signature.get(parameter.name, "constexpr"),
        )
        if kind.startswith("*"):
            passed.append({"buffer": names.index(name)})
        elif kind != "constexpr":
            passed.append(scalar_of(keywords.get(name, parameter.default), kind))
    return {
        "code": built.asm["hsaco"].hex(),
        "symbol": facts.name,
        "threads": facts.num_warps * facts.target.warp_size,
        "lds": facts.shared,
        "passed": passed,
        "version": "Triton " + sys.modules["triton"].__version__,
    }


def describe(kernels: dict[str, list[Kernel]]) -> Json:
    """The kernels that no other calls, with the values of their autotuners."""
    rows = []
    for name, chain in kernels.items():
        others = "".join(c[-1].src for other, c in kernels.items() if other != name)
        if re.search(rf"\b{name}\(", others):
            continue
        source = chain[-1].src
        computed = {key for layer in chain for key in getattr(layer, "values", ())}
        configs = [c.all_kwargs() for x in chain for c in getattr(x, "configs", ())]
        values: dict[str, list[object]] = {
            key: list(dict.fromkeys(c[key] for c in configs if key in c))
            for key in dict.fromkeys(key for c in configs for key in c)
            if key != "num_ctas"
        }
        arguments = []
        for p in chain[-1].params:
            if p.name in computed or p.name in values:
                continue
            if p.is_constexpr:
                values[p.name] = (
                    [] if p.default is inspect.Parameter.empty else [p.default]
                )
                continue
            accessed = re.search(
                rf"(load|store|atomic_\w+|_ptr)\(\s*(base=)?{p.name}\b", source
            )
            is_buffer = bool(accessed) or p.name.lower().endswith(("ptr", "pointer"))
            arguments.append({"name": p.name, "is_buffer": is_buffer})
        texts = {key: [str(value) for value in own] for key, own in values.items()}
        rows.append({"name": name, "parameters": texts, "arguments": arguments})
    return {"kernels": rows}


def answer(path: Path, request: Json) -> Json:
    try:
        use_processor(request["processor"])
    except ImportError as error:
        return {
            "error": f"{sys.executable} has no Triton ({error}); name the Python that "
            "has it under 'compiler'"
        }
    kernels = load_kernels(path)
    if "kernel" not in request:
        return describe(kernels)
    if request["kernel"] not in kernels:
        known = ", ".join(kernels) or "none"
        return {
            "error": f"there is no kernel '{request['kernel']}'; the file has {known}"
        }
    return build(kernels[request["kernel"]], request)


def main() -> None:
    _, source, _, output = sys.argv
    sys.argv = [source]
    try:
        result = answer(Path(source), json.load(sys.stdin))
    except Exception as error:
        result = {"error": f"{type(error).__name__}: {error}"}
    Path(output).write_text(json.dumps(result))


main()
