# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times a kernel beside PyTorch's own op, on a model's own layers."""

import itertools
import statistics
import time
from collections.abc import Callable, Sequence

import torch

from .._errors import Error
from ._layers import Layer
from ._linear import Tensor, can_call, linear, reference

MARGIN = 1.05
"""A smaller gain could be noise."""
_CLEAR = 1.4
_LEAST_ROUNDS, _MOST_ROUNDS = 2, 9
_SAMPLE_SECONDS = 1e-3

Call = Callable[[Layer, Tensor], Tensor]


class MismatchError(Error):
    """The two results differ by more than rounding."""


def _ours(layer: Layer, x: Tensor) -> Tensor:
    # A layer pays for this too.
    can_call(x, layer.module.weight, layer.module.bias)
    return linear(x, layer.weight, layer.module.bias, layer.activation)


def _theirs(layer: Layer, x: Tensor) -> Tensor:
    return reference(x, layer.weight, layer.module.bias, layer.activation)


def _finish(x: Tensor) -> float:
    if x.is_cuda:
        torch.cuda.synchronize(x.device)
    return time.perf_counter()


def _compare(layer: Layer, x: Tensor) -> None:
    ours, theirs = (call(layer, x).float() for call in (_ours, _theirs))
    # Wide enough for TF32, and for 16-bit floats that are rounded twice.
    bound = 0.03 * theirs.nan_to_num(0, 0, 0).abs().max()
    if ((ours - theirs).abs() > bound)[theirs.isfinite()].any() or (
        ours.isnan() & theirs.isfinite()
    ).any():
        raise MismatchError(f"at {len(x)} tokens the kernel's result is not PyTorch's")


def speedup(layers: Sequence[Layer], rows: int) -> float:
    """PyTorch's time over the op's. The layers take turns, as they do in the model."""
    weight = layers[0].weight
    random = torch.Generator().manual_seed(rows)
    x = torch.randn(rows, weight.shape[1], generator=random, device="cpu").to(weight)
    _compare(layers[0], x)
    turns = itertools.cycle(layers)

    def seconds(call: Call, count: int) -> float:
        start = _finish(x)
        for _ in range(count):
            call(next(turns), x)
        return _finish(x) - start

    once = seconds(_ours, 1)
    count = int(_SAMPLE_SECONDS / once) + 1
    ratios = [seconds(_theirs, count) / (once if count == 1 else seconds(_ours, count))]
    while len(ratios) < _MOST_ROUNDS and not (
        len(ratios) >= _LEAST_ROUNDS
        and (min(ratios) > _CLEAR or max(ratios) < 1 / _CLEAR)
    ):
        ratios.append(seconds(_theirs, count) / seconds(_ours, count))
    return statistics.median(ratios)
