# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Reads where an array is and how it is laid out, and makes another of its kind."""

import functools
import struct
import sys
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeAlias

from . import _dlpack, _hip
from ._dlpack import Array as Array
from ._errors import UsageError

Facts: TypeAlias = Any
"""What a `Kind` has read of an array, but for its address."""

_TYPES = {
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "int8": "i8",
    "int32": "i32",
    "float8_e4m3fn": "f8E4M3FN",
    "float8_e4m3fnuz": "f8E4M3FNUZ",
    "float8_e5m2": "f8E5M2",
    "float8_e5m2fnuz": "f8E5M2FNUZ",
    "float4_e2m1fn_x2": "fp4",
}


def type_flag(dtype: str, name: str) -> str:
    """The type as a config line spells it."""
    if dtype not in _TYPES:
        raise UsageError(
            f"{name} has the type {dtype}, for which there is no kernel; "
            "convert it, as to float32"
        )
    return _TYPES[dtype]


def dtype_name(dtype: object) -> str:
    return str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")


class Layout(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements."""
    dtype: str
    device: str
    """`host` or `hip:N`."""


class Kind:
    """Any array with DLPack. The subclasses are quicker, and know more types."""

    def read(self, x: Array, stream: int, held: list[object]) -> tuple[int, Hashable]:
        """The address, and what `layout` needs. `held` must outlive their use."""
        return _dlpack.read(x, stream, held)

    def layout(self, facts: Facts) -> Layout:
        return Layout(*facts[:4])

    def prepare_to_write(self, x: Array, facts: Facts) -> None:
        if facts[4]:
            raise UsageError("out is read-only, or can only be exported as a copy")

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        if not hasattr(like, "__array_namespace__"):
            raise UsageError(
                f"a {type(like).__name__} has no __array_namespace__ with which to "
                "make the result; give out="
            )
        space = like.__array_namespace__()
        return space.empty(shape, dtype=getattr(space, dtype), device=like.device)

    def address(self, x: Array, stream: int, held: list[object]) -> int:
        return self.read(x, stream, held)[0]

    def stream(self, x: Array) -> int:
        return 0

    def workspace(self, like: Array, device: int, stream: int, size: int) -> Array:
        """Memory on a GPU, as an object that has `data_ptr`."""
        return _hip.workspace(device, stream, size)


# In NumPy's C interface, the address is an array's first field. Asking `x.ctypes` for
# it takes a microsecond.
_HEAD, _read_address = object.__basicsize__, struct.Struct("P").unpack_from


class _NumPy(Kind):
    def __init__(self) -> None:
        self._numpy = sys.modules["numpy"]

    def read(self, x: Array, stream: int, held: list[object]) -> tuple[int, Hashable]:
        return _read_address(_dlpack.MEMORY, id(x) + _HEAD)[0], (
            x.shape,
            x.strides,
            x.dtype,
        )

    def layout(self, facts: Facts) -> Layout:
        shape, strides, dtype = facts
        size = max(dtype.itemsize, 1)
        if any(stride % size for stride in strides):
            raise UsageError(
                f"the strides {strides} are misaligned: each must be a multiple "
                f"of {size} bytes"
            )
        return Layout(shape, tuple(s // size for s in strides), str(dtype), "host")

    def prepare_to_write(self, x: Array, facts: Facts) -> None:
        if not x.flags.writeable:
            raise UsageError("out is read-only")

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        return self._numpy.empty(shape, dtype)


class _Torch(Kind):
    def __init__(self) -> None:
        self._torch = sys.modules["torch"]

    def read(self, x: Array, stream: int, held: list[object]) -> tuple[int, Hashable]:
        if x.requires_grad and self._torch.is_grad_enabled():
            raise UsageError(
                "a tensor requires a gradient, which matmul does not give; call it "
                "under torch.no_grad()"
            )
        if x.is_neg():
            raise UsageError("a tensor is a negated view; call resolve_neg() on it")
        try:
            return x.data_ptr(), (x.shape, x.stride(), x.dtype, x.device)
        except RuntimeError as error:
            raise UsageError(f"a tensor has no plain memory: {error}") from None

    def layout(self, facts: Facts) -> Layout:
        shape, strides, dtype, device = facts
        if device.type == "cpu":
            place = "host"
        elif device.type == "cuda" and self._torch.version.hip:
            place = f"hip:{device.index}"
        else:
            raise UsageError(f"the device {device} is neither the CPU nor an AMD GPU")
        return Layout(tuple(shape), strides, dtype_name(dtype), place)

    def prepare_to_write(self, x: Array, facts: Facts) -> None:
        self._torch.autograd.graph.increment_version(x)

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        return like.new_empty(shape, dtype=getattr(self._torch, dtype))

    def address(self, x: Array, stream: int, held: list[object]) -> int:
        return int(x.data_ptr())

    def stream(self, x: Array) -> int:
        return self._torch.cuda.current_stream(x.device).cuda_stream if x.is_cuda else 0

    def workspace(self, like: Array, device: int, stream: int, size: int) -> Array:
        if stream != self.stream(like):
            return super().workspace(like, device, stream, size)
        # PyTorch's allocator keeps it, and works while a graph is captured.
        return like.new_empty(size, dtype=self._torch.uint8)


def _find_kind(cls: type) -> Kind:
    for module, name, kind in (
        ("numpy", "ndarray", _NumPy),
        ("torch", "Tensor", _Torch),
    ):
        if issubclass(cls, getattr(sys.modules.get(module), name, ())):
            return kind()
    if not hasattr(cls, "__dlpack__"):
        raise TypeError(f"a {cls.__name__} is no array: it has no __dlpack__")
    return Kind()


kind_of: Callable[[type], Kind] = functools.cache(_find_kind)
