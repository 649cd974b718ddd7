# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Says which GEMM a call is, from the layouts of its arrays."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ._arrays import Layout, type_flag
from ._dlpack import dense_strides
from ._errors import UsageError

Flags = dict[str, object]


class Product(NamedTuple):
    flags: Flags
    """Those of a config line."""
    m: int
    shape: tuple[int, ...]
    """Of the result, as are the next two."""
    dtype: str
    device: str

    def line(self, rows: object) -> str:
        words = {**self.flags, "m": rows}
        return " ".join(
            f"-{k} {str(v).lower() if isinstance(v, bool) else v}"
            for k, v in words.items()
        )


def _step(shape: Sequence[int], strides: Sequence[int]) -> int | None:
    """The one stride with which these dimensions can be walked, if there is one."""
    axes = [(size, step) for size, step in zip(shape, strides, strict=True) if size > 1]
    if any(
        outer != size * step for (_, outer), (size, step) in itertools.pairwise(axes)
    ):
        return None
    return axes[-1][1] if axes else 1


def _is_dense(x: Layout) -> bool:
    return _step(x.shape, x.strides) == 1


def _refuse_strides(name: str, x: Layout) -> UsageError:
    return UsageError(
        f"{name} has the strides {x.strides} for the shape {x.shape}, but needs evenly "
        "spaced rows or columns of adjacent elements; make it contiguous"
    )


def _with_axis(x: Layout, axis: int) -> Layout:
    shape, strides = list(x.shape), list(x.strides)
    shape.insert(axis, 1)
    strides.insert(axis, 1)
    return x._replace(shape=tuple(shape), strides=tuple(strides))


def _joined(x: Layout) -> Layout | None:
    """`x` as one matrix, if all its leading dimensions can be its rows."""
    step = _step(x.shape[:-1], x.strides[:-1])
    if step is None or (
        len(x.shape) > 2
        and step < x.shape[-1] * x.strides[-1]
        and math.prod(x.shape[:-2]) > 1
    ):
        return None
    shape = (math.prod(x.shape[:-1]), x.shape[-1])
    return x._replace(shape=shape, strides=(step, x.strides[-1]))


def _storage(
    name: str, x: Layout, batch: tuple[int, ...]
) -> tuple[bool, int, int | None]:
    """Whether it is transposed, its leading dimension or 0, and its batch stride."""
    (rows, columns), (down, across) = x.shape[-2:], x.strides[-2:]
    is_plain = (columns == 1 or across == 1) and (rows == 1 or down >= columns)
    if not is_plain:
        rows, columns, down, across = columns, rows, across, down
    if (columns > 1 and across != 1) or (rows > 1 and down < columns):
        raise _refuse_strides(name, x)
    pitch = down if rows > 1 else columns
    own = [s if n > 1 else 0 for n, s in zip(x.shape[:-2], x.strides[:-2], strict=True)]
    stride = _step(batch, [0] * (len(batch) - len(own)) + own)
    if stride is None or stride < 0:
        raise _refuse_strides(name, x)
    is_dense = math.prod(batch) == 1 or stride == rows * pitch
    return not is_plain, pitch if pitch != columns else 0, None if is_dense else stride


def _expect(name: str, x: Layout, dtype: str, *shapes: tuple[int, ...]) -> None:
    if x.shape not in shapes:
        wanted = " or ".join(map(str, dict.fromkeys(shapes)))
        raise UsageError(f"{name} has the shape {x.shape}, but needs {wanted}")
    if x.dtype != dtype:
        raise UsageError(f"{name} has the type {x.dtype}, but needs {dtype}")


def _expect_dense(name: str, x: Layout, dtype: str, *shapes: tuple[int, ...]) -> None:
    _expect(name, x, dtype, *shapes)
    if not _is_dense(x):
        raise UsageError(f"{name} has the strides {x.strides}; make it contiguous")


def _is_flipped(name: str, scale: Layout, dtype: str, shape: tuple[int, ...]) -> bool:
    """Whether block scales are stored with their last two dimensions swapped."""
    _expect(name, scale, dtype, shape)
    if _is_dense(scale):
        return False
    order = [*range(len(shape) - 2), -1, -2]
    if _step([shape[i] for i in order], [scale.strides[i] for i in order]) != 1:
        raise UsageError(f"{name} has the strides {scale.strides}; make it contiguous")
    return True


def _scale_flags(arrays: Mapping[str, Layout], a: Layout, b: Layout, k: int) -> Flags:
    of_a, of_b = arrays.get("scale_a"), arrays.get("scale_b")
    rows, matrices, n = a.shape[:-1], b.shape[:-2], b.shape[-1]
    blocks = (-(-k // 128), -(-n // 128))
    if of_a and of_b and of_a.dtype == "float8_e8m0fnu":
        return {
            "scale_a": "mx32",
            "scale_b": "mx32",
            "transScaleA": _is_flipped("scale_a", of_a, of_a.dtype, (*rows, k // 32)),
            "transScaleB": not _is_flipped(
                "scale_b", of_b, of_a.dtype, (*matrices, n, k // 32)
            ),
        }
    if of_a and of_b and blocks != (1, 1) and of_b.shape == (*matrices, *blocks):
        return {
            "scale_a": "block128",
            "scale_b": "block128",
            "transScaleA": _is_flipped("scale_a", of_a, "float32", (*rows, blocks[0])),
            "transScaleB": _is_flipped("scale_b", of_b, "float32", of_b.shape)
            or (min(blocks) == 1),
        }
    flags: Flags = {}
    for name, kind, shapes in (
        ("scale_a", "row", (rows, (*rows, 1))),
        ("scale_b", "column", ((*matrices, n), (*matrices, 1, n))),
    ):
        if scale := arrays.get(name):
            is_one = math.prod(scale.shape) == 1 and scale.shape not in shapes
            _expect_dense(
                name, scale, "float32", *([scale.shape] if is_one else shapes)
            )
            flags[name] = "tensor" if is_one else kind
    return flags


def _batch_of(a: Layout, b: Layout) -> tuple[int, ...]:
    pairs = list(itertools.zip_longest(a.shape[-3::-1], b.shape[-3::-1], fillvalue=1))
    if any(x != y and 1 not in (x, y) for x, y in pairs):
        raise UsageError(f"the shapes {a.shape} and {b.shape} have different batches")
    return tuple(y if x == 1 else x for x, y in reversed(pairs))


def _result_type(arrays: Mapping[str, Layout]) -> str:
    dtype = arrays["a"].dtype
    if given := arrays.get("out"):
        return given.dtype
    if dtype in ("float32", "float16", "bfloat16"):
        return dtype
    if bias := arrays.get("bias"):
        return bias.dtype
    is_scaled = "scale_a" in arrays or "scale_b" in arrays
    return "int32" if dtype == "int8" and not is_scaled else "float32"


def _check_pair(arrays: Mapping[str, Layout]) -> None:
    a, b = arrays["a"], arrays["b"]
    for name, x in arrays.items():
        if x.device != a.device:
            raise UsageError(f"a is on the device {a.device}, but {name} on {x.device}")
    if not a.shape or not b.shape or a.shape[-1] != b.shape[-min(2, len(b.shape))]:
        raise UsageError(f"the shapes {a.shape} and {b.shape} cannot be multiplied")
    if not a.shape[-1]:
        raise UsageError(f"the shapes {a.shape} and {b.shape} have a K of 0")
    if a.dtype != b.dtype and not (a.dtype[:6] == b.dtype[:6] == "float8"):
        raise UsageError(f"a has the type {a.dtype}, but b has {b.dtype}")
    if "ends" in arrays and (len(a.shape), len(b.shape)) != (2, 3):
        raise UsageError(
            f"with ends, the shapes must be [M, K] and [groups, K, N], not {a.shape} "
            f"and {b.shape}"
        )


def _layout_flags(
    a: Layout, b: Layout, c: Layout, batch: tuple[int, ...], is_grouped: bool
) -> Flags:
    flags: Flags = {}
    for name, letter, x in (("a", "a", a), ("b", "b", b), ("out", "c", c)):
        own = b.shape[:1] if is_grouped and name == "b" else batch
        is_transposed, pitch, stride = _storage(name, x, own)
        if name != "out":
            flags[f"trans{letter.upper()}"] = is_transposed
        elif is_transposed:
            raise UsageError(f"out has the strides {x.strides}, but must be row-major")
        numbers = 2 if x.dtype.endswith("_x2") else 1
        if pitch:
            flags[f"ld{letter}"] = pitch * numbers
        if stride is not None:
            flags[f"stride_{letter}"] = stride * numbers
    return flags


def describe(
    arrays: Mapping[str, Layout], activation: str | None, dtype: str | None = None
) -> Product:
    """`arrays` has `a`, `b` and the other arrays of `matmul`, by their names."""
    _check_pair(arrays)
    a, b, ends = arrays["a"], arrays["b"], arrays.get("ends")
    has_m, has_n = len(a.shape) > 1, len(b.shape) > 1
    a, b = a if has_m else _with_axis(a, 0), b if has_n else _with_axis(b, 1)
    batch = () if ends else _batch_of(a, b)
    m, n = a.shape[-2], b.shape[-1]
    k = a.shape[-1] * (2 if a.dtype.endswith("_x2") else 1)
    columns = (n + 1) // 2 if str(activation).lower() == "swiglu" else n
    shape = (*batch, *[m][:has_m], *[columns][:has_n])
    dtype = dtype or _result_type(arrays)
    c = arrays.get("out") or Layout(shape, dense_strides(shape), dtype, a.device)
    _expect("out", c, dtype, shape)
    types = dict.fromkeys([type_flag(a.dtype, "a"), type_flag(b.dtype, "b")])
    flags: Flags = {
        "t": "_".join(types),
        "out_datatype": type_flag(dtype, "the result"),
    }
    if not math.prod(shape):
        return Product(flags, 0, shape, dtype, a.device)
    c = c if has_n else _with_axis(c, len(c.shape))
    c = c if has_m else _with_axis(c, len(c.shape) - 1)

    scales = _scale_flags(arrays, a, b, k)
    if math.prod(b.shape[:-2]) == 1 and (x := _joined(a)) and (y := _joined(c)):
        a, c, batch, m = x, y, (), x.shape[0]
        if not ends:
            b = b._replace(shape=b.shape[-2:], strides=b.strides[-2:])
    flags |= _layout_flags(a, b, c, batch, bool(ends))
    for letter, x in (("a", a), ("b", b)):
        is_repeated = flags.get(f"stride_{letter}") == 0 and math.prod(x.shape[:-2]) > 1
        if is_repeated and scales.get(f"scale_{letter}", "tensor") != "tensor":
            raise UsageError(
                f"{letter} repeats one matrix, which can have only one set of scales"
            )
    flags |= {"g": math.prod(batch), "m": m, "n": n, "k": k}
    if bias := arrays.get("bias"):
        _expect_dense(
            "bias", bias, dtype, *([(b.shape[0], n)] if ends else [(n,), (1, n)])
        )
        flags["bias"] = True
    if activation is not None:
        if not (isinstance(activation, str) and activation.isidentifier()):
            raise UsageError(
                f"the activation is a name, such as 'relu', not {activation!r}"
            )
        flags["activation"] = activation
    flags |= scales
    if ends:
        _expect_dense("ends", ends, "int32", b.shape[:1])
        flags["groups"] = b.shape[0]
    return Product(flags, m, shape, dtype, a.device)
