#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times whole models after `wavetune.torch.apply`, beside eager PyTorch,
`torch.compile` and ONNX Runtime.

Each model is tuned from an empty database, with the default settings. A call is one
sequence with no cache of keys and values. The four take turns in each round, after
one call that is not timed, and a ratio is the median over the rounds. Run it with
build/torch-venv's Python, after `pip install onnxruntime onnxscript`.
"""

import argparse
import copy
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import transformers  # type: ignore[import-not-found]
from common import use_package

use_package()
import wavetune.torch  # noqa: E402

MODELS = {
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", "AutoModel", "float32"),
    "distilgpt2": ("distilbert/distilgpt2", "AutoModelForCausalLM", "float32"),
    "smollm2": (
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "AutoModelForCausalLM",
        "bfloat16",
    ),
}
TOKENS = [1, 3, 16, 50, 128, 300, 512]

Run = Callable[[torch.Tensor], object]


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        model.config.use_cache = False
        self.model = model

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.model(ids)[0]


def ids_of(tokens: int) -> torch.Tensor:
    return torch.randint(30000, (1, tokens), generator=torch.manual_seed(tokens))


def through_onnx(model: torch.nn.Module, path: Path, threads: int) -> Run:
    """In float32, since ONNX Runtime has no bfloat16 product on the CPU."""
    # Before conda's PyTorch, it would load a C++ library that is too old for that.
    import onnxruntime  # type: ignore[import-not-found]

    print(f"ONNX Runtime {onnxruntime.__version__}", file=sys.stderr)
    length = torch.export.Dim("length", min=1, max=512)
    wide = copy.deepcopy(model).float()
    torch.onnx.export(
        wide, (ids_of(16),), path, dynamic_shapes=({1: length},), verbose=False
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Its idle threads would slow whatever is timed next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(os.fspath(path), options)
    return lambda ids: session.run(None, {"ids": ids.numpy()})


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def compare(runs: dict[str, Run], tokens: int, budget: float) -> dict[str, float]:
    ids = ids_of(tokens)
    times: dict[str, list[float]] = {name: [] for name in runs}
    for run in runs.values():
        run(ids)
    while len(times["eager"]) < 3 or sum(map(sum, times.values())) < budget:
        for name, run in runs.items():
            times[name].append(seconds(partial(run, ids)))
    return {"ms": 1e3 * statistics.median(times["eager"])} | {
        name: statistics.median(a / b for a, b in zip(times["eager"], own, strict=True))
        for name, own in times.items()
    }


def measure(name: str, directory: Path, args: argparse.Namespace) -> None:
    source, kind, dtype = MODELS[name]
    load = getattr(transformers, kind).from_pretrained
    eager, tuned = (FirstOutput(load(source, dtype=dtype)).eval() for _ in range(2))
    # A mapped checkpoint's weights may be misaligned, which would slow the peers.
    eager = copy.deepcopy(eager)
    database = directory / f"{name}.db"
    listed = wavetune.torch.problems(tuned, ids_of(16))
    tuning = seconds(lambda: wavetune.tune(listed, db=database, quiet=True))
    applying = seconds(lambda: wavetune.torch.apply(tuned, db=database))
    print(f"{name}: tuning {tuning:.0f} s, apply {applying:.0f} s")
    runs: dict[str, Run] = {"eager": eager, "wavetune": tuned}
    if not args.no_peers:
        runs["compile"] = torch.compile(eager, dynamic=True)
        runs["onnxruntime"] = through_onnx(eager, directory / "m.onnx", args.threads)
    exact = copy.deepcopy(eager).double()
    print("tokens  eager ms", *(f"{n:>11}" for n in [*runs][1:]), " error over eager's")
    for tokens in TOKENS:
        ratios = compare(runs, tokens, args.seconds)
        line = f"{tokens:6}  {ratios['ms']:8.1f} "
        line += " ".join(f"{ratios[n]:11.2f}" for n in [*runs][1:])
        if tokens in (3, 50):
            ids = ids_of(tokens)
            truth = exact(ids)
            ours, theirs = ((run(ids) - truth).norm() for run in (tuned, eager))
            line += f"  {ours / theirs:.2f} ({ours / truth.norm():.0e} of the result)"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[*MODELS])
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--seconds", type=float, default=3, help="for each length")
    parser.add_argument("--no-peers", action="store_true", help="only eager PyTorch")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    print(
        f"PyTorch {torch.__version__}",
        file=sys.stderr,
    )
    with tempfile.TemporaryDirectory() as directory, torch.no_grad():
        os.environ["WAVETUNE_CACHE"] = directory
        for name in args.models:
            measure(name, Path(directory), args)


if __name__ == "__main__":
    main()
