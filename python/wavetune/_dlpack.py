# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Reads the structures of DLPack, with and without a version."""

import ctypes
import struct
from collections.abc import Hashable
from typing import Any, TypeAlias

from ._errors import UsageError

Array: TypeAlias = Any
"""Of any library."""

_CPU, _ROCM, _ROCM_HOST = 1, 10, 11
_VERSIONED = struct.Struct("IIPPQ")
_TENSOR = struct.Struct("PiiiBBHPPQ")
_READ_ONLY_OR_COPIED = 3
_FAMILIES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_SMALL_FLOATS = {
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
    17: "float4_e2m1fn",
}

_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
# Reading at an address through this costs a fraction of `string_at`.
MEMORY = (ctypes.c_char * (1 << 62)).from_address(0)


def dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    strides = [1] * len(shape)
    for axis in reversed(range(1, len(shape))):
        strides[axis - 1] = strides[axis] * shape[axis]
    return tuple(strides)


def _export(x: Array, stream: int | None) -> object:
    try:
        try:
            return x.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            return x.__dlpack__(stream=stream)
    except BufferError as error:
        raise UsageError(f"a {type(x).__name__} cannot be read: {error}") from None


def read(x: Array, stream: int, held: list[object]) -> tuple[int, Hashable]:
    """The address; and the shape, strides, type, device and whether it is read-only.

    The producer makes `stream` wait for its own work. The capsule goes to `held`.
    """
    place, index = x.__dlpack_device__()
    if place not in (_CPU, _ROCM, _ROCM_HOST):
        raise UsageError(
            f"DLPack's device type {int(place)} is neither the CPU nor an AMD GPU"
        )
    capsule = _export(x, stream if place == _ROCM else None)
    held.append(capsule)
    name = _name_of(capsule)
    at, flags = _pointer_of(capsule, name), 0
    if name == b"dltensor_versioned":
        major, _, _, _, flags = _VERSIONED.unpack_from(MEMORY, at)
        if major != 1:
            raise UsageError(f"version {major} of DLPack is not known")
        at += _VERSIONED.size
    elif name != b"dltensor":
        raise UsageError(f"__dlpack__ gave a capsule named {name!r}")
    data, _, _, rank, code, bits, lanes, sizes, steps, offset = _TENSOR.unpack_from(
        MEMORY, at
    )
    shape = struct.unpack_from(f"{rank}q", MEMORY, sizes)
    strides = (
        struct.unpack_from(f"{rank}q", MEMORY, steps) if steps else dense_strides(shape)
    )
    dtype = _SMALL_FLOATS.get(code) or f"{_FAMILIES.get(code, 'unknown')}{bits}"
    return data + offset, (
        shape,
        strides,
        dtype if lanes == 1 else f"{dtype}_x{lanes}",
        f"hip:{index}" if place == _ROCM else "host",
        flags & _READ_ONLY_OR_COPIED,
    )
