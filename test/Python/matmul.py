# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# RUN: %pytest
"""`matmul` gives NumPy's numbers in any layout, on the host and on the stand-in."""

import ctypes
import json
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import wavetune
from wavetune._matmul import forget_kernels

untuned = pytest.mark.filterwarnings("ignore:heuristic|nearest")
rng = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def cache(tmp_path):
    forget_kernels()
    return Path(os.environ["WAVETUNE_CACHE"])


def numbers(*shape, dtype=np.float32):
    return rng.integers(-4, 5, shape).astype(dtype)


def laid_out(choose, *shape):
    """With padding, and perhaps transposed."""
    flip = choose.random() < 0.5 and len(shape) > 1
    stored = [*shape[:-2], shape[-1], shape[-2]] if flip else list(shape)
    pad = choose.choice([0, 0, 3]) if len(shape) > 1 else 0
    x = numbers(*stored[:-1], stored[-1] + pad)[..., : stored[-1]]
    return x.swapaxes(-1, -2) if flip else x


class Foreign:
    """An array that has nothing but DLPack, in its first version."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@untuned
@pytest.mark.parametrize("seed", range(24))
def test_any_layout(seed):
    choose = random.Random(seed)
    m, n, k = (choose.choice([1, 2, 7, 20]) for _ in range(3))
    of_a, of_b = choose.choice(
        [((m, k), (k, n)), ((3, m, k), (k, n)), ((m, k), (2, k, n)), ((k,), (k, n)),
         ((m, k), (k,)), ((2, 3, m, k), (2, 3, k, n)), ((k,), (2, k, n))]
    )  # fmt: skip
    a, b = laid_out(choose, *of_a), laid_out(choose, *of_b)
    np.testing.assert_array_equal(wavetune.matmul(a, b), a @ b, strict=True)


@untuned
def test_epilogue_into_a_slice():
    a, b, bias = numbers(5, 16), numbers(16, 8), numbers(8)
    whole = np.full((5, 12), 99, np.float32)
    wavetune.matmul(
        *map(Foreign, (a, b)), bias=bias, activation="relu", out=whole[:, 2:10]
    )
    np.testing.assert_array_equal(whole[:, 2:10], np.maximum(a @ b + bias, 0))
    assert (whole[:, :2] == 99).all() and (whole[:, 10:] == 99).all()


@untuned
def test_scales_and_groups():
    a, b = numbers(9, 256, dtype=np.int8), numbers(256, 200, dtype=np.int8)
    exact = a.astype(np.int32) @ b
    np.testing.assert_array_equal(wavetune.matmul(a, b), exact, strict=True)
    rows, columns = numbers(9, 1), numbers(200)
    found = wavetune.matmul(a, b, scale_a=rows, scale_b=columns)
    np.testing.assert_array_equal(found, exact * rows * columns)
    for order in "CF":
        of_a, of_b = (
            np.asarray(x, order=order) for x in (numbers(9, 2), numbers(2, 2))
        )
        expected = (a * of_a.repeat(128, 1)) @ (
            b * of_b.repeat(128, 0).repeat(128, 1)[:, :200]
        )
        np.testing.assert_array_equal(
            wavetune.matmul(a, b, scale_a=of_a, scale_b=of_b), expected
        )
    x, experts = numbers(9, 16), numbers(3, 16, 8)
    found = wavetune.matmul(x, experts, ends=np.array([4, 4, 9], np.int32))
    np.testing.assert_array_equal(
        found, np.vstack([x[:4] @ experts[0], x[4:] @ experts[2]])
    )


def test_entries_are_used_and_kernels_cached(cache):
    line = "-t f32 -transA 0 -transB 0 -n 8 -k 16 -m "
    wavetune.tune([line + "5:7", line + "6"], device="host", db="t.db", budget=1)
    b = numbers(16, 8)

    def run_all():
        for m in (5, 6, 7):
            a = numbers(m, 16)
            np.testing.assert_array_equal(wavetune.matmul(a, b, db="t.db"), a @ b)
        forget_kernels()
        return {file: file.stat().st_ino for file in cache.glob("*.so")}

    first = run_all()
    assert len(first) == 2 and run_all() == first
    for file in first:
        damaged = file.read_bytes()[:3000]
        file.unlink()
        file.write_bytes(damaged)
    assert run_all().keys() == first.keys()
    with pytest.warns(wavetune.WavetuneWarning, match="^nearest: "):
        wavetune.matmul(numbers(9, 16), b, db="t.db")


@untuned
def test_threads_share_a_kernel():
    b = numbers(40, 300).T

    def run(m):
        a = numbers(m, 300)
        return all((wavetune.matmul(a, b) == a @ b).all() for _ in range(50))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(run, [17, 20, 25, 32]))


def test_nothing_to_compute():
    assert wavetune.matmul(numbers(0, 4), numbers(4, 3)).shape == (0, 3)


A, B = numbers(4, 4), numbers(4, 4)
MISALIGNED = np.zeros(65, np.uint8)[1:].view(np.float32).reshape(4, 4)


@untuned
@pytest.mark.parametrize(
    ("a", "b", "options", "cause"),
    [
        (A, numbers(5, 4), {}, "shapes .* cannot be multiplied"),
        (numbers(2, 4, 4), numbers(3, 4, 4), {}, "different batches"),
        (A, B.astype(np.float16), {}, "type float32, but b has float16"),
        (A.astype(float), B.astype(float), {}, "type float64"),
        (A.astype(">f4"), B.astype(">f4"), {}, "type >f4"),
        (numbers(8, 8)[::2, ::2], B, {}, "strides"),
        (A[::-1], B, {}, "strides"),
        (MISALIGNED, B, {}, "a .* is misaligned"),
        (A, B, {"out": A}, "out overlaps a"),
        (A, B, {"out": numbers(4, 5)}, "out has the shape"),
        (A, B, {"out": numbers(4, 4).T}, "row-major"),
        (A, B, {"out": np.broadcast_to(numbers(4, 4), (4, 4))}, "read-only"),
        (A, B, {"bias": numbers(3)}, "bias has the shape"),
        (A, B, {"bias": numbers(8)[::2]}, "bias has the strides"),
        (A, B, {"activation": "tanh"}, "expected none, relu"),
        (A, B, {"activation": "relu -m 9"}, "is a name"),
        (A, B, {"scale_a": numbers(4)}, "scales are for fp8"),
        (Foreign(A), B, {}, "give out="),
    ],
)
def test_wrong_arrays_are_named(a, b, options, cause):
    with pytest.raises(wavetune.UsageError, match=cause):
        wavetune.matmul(a, b, **options)


def test_a_list_is_no_array():
    with pytest.raises(TypeError, match="no __dlpack__"):
        wavetune.matmul([[1.0]], B)


def test_import_is_light():
    script = "import sys, wavetune; assert not {'torch', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


class OnGpu(Foreign):
    """NumPy describes the stand-in's memory, which the host may not touch."""

    def __init__(self, hip, source, device):
        self.hip, self.device, self.streams = hip, device, []
        self.address, self.size = ctypes.c_void_p(), ctypes.c_size_t(source.nbytes)
        assert not hip.hipSetDevice(device)
        assert not hip.hipMalloc(ctypes.byref(self.address), self.size)
        assert not hip.hipMemcpy(self.address, source.ctypes, self.size, 1)
        memory = (ctypes.c_char * source.nbytes).from_address(self.address.value)
        self.array = np.frombuffer(memory, source.dtype).reshape(source.shape)

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return super().__dlpack__()

    def __dlpack_device__(self):
        return 10, self.device

    def fetch(self):
        copy = np.empty_like(self.array)
        assert not self.hip.hipMemcpy(copy.ctypes, self.address, self.size, 2)
        return copy


def test_device_arrays(monkeypatch):
    entry = {
        "target": "gfx942",
        "params": "wt1:split_k=2",
        "problem": "-t f32 -transA 0 -transB 0 -m 9:16 -n 16 -k 2048",
    }
    Path("split.jsonl").write_text(json.dumps(entry))
    monkeypatch.setenv("WAVETUNE_DB", "split.jsonl")
    monkeypatch.setenv("WAVETUNE_STANDIN_DEVICES", "2")
    monkeypatch.setenv("WAVETUNE_STANDIN_PRIVATE_MEMORY", "1")
    monkeypatch.setenv("WAVETUNE_STANDIN_CALLS", "calls")
    hip = ctypes.CDLL(os.environ["STANDIN"])
    monkeypatch.delenv("WAVETUNE_HIP_LIBRARY")
    x, w = numbers(16, 2048), numbers(2048, 16)
    a, b, c = (OnGpu(hip, each, 1) for each in (x, w, numbers(16, 16)))
    stream = ctypes.c_void_p()
    assert not hip.hipStreamCreate(ctypes.byref(stream))
    hip.hipSetDevice(0)
    wavetune.matmul(a, b, out=c, stream=stream.value)
    first = Path("calls").read_text()
    assert "_reduce" in first, "the kernel should need a workspace"
    assert wavetune.matmul(a, b, out=c, stream=stream.value) is c
    later = Path("calls").read_text().removeprefix(first)
    assert "hipModuleLaunchKernel device=1 stream=1 " in later
    assert not any(
        word in later for word in ("Malloc", "Load", "Synchronize", "Memcpy")
    )
    assert later.splitlines()[-1].startswith("hipSetDevice")
    assert a.streams == [stream.value] * 2
    np.testing.assert_array_equal(c.fetch(), x @ w)
    with pytest.raises(wavetune.UsageError, match="device hip:1, but b on host"):
        wavetune.matmul(a, w, out=c)
