# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Ops that stand in for `torch._scaled_mm` and `torch._grouped_mm`."""

import contextlib
import os
from collections.abc import Iterator
from contextvars import ContextVar

import torch

from .._errors import UsageError
from .._matmul import matmul
from .._options import StrPath
from .._product import Product, describe
from ._linear import Tensor, layout_of, library

_recorded: ContextVar[list[Product] | None] = ContextVar("recorded", default=None)


@contextlib.contextmanager
def recording(seen: list[Product]) -> Iterator[None]:
    """Adds each call of these ops to `seen`."""
    token = _recorded.set(seen)
    try:
        yield
    finally:
        _recorded.reset(token)


def _product(
    a: Tensor,
    b: Tensor,
    scale_a: Tensor | None,
    scale_b: Tensor | None,
    bias: Tensor | None,
    ends: Tensor | None,
    dtype: torch.dtype,
    db: str | None,
) -> Tensor:
    out = a.new_empty((a.shape[0], b.shape[-1]), dtype=dtype)
    if (seen := _recorded.get()) is not None:
        given = {
            "a": a,
            "b": b,
            "out": out,
            "scale_a": scale_a,
            "scale_b": scale_b,
            "bias": bias,
            "ends": ends,
        }
        found = describe(
            {k: layout_of(x) for k, x in given.items() if x is not None}, None
        )
        seen.extend([found] if found.m else [])
    threads = torch.get_num_threads() if a.is_cpu else None
    return matmul(
        a,
        b,
        scale_a=scale_a,
        scale_b=scale_b,
        bias=bias,
        ends=ends,
        out=out,
        db=db,
        threads=threads,
    )


def _result(a: Tensor, b: Tensor, *rest: object) -> Tensor:
    return a.new_empty((a.shape[0], b.shape[-1]), dtype=rest[4])


library.define(
    "product(Tensor a, Tensor b, Tensor? scale_a, Tensor? scale_b, Tensor? bias, "
    "Tensor? ends, ScalarType dtype, str? db) -> Tensor",
    tags=[torch.Tag.needs_fixed_stride_order],
)
library.impl("product", _product, "CompositeExplicitAutograd")
torch.library.register_fake("wavetune::product", _result, lib=library)
product = torch.ops.wavetune.product.default


def _needs_gradient(*tensors: Tensor | None) -> bool:
    return torch.is_grad_enabled() and any(
        x is not None and x.requires_grad for x in tensors
    )


def scaled_mm(
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None = None,
    *,
    out_dtype: torch.dtype | None = None,
    use_fast_accum: bool = False,
    db: StrPath | None = None,
) -> Tensor:
    """As `torch._scaled_mm`, but with a result of 16 or 32 bits; bfloat16 by default.

    Sums are always in float32, whatever `use_fast_accum` says.
    """
    dtype = out_dtype or (torch.bfloat16 if bias is None else bias.dtype)
    if _needs_gradient(a, b, scale_a, scale_b, bias):
        return torch._scaled_mm(a, b, scale_a, scale_b, bias, out_dtype=dtype)
    return product(a, b, scale_a, scale_b, bias, None, dtype, db and os.fspath(db))


def grouped_mm(
    a: Tensor,
    b: Tensor,
    offs: Tensor,
    bias: Tensor | None = None,
    out_dtype: torch.dtype | None = None,
    *,
    scale_a: Tensor | None = None,
    scale_b: Tensor | None = None,
    db: StrPath | None = None,
) -> Tensor:
    """As `torch._grouped_mm` for `[M, K]` times `[groups, K, N]`, and with scales."""
    if (
        scale_a is None
        and scale_b is None
        and (_needs_gradient(a, b, bias) or (a.dim(), b.dim()) != (2, 3))
    ):
        return torch._grouped_mm(a, b, offs, bias, out_dtype)
    if _needs_gradient(a, b, bias, scale_a, scale_b):
        raise UsageError("a grouped product with scales has no gradient")
    dtype = out_dtype or (a.dtype if a.itemsize > 1 else torch.bfloat16)
    return product(a, b, scale_a, scale_b, bias, offs, dtype, db and os.fspath(db))
