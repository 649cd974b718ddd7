# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The op `wavetune::linear`, and the kernels that it has been given."""

import bisect
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import torch
from torch.nn import functional
from torch.utils.flop_counter import register_flop_formula

from .._arrays import Layout, kind_of
from .._kernels import Kernel
from . import _weights

Tensor: TypeAlias = torch.Tensor

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
}
_GPU_ALIGNMENT = 16
_TENSORS = kind_of(Tensor)


@dataclass
class Route:
    kernel: Kernel
    ends: list[int]
    """The most rows of each bucket."""
    wins: list[bool]
    """Whether the kernel is faster than PyTorch in each, and then False."""

    def takes(self, rows: int) -> bool:
        return rows > 0 and self.wins[bisect.bisect_left(self.ends, rows)]


routes: dict[Hashable, dict[bool, Route]] = {}
"""By `signature`, and then by whether the weight is packed."""


def layout_of(x: Tensor) -> Layout:
    return _TENSORS.layout((x.shape, x.stride(), x.dtype, x.device))


def signature(weight: Tensor, bias: Tensor | None, activation: str) -> Hashable:
    return (
        weight.shape,
        weight.stride(),
        weight.dtype,
        weight.device,
        bias is not None,
        activation,
        torch.get_num_threads(),
    )


def reference(
    x: Tensor, weight: Tensor, bias: Tensor | None, activation: str
) -> Tensor:
    y = functional.linear(x, weight, bias)
    return y if activation == "none" else ACTIVATIONS[activation](y)


def _launch(
    kernel: Kernel, x: Tensor, b: Tensor, bias: Tensor | None, rows: int, n: int
) -> Tensor | None:
    # A checkpoint that is mapped from a file may put a tensor at any byte.
    alignment = x.itemsize if kernel.gpu is None else _GPU_ALIGNMENT
    if (weight := b.data_ptr()) % alignment:
        return None
    x = x.contiguous()
    if x.data_ptr() % alignment:
        x = x.clone()
    if bias is not None and bias.data_ptr() % alignment:
        bias = bias.clone()
    y = x.new_empty((*x.shape[:-1], n))
    added = 0 if bias is None else bias.data_ptr()
    operands = [x.data_ptr(), weight, y.data_ptr(), 0, added, 0, 0, 0, rows]
    stream = 0 if kernel.gpu is None else _TENSORS.stream(x)
    kernel.run(operands, _TENSORS, x, stream)
    return y


def _fits(x: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    """If not, PyTorch's op has the answer, or the right exception."""
    return bool(
        x.shape[-1:] == weight.shape[1:]
        and x.dtype is weight.dtype
        and x.device == weight.device
        and (
            bias is None
            or (
                bias.shape == weight.shape[:1]
                and bias.dtype is x.dtype
                and bias.device == x.device
                and bias.is_contiguous()
            )
        )
    )


def _run(x: Tensor, weight: Tensor, bias: Tensor | None, activation: str) -> Tensor:
    known = routes.get(signature(weight, bias, activation))
    if not known or not _fits(x, weight, bias):
        return reference(x, weight, bias, activation).contiguous()
    n, k = weight.shape
    rows = x.numel() // k
    y, is_changed = None, False
    if (route := known.get(True)) and route.takes(rows):
        packed = _weights.packed(weight, route.kernel)
        if packed is not None:
            y = _launch(route.kernel, x, packed, bias, rows, n)
        is_changed = packed is None
    if y is None and (route := known.get(False)) and route.takes(rows):
        y = _launch(route.kernel, x, weight, bias, rows, n)
    if y is None:
        y = reference(x, weight, bias, activation).contiguous()
    if is_changed:
        _weights.watch(weight)
    return y


def _needs_gradient(x: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    return torch.autograd.forward_ad._current_level >= 0 or (
        torch.is_grad_enabled()
        and (
            x.requires_grad
            or weight.requires_grad
            or (bias is not None and bias.requires_grad)
        )
    )


def _differentiate(
    x: Tensor, weight: Tensor, bias: Tensor | None, activation: str
) -> Tensor:
    if _needs_gradient(x, weight, bias):
        return reference(x, weight, bias, activation)
    with torch._C._AutoDispatchBelowAutograd():
        return linear(x, weight, bias, activation)


def _result(x: Tensor, weight: Tensor, bias: Tensor | None, activation: str) -> Tensor:
    return reference(x, weight, bias, activation).contiguous()


def can_call(x: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    """Whether the op means the same here as PyTorch's own."""
    return (
        type(x) is Tensor
        and type(weight) is torch.nn.Parameter
        and x.layout is torch.strided
        and not x.is_nested
        and not _needs_gradient(x, weight, bias)
        and not torch.is_autocast_enabled("cpu" if x.is_cpu else "cuda")
        and not torch.jit.is_tracing()
    )


library = torch.library.Library("wavetune", "DEF")
library.define(
    "linear(Tensor x, Tensor weight, Tensor? bias, str activation) -> Tensor"
)
library.impl("linear", _run, "CompositeExplicitAutograd")
library.impl("linear", _differentiate, "Autograd")
torch.library.register_fake("wavetune::linear", _result, lib=library)
linear = torch.ops.wavetune.linear.default


def _flops(x: torch.Size, weight: torch.Size, *rest: object, **others: object) -> int:
    return int(2 * math.prod(x) * weight[0])


register_flop_formula(torch.ops.wavetune.linear)(_flops)
