# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`matmul`: a tuned kernel for arrays, built at its first use."""

from ._arrays import Array, Facts, dtype_name, kind_of
from ._kernels import Kernel, build
from ._options import StrPath
from ._product import Product, describe

_NAMES = ("a", "b", "out", "", "bias", "scale_a", "scale_b", "ends")
_MOST_CALLS = 4096

_calls: dict[tuple[object, ...], tuple[Product, Kernel | None]] = {}
"""By everything about a call but its addresses."""
_kernels: dict[tuple[object, ...], list[Kernel]] = {}
"""By everything about a problem but its M."""


def forget_kernels() -> None:
    """Makes the next calls ask the database again."""
    _calls.clear()
    _kernels.clear()


def _kernel_for(product: Product, threads: int | None, db: StrPath | None) -> Kernel:
    key = (product.line(0), product.device, threads, db)
    known = _kernels.setdefault(key, [])
    for kernel in known:
        if kernel.serves(product.m):
            return kernel
    kernel = build(product.line(product.m), product.device, threads, db)
    known.append(kernel)
    return kernel


def _handle(stream: object) -> int:
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    handle = getattr(handle, "value", handle) or 0
    if not isinstance(handle, int):
        raise TypeError(f"a stream is a hipStream_t as an int, not {stream!r}")
    return handle


def matmul(
    a: Array,
    b: Array,
    *,
    bias: Array = None,
    scale_a: Array = None,
    scale_b: Array = None,
    activation: str | None = None,
    ends: Array = None,
    out: Array = None,
    out_dtype: object = None,
    db: StrPath | None = None,
    threads: int | None = None,
    stream: object = None,
) -> Array:
    """`activation(scaled(a @ b) + bias)`, in `out` or a new array of `a`'s kind.

    The arrays are NumPy's, PyTorch's or any with DLPack, all on the CPU or all on
    one AMD GPU. Their strides give the layouts, so nothing is copied.
    """
    kind = kind_of(type(a))
    stream = kind.stream(a) if stream is None else _handle(stream)
    arrays = (a, b, out, None, bias, scale_a, scale_b, ends)
    operands = [0] * 9
    facts: list[Facts] = [None] * 8
    held: list[object] = []
    operands[0], facts[0] = kind.read(a, stream, held)
    operands[1], facts[1] = kind_of(type(b)).read(b, stream, held)
    for i in (2, 4, 5, 6, 7):
        if (x := arrays[i]) is not None:
            operands[i], facts[i] = kind_of(type(x)).read(x, stream, held)
    key = (*facts, activation, out_dtype, db, threads)
    if not (found := _calls.get(key)):
        layouts = {
            name: kind_of(type(x)).layout(each)
            for name, x, each in zip(_NAMES, arrays, facts, strict=True)
            if x is not None
        }
        product = describe(
            layouts, activation, None if out_dtype is None else dtype_name(out_dtype)
        )
        if len(_calls) >= _MOST_CALLS:
            _calls.clear()
        found = _calls[key] = (
            product,
            _kernel_for(product, threads, db) if product.m else None,
        )
    product, kernel = found
    if out is None:
        out = kind.empty(a, product.shape, product.dtype)
        operands[2] = kind.address(out, stream, held)
    else:
        kind_of(type(out)).prepare_to_write(out, facts[2])
    if kernel:
        operands[-1] = product.m
        kernel.run(operands, kind, a, stream)
    return out
