# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Finds the activation that follows a linear layer, and runs the two as one op."""

import copy
import dis
import inspect
import itertools
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import fx, nn
from torch.nn import functional
from torch.nn.modules import module as hooks

from ._linear import ACTIVATIONS, Tensor, can_call, linear

_MODULES = {
    "torch.nn.modules.activation": {"ReLU": "relu", "GELU": "gelu", "SiLU": "silu"},
    "transformers.activations": {
        "GELUActivation": "gelu",
        "SiLUActivation": "silu",
        "AccurateGELUActivation": "gelu_tanh",
        "FastGELUActivation": "gelu_tanh",
        "GELUTanh": "gelu_tanh",
        "NewGELUActivation": "gelu_tanh",
        "PytorchGELUTanh": "gelu_tanh",
    },
}
_FUNCTIONS: dict[object, str] = {
    "relu": "relu",
    torch.relu: "relu",
    functional.relu: "relu",
    functional.gelu: "gelu",
    functional.silu: "silu",
}


class Fusion(NamedTuple):
    activations: dict[nn.Module, str]
    """For each layer that has one."""
    forward: Callable[..., Any]
    """The parent's."""


def is_patched(cls: type[nn.Module]) -> bool:
    forward = cls.forward
    return not getattr(forward, "__module__", "").startswith(
        ("torch.nn.", "transformers.")
    )


def _activation_of(module: nn.Module) -> str | None:
    cls = type(module)
    name = _MODULES.get(cls.__module__, {}).get(cls.__name__)
    if name is None or is_patched(cls):
        return None
    return "gelu_tanh" if cls is nn.GELU and module.approximate == "tanh" else name


def _is_observed(module: nn.Module) -> bool:
    return bool(
        module._forward_hooks
        or module._forward_pre_hooks
        or hooks._global_forward_hooks
        or hooks._global_forward_pre_hooks
        or "forward" in module.__dict__
    )


def _run_pair(layer: nn.Module, after: nn.Module | str, x: Tensor) -> Tensor:
    """The modules may have been replaced or hooked since they were found."""
    if isinstance(after, str):
        activation = after
    else:
        activation = "" if _is_observed(after) else _activation_of(after) or ""
    is_transposed = getattr(layer, "_wavetune_is_transposed", None)
    is_plain = is_transposed is not None and not is_patched(type(layer))
    if activation and is_plain and not _is_observed(layer):
        weight, bias = layer.weight, layer.bias
        if can_call(x, weight, bias):
            return linear(x, weight.t() if is_transposed else weight, bias, activation)
    return (ACTIVATIONS[after] if isinstance(after, str) else after)(layer(x))


def _sequential_forward(self: nn.Sequential, input: object) -> object:
    if is_patched(type(self)):
        return type(self).forward(self, input)
    modules, i = list(self), 0
    while i < len(modules):
        if i + 1 < len(modules) and _activation_of(modules[i + 1]):
            input, i = _run_pair(modules[i], modules[i + 1], input), i + 2
        else:
            input, i = modules[i](input), i + 1
    return input


class _Tracer(fx.Tracer):  # type: ignore[misc]
    proxy_buffer_attributes = True

    def is_leaf_module(self, m: nn.Module, name: str) -> bool:
        return True


def _can_trace(parent: nn.Module) -> bool:
    """Whether its forward is a straight line of PyTorch's ops, and reads no setting.

    Otherwise a trace could leave out a branch or a side effect.
    """
    forward = type(parent).forward
    if not inspect.isfunction(forward) or forward.__closure__ or forward.__defaults__:
        return False
    code = forward.__code__
    if code.co_kwonlyargcount or code.co_flags & (
        inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
    ):
        return False
    members = {**parent._modules, **parent._parameters, **parent._buffers}

    def is_plain(step: dis.Instruction) -> bool:
        name = step.argval
        if step.opname == "LOAD_GLOBAL":
            return any(
                forward.__globals__.get(name) is m for m in (torch, nn, functional)
            )
        if step.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
            changes = (
                "STORE_ATTR",
                "STORE_GLOBAL",
                "STORE_SUBSCR",
                "DELETE",
                "INPLACE",
                "IMPORT",
                "MAKE_FUNCTION",
            )
            is_update = step.opname == "BINARY_OP" and step.argrepr.endswith("=")
            return not (
                is_update
                or step.opname.startswith(changes)
                or step.opcode in dis.hasjrel
            )
        if name in members:
            return members[name] is not None
        if name in vars(parent):
            return any(vars(parent)[name] is known for known in _FUNCTIONS)
        return not hasattr(parent, name) and (
            name in ("nn", "functional")
            or hasattr(Tensor, name)
            or hasattr(functional, name)
        )

    return all(map(is_plain, dis.get_instructions(code)))


def _follower(parent: nn.Module, call: fx.Node) -> tuple[fx.Node, str] | None:
    if len(call.users) != 1 or len(call.args) != 1 or call.kwargs:
        return None
    (user,) = call.users
    if user.args != (call,):
        return None
    if user.op == "call_module":
        name = (
            None if user.kwargs else _activation_of(parent.get_submodule(user.target))
        )
    else:
        name = _FUNCTIONS.get(user.target) if user.op != "output" else None
        if name == "gelu" and user.kwargs.get("approximate") == "tanh":
            name = "gelu_tanh"
    return (user, name) if name else None


def _trace(parent: nn.Module, layers: set[nn.Module]) -> Fusion | None:
    twin = copy.copy(parent)
    try:
        graph = _Tracer().trace(twin)
    except Exception:
        return None
    if vars(twin).keys() != vars(parent).keys():
        return None
    activations: dict[nn.Module, str] = {}
    calls = [node for node in graph.nodes if node.op == "call_module"]
    for call in calls:
        layer = parent.get_submodule(call.target)
        is_once = sum(other.target == call.target for other in calls) == 1
        if layer not in layers or not is_once or not (found := _follower(parent, call)):
            continue
        user, activations[layer] = found
        with graph.inserting_before(call):
            after = (
                graph.get_attr(user.target) if user.op == "call_module" else found[1]
            )
            pair = graph.call_function(
                _run_pair, (graph.get_attr(call.target), after, *call.args)
            )
        user.replace_all_uses_with(pair)
        graph.erase_node(user)
        graph.erase_node(call)
    fused = type(fx.GraphModule(parent, graph)).forward
    original = type(parent).forward
    code = original.__code__
    functions = {
        name: vars(parent)[name]
        for name in original.__code__.co_names
        if name in vars(parent)
    }

    def forward(self: nn.Module, *args: object, **kwargs: object) -> object:
        if type(self).forward is not original or original.__code__ is not code:
            return type(self).forward(self, *args, **kwargs)
        for name, function in functions.items():
            if getattr(self, name) is not function:
                return original(self, *args, **kwargs)
        return fused(self, *args, **kwargs)

    return Fusion(activations, forward)


def find(parent: nn.Module, layers: set[nn.Module]) -> Fusion | None:
    """`layers` are those of the model that the op can run."""
    if has_foreign_forward(parent) or layers.isdisjoint(parent.children()):
        return None
    if type(parent).forward is not nn.Sequential.forward:
        return _trace(parent, layers) if _can_trace(parent) else None
    pairs = ((a, _activation_of(b)) for a, b in itertools.pairwise(parent))
    return Fusion(
        {a: name for a, name in pairs if name and a in layers}, _sequential_forward
    )


def has_foreign_forward(module: nn.Module) -> bool:
    own = vars(module).get("forward")
    function = getattr(own, "__func__", None)
    is_ours = getattr(function, "__module__", "").startswith(f"{__package__}.")
    return own is not None and not is_ours and function is not type(module).forward


def _plain_state(module: nn.Module) -> dict[str, object]:
    kind: Any = type(module)
    state: dict[str, object] = kind.__getstate__(module)
    return {k: v for k, v in state.items() if k not in ("forward", "__getstate__")}


def set_forward(module: nn.Module, forward: Callable[..., Any] | None) -> None:
    """None gives it its class's again, which a copy of it also has."""
    if forward:
        module.forward = types.MethodType(forward, module)
        module.__getstate__ = types.MethodType(_plain_state, module)
    elif "forward" in vars(module) and not has_foreign_forward(module):
        del module.forward
        vars(module).pop("__getstate__", None)
