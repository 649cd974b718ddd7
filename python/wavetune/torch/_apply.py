# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`apply`: makes a model's linear layers call tuned kernels."""

import itertools
import re
from collections.abc import Sequence
from typing import TypeVar

import torch
from torch import nn

from .._errors import Record, UsageError
from .._kernels import NoKernelError, build
from .._options import StrPath
from .._program import say
from . import _fusion, _race, _weights
from ._layers import USUAL_TOKENS, Layer, find_layers, threads_for
from ._linear import Route, Tensor, can_call, linear, routes, signature

Model = TypeVar("Model", bound=nn.Module)


def _forward(self: nn.Module, input: Tensor) -> Tensor:
    weight, bias = self.weight, self.bias
    if _fusion.is_patched(type(self)) or not can_call(input, weight, bias):
        return type(self).forward(self, input)
    return linear(
        input, weight.t() if self._wavetune_is_transposed else weight, bias, "none"
    )


def _spans(ends: Sequence[int], wins: Sequence[bool]) -> str:
    """Such as `1-16, 65-512`."""
    buckets = zip(itertools.pairwise([0, *ends]), wins, strict=False)
    runs = [list(run) for won, run in itertools.groupby(buckets, lambda b: b[1]) if won]
    return ", ".join(f"{run[0][0][0] + 1}-{run[-1][0][1]}" for run in runs)


def _take(layers: Sequence[Layer], db: StrPath | None) -> Record:
    """Builds the kernel of layers that are one GEMM, and finds where it wins."""
    first, product = layers[0], layers[0].product()
    device, is_packed = product.device, "packedB" in product.flags
    kernel = build(product.line(f"1:{USUAL_TOKENS}"), device, threads_for(device), db)
    ends = kernel.record["bucket_ends"]
    route = Route(kernel, ends, [True] * len(ends) + [False])
    known = routes.setdefault(
        signature(first.weight, first.module.bias, first.activation), {}
    )
    others, gains = dict(known), [0.0] * len(ends)
    known.clear()
    known[is_packed] = route
    try:
        for layer in layers if is_packed else []:
            _weights.adopt(layer.module.weight)
            _weights.packed(layer.weight, kernel)
        gains = [
            min(_race.speedup(layers, rows) for rows in {start + 1, end})
            for start, end in itertools.pairwise([0, *ends])
        ]
    finally:
        route.wins = [gain >= _race.MARGIN for gain in gains] + [False]
        known.update(others | {is_packed: route})
        for layer in layers if is_packed and not any(route.wins) else []:
            _weights.release(layer.weight, kernel)
    won = [gain for gain in gains if gain >= _race.MARGIN]
    return {
        "problem": kernel.record["problem"],
        "match": kernel.record["match"],
        "tokens": _spans(ends, route.wins),
        "speedup": [min(won or gains), max(won or gains)],
        "reason": "" if won else "PyTorch is as fast",
    }


def _install(layer: Layer) -> None:
    layer.module._wavetune_is_transposed = layer.is_transposed
    if layer.fusion:
        _fusion.set_forward(layer.parent, layer.fusion.forward)
    else:
        _fusion.set_forward(layer.module, _forward)


def _table(rows: Sequence[Record]) -> str:
    """Layers that differ only in their numbers share a line."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for row in rows:
        outcome = f"PyTorch keeps it: {row['reason']}"
        if row["taken"]:
            least, most = row["speedup"]
            outcome = f"{least:.1f}-{most:.1f}x at {row['tokens']} tokens"
            outcome += (
                "" if row["match"] in ("exact", "compatible") else f" ({row['match']})"
            )
        fused = row["activation"] if row["taken"] else "none"
        pattern = re.sub(r"(?<=\.)\d+(?=\.)", "*", row["layer"])
        groups.setdefault((pattern, fused.replace("none", ""), outcome), []).append(
            row["layer"]
        )
    lines = [("layer", "count", "fused", "speed over PyTorch")] + [
        (pattern if len(names) > 1 else names[0], str(len(names)), fused, outcome)
        for (pattern, fused, outcome), names in groups.items()
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    taken = sum(row["taken"] for row in rows)
    return "\n".join(
        ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        + [
            f"wavetune runs {taken} of {len(rows)} linear layers, "
            "wherever no gradient is needed"
        ]
    )


def apply(model: Model, db: StrPath | None = None, *, quiet: bool = False) -> Model:
    """Changes `model` in place, and returns it.

    A layer is taken at the token counts where its kernel is faster than PyTorch's op,
    on its present device and with the present number of threads.
    """
    layers = find_layers(model)
    for module in model.modules():
        _fusion.set_forward(module, None)
        vars(module).pop("_wavetune_is_transposed", None)
    groups: dict[tuple[str, str], list[Layer]] = {}
    for layer in layers:
        if not layer.reason:
            product = layer.product()
            groups.setdefault((product.line(0), product.device), []).append(layer)
    results: dict[Layer, Record] = {}
    for group in groups.values():
        try:
            with (
                torch.no_grad(),
                torch.autocast(group[0].weight.device.type, enabled=False),
            ):
                result = _take(group, db)
        except (NoKernelError, _race.MismatchError) as error:
            result = {"reason": str(error)}
        results |= dict.fromkeys(group, result)
    rows = []
    for layer in layers:
        row = {
            "layer": layer.name,
            "activation": layer.activation,
            "reason": layer.reason,
        }
        row |= results.get(layer, {})
        rows.append(row | {"taken": not row["reason"]})
        if not row["reason"]:
            _install(layer)
    model._wavetune_report = rows
    if not quiet:
        say(_table(rows))
    return model


def report(model: nn.Module) -> list[Record]:
    """The table of `apply`, with a record for each linear layer."""
    if not hasattr(model, "_wavetune_report"):
        raise UsageError("apply has not been called on this model")
    return list(model._wavetune_report)
