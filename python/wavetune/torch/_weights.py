# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Packed copies of weights, which are never used after the weight has changed.

A tensor's version misses writes through `.data`, as when a LoRA is merged. So the
weight's storage is marked copy-on-write instead. With no second owner that copies
nothing, and PyTorch takes the mark off whenever it hands out a writable pointer.
"""

import os
from pathlib import Path

import torch

from .._kernels import Kernel

_is_marked = torch._C._is_cow_tensor


class _Copies:
    """Lives on a storage, so that layers with tied weights share it."""

    def __init__(self, owners: int) -> None:
        self.owners = owners
        self.packed: dict[tuple[Kernel, int], torch.Tensor] = {}


def _owners(storage: torch.UntypedStorage) -> int:
    return int(torch._C._storage_Use_Count(storage._cdata))


def _mark(weight: torch.Tensor) -> None:
    torch._lazy_clone(weight)


def _is_in_file(weight: torch.Tensor) -> bool:
    address = weight.data_ptr()
    for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines():
        span, mode, _, _, inode, *_ = line.split()
        start, end = (int(part, 16) for part in span.split("-"))
        if start <= address < end:
            return mode.endswith("p") and inode != "0"
    return False


def _can_watch(weight: torch.Tensor) -> bool:
    """NumPy's views, and other processes, would write unseen."""
    storage = weight.untyped_storage()
    return bool(
        storage.resizable()
        and not storage.is_shared()
        and storage.nbytes() == weight.nbytes
    )


def can_pack(weight: torch.Tensor) -> bool:
    """Whether it can, once `adopt` has seen it."""
    return weight.is_cpu and (_can_watch(weight) or _is_in_file(weight))


def adopt(parameter: torch.Tensor) -> None:
    """Gives a weight that is mapped from a checkpoint memory of its own."""
    if not _can_watch(parameter):
        with torch.inference_mode(parameter.is_inference()):
            parameter.data = parameter.detach().clone()
    storage = parameter.untyped_storage()
    storage._wavetune = _Copies(_owners(storage))
    _mark(parameter)


def release(weight: torch.Tensor, kernel: Kernel) -> None:
    if copies := getattr(weight.untyped_storage(), "_wavetune", None):
        copies.packed.pop((kernel, weight.storage_offset()), None)


def packed(weight: torch.Tensor, kernel: Kernel) -> torch.Tensor | None:
    """The copy for `kernel`, or None if the weight itself must be read.

    A weight is packed only once it has stayed as it is from one call to the next.
    """
    storage = weight.untyped_storage()
    copies = getattr(storage, "_wavetune", None)
    if copies and _is_marked(weight):
        key = (kernel, weight.storage_offset())
        copy = copies.packed.get(key)
        if copy is None:
            with torch.inference_mode(False):
                copy = weight.new_empty(kernel.packed_bytes(), dtype=torch.uint8)
            kernel.pack(weight.data_ptr(), copy.data_ptr())
            _mark(weight)
            copies.packed[key] = copy
        return copy
    if copies:
        copies.packed.clear()
    return None


def watch(weight: torch.Tensor) -> None:
    """Starts anew with a weight that may have changed."""
    storage = weight.untyped_storage()
    copies = getattr(storage, "_wavetune", None)
    # A new owner may have kept the pointer that it took, as through DLPack. The one
    # that is allowed for is the view that this call was given.
    if _can_watch(weight) and (
        not copies or _owners(storage) <= copies.owners + (weight._base is not None)
    ):
        storage._wavetune = _Copies(copies.owners if copies else _owners(storage))
        _mark(weight)
