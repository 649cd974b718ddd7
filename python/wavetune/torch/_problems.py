# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`problems`: the GEMMs that a model runs."""

import contextlib
from collections import Counter
from functools import partial

import torch
from torch import nn

from .._errors import Record, UsageError
from .._product import Product
from . import _products
from ._layers import USUAL_TOKENS, Layer, find_layers, threads_for


def problems(
    model: nn.Module, /, *inputs: object, tokens: int | None = None, **keywords: object
) -> list[Record]:
    """Runs `model(*inputs, **keywords)` once, and lists its GEMMs for `wavetune.tune`.

    Each has its `problem`, `calls`, `device` and `threads`. M is a range from 1 to
    `tokens`, or else to 512 or to what the inputs need.
    """
    if tokens is not None and tokens < 1:
        raise UsageError(f"tokens is the most that a call has, so not {tokens}")
    seen: list[Product] = []

    def note(
        layer: Layer, module: nn.Module, given: object, output: torch.Tensor
    ) -> None:
        seen.append(layer.product()._replace(m=output.numel() // len(layer.weight)))

    with contextlib.ExitStack() as stack, torch.no_grad():
        for layer in find_layers(model):
            if not layer.reason:
                stack.enter_context(
                    layer.module.register_forward_hook(partial(note, layer))
                )
        # In training, a run would update the statistics of normalisations.
        for module in model.modules():
            stack.callback(setattr, module, "training", module.training)
            module.training = False
        stack.enter_context(_products.recording(seen))
        model(*inputs, **keywords)

    calls = Counter((product.line(0), product.device) for product in seen)
    largest = {(p.line(0), p.device): p for p in sorted(seen, key=lambda p: p.m)}
    records = []
    for key, count in calls.items():
        product = largest[key]
        most = tokens or max(USUAL_TOKENS, 1 << (product.m - 1).bit_length())
        records.append(
            {
                "problem": product.line(
                    product.m if product.flags["transA"] else f"1:{most}"
                ),
                "calls": count,
                "device": product.device,
                "threads": threads_for(product.device),
            }
        )
    return records
