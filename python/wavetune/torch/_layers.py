# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A model's linear layers, and the GEMM that each one is."""

from dataclasses import dataclass

import torch
from torch import nn

from .._errors import UsageError
from .._product import Product, describe
from . import _fusion, _weights
from ._linear import Tensor, layout_of

USUAL_TOKENS = 512


@dataclass(eq=False)
class Layer:
    name: str
    module: nn.Module
    is_transposed: bool
    """Whether its weight is `[K, N]`, as in GPT-2's `Conv1D`."""
    reason: str = ""
    """Why PyTorch keeps it."""
    activation: str = "none"
    parent: nn.Module | None = None
    """With an activation, the module that calls both, and how."""
    fusion: _fusion.Fusion | None = None

    @property
    def weight(self) -> Tensor:
        """As `[N, K]`."""
        return self.module.weight.t() if self.is_transposed else self.module.weight

    def product(self) -> Product:
        b = layout_of(self.weight.t())
        arrays = {
            "a": b._replace(shape=(1, b.shape[0]), strides=(b.shape[0], 1)),
            "b": b,
        }
        if self.module.bias is not None:
            arrays["bias"] = layout_of(self.module.bias)
        product = describe(
            arrays, None if self.activation == "none" else self.activation
        )
        if _weights.can_pack(self.module.weight):
            product.flags["packedB"] = True
        return product


def threads_for(device: str) -> int | None:
    return torch.get_num_threads() if device == "host" else None


def _objection(layer: Layer) -> str:
    module = layer.module
    if type(module) is nn.modules.linear.NonDynamicallyQuantizableLinear:
        return "MultiheadAttention reads its weight, and does not call it"
    if _fusion.has_foreign_forward(module) or not (
        layer.is_transposed or type(module).forward is nn.Linear.forward
    ):
        return "it has a forward of its own"
    weight = module._parameters.get("weight")
    if type(weight) is not nn.Parameter or weight.layout is not torch.strided:
        return "its weight is computed, lazy or no plain tensor"
    if weight.dtype not in (torch.float32, torch.float16, torch.bfloat16):
        return f"there is no kernel for {weight.dtype}"
    try:
        return "" if layer.product().m else "it is empty"
    except UsageError as error:
        return str(error)


def find_layers(model: nn.Module) -> list[Layer]:
    layers = []
    for name, module in model.named_modules():
        cls = type(module)
        is_conv1d = cls.__name__ == "Conv1D" and cls.__module__.startswith(
            "transformers."
        )
        if is_conv1d or isinstance(module, nn.Linear):
            layers.append(layer := Layer(name or cls.__name__, module, is_conv1d))
            layer.reason = _objection(layer)
    usable = {layer.module: layer for layer in layers if not layer.reason}
    modules = set(usable)
    for parent in model.modules():
        if fusion := _fusion.find(parent, modules):
            for module, activation in fusion.activations.items():
                layer = usable[module]
                layer.activation, layer.parent, layer.fusion = (
                    activation,
                    parent,
                    fusion,
                )
    return layers
