# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# RUN: %pytest
"""A model gives PyTorch's numbers after `apply`, whatever is then done to it."""

import copy
import io
import pickle

import numpy as np
import pytest
import torch
import transformers
import wavetune
from torch import nn
from torch.nn import functional
from torch.testing import assert_close
from wavetune._kernels import Kernel
from wavetune.torch import _linear, _race, apply, problems, report

pytestmark = pytest.mark.filterwarnings("ignore:heuristic")
X = torch.randn(2, 3, 32, generator=torch.Generator().manual_seed(0))


@pytest.fixture(autouse=True)
def runs(monkeypatch, tmp_path_factory):
    """The problem of each kernel that runs. Every kernel wins, so no time decides."""
    monkeypatch.setenv(
        "WAVETUNE_CACHE", str(tmp_path_factory.getbasetemp() / "kernels")
    )
    monkeypatch.setattr(_race, "speedup", lambda layers, rows: 2.0)
    monkeypatch.setattr("wavetune.torch._apply.USUAL_TOKENS", 16)
    seen, run = [], Kernel.run
    monkeypatch.setattr(
        Kernel,
        "run",
        lambda self, *rest: (seen.append(self.record["problem"]), run(self, *rest)),
    )
    _linear.routes.clear()
    torch.manual_seed(0)
    with torch.no_grad():
        yield seen


def mlp():
    return nn.Sequential(nn.Linear(32, 48), nn.GELU(), nn.Linear(48, 32, bias=False))


def plainly(model, x):
    hidden = functional.gelu(functional.linear(x, model[0].weight, model[0].bias))
    return functional.linear(hidden, model[2].weight)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.act = nn.Linear(32, 48), nn.GELU()

    def forward(self, x):
        return self.act(self.up(x)) * 2


class Reuses(Block):
    def forward(self, x):
        y = self.up(x)
        return self.act(y) + y


class Branches(Block):
    def forward(self, x):
        return self.up(x) if self.training else self.act(self.up(x))


class Functional(Block):
    def forward(self, x):
        return functional.gelu(self.up(x))


def test_three_lines(runs, capsys):
    model = mlp()
    listed = problems(model, X, tokens=8)
    assert [row["calls"] for row in listed] == [1, 1]
    assert "-m 1:8 -n 48 -k 32 -bias true -activation gelu" in listed[0]["problem"]
    wavetune.tune(listed, db="t.db", budget=1, quiet=True)
    assert apply(model, db="t.db") is model
    assert [(r["match"], r["tokens"]) for r in report(model)] == [("exact", "1-8")] * 2
    assert "wavetune runs 2 of 2 linear layers" in capsys.readouterr().err
    for rows, count in ((0, 0), (1, 2), (7, 2), (9, 0)):
        runs.clear()
        x = torch.randn(32, rows).t()
        assert_close(model(x), plainly(model, x))
        assert len(runs) == count and all("-packedB" in key for key in runs)


CHANGES = {
    "in place": lambda layer: layer.weight.mul_(2),
    "through data": lambda layer: layer.weight.data[3, 5].add_(9),
    "new data": lambda layer: setattr(layer.weight, "data", torch.randn(48, 32)),
    "new parameter": lambda layer: setattr(
        layer, "weight", nn.Parameter(torch.randn(48, 32))
    ),
    "loaded": lambda layer: layer.load_state_dict(nn.Linear(32, 48).state_dict()),
    "bias": lambda layer: layer.bias.data.add_(1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_changed_weights(runs, change):
    model = apply(mlp())
    model(X)
    CHANGES[change](model[0])
    for _ in range(2):
        runs.clear()
        found = model(X)
        assert_close(found, plainly(copy.deepcopy(model), X))
    assert len(runs) == 2


@pytest.mark.parametrize("view", [torch.Tensor.numpy, np.from_dlpack])
def test_writes_through_another_library(view):
    model = apply(mlp())
    outside = view(model[0].weight.detach())
    for _ in range(4):
        outside += 1
        assert_close(model(X), plainly(copy.deepcopy(model), X))


def test_a_weight_that_numpy_owns_is_not_packed(runs):
    layer, outside = nn.Linear(32, 48), np.ones((48, 32), np.float32)
    layer.weight.data = torch.from_numpy(outside)
    apply(layer)
    outside *= 3
    assert_close(layer(X), functional.linear(X, torch.from_numpy(outside), layer.bias))
    assert len(runs) == 1 and "-packedB" not in runs[0]


def test_a_bias_at_any_byte(runs):
    layer = nn.Linear(32, 48)
    layer.bias.data = torch.frombuffer(
        bytearray(193), dtype=torch.float32, offset=1
    ).fill_(2)
    assert_close(apply(layer)(X), X @ layer.weight.t() + 2)
    assert len(runs) == 1


def test_tied_weights():
    first, second = nn.Linear(32, 48), nn.Linear(32, 48, bias=False)
    second.weight = first.weight
    apply(nn.ModuleList([first, second]))
    first.weight.data.mul_(2)
    first(X), first(X)
    assert_close(second(X), X @ first.weight.t())


def test_pytorch_keeps_gradients_and_autocast(runs):
    model = apply(mlp())
    twin = pickle.loads(pickle.dumps(model))
    with torch.enable_grad():
        model(X).sum().backward()
        plainly(twin, X).sum().backward()
    assert_close(model[0].weight.grad, twin[0].weight.grad)
    with torch.autocast("cpu"):
        assert model(X).dtype is torch.bfloat16
    with pytest.raises(RuntimeError, match="cannot be multiplied"):
        model(torch.randn(4, 16))
    assert_close(model.double()(X.double()), plainly(model, X.double()))
    assert not runs


def test_pytorch_keeps_what_it_does_as_fast(monkeypatch, runs):
    monkeypatch.setattr(_race, "speedup", lambda layers, rows: 1 + (4 < rows < 9))
    model = apply(nn.ModuleList([nn.Linear(32, 48), nn.Linear(3, 4).double()]))
    assert report(model)[0]["tokens"] == "5-8"
    assert "no kernel for torch.float64" in report(model)[1]["reason"]
    for rows in (4, 5, 9):
        model[0](torch.randn(rows, 32))
    assert len(runs) == 1
    monkeypatch.setattr(_race, "speedup", lambda layers, rows: 1.0)
    assert report(apply(model))[0]["reason"] == "PyTorch is as fast"
    assert "forward" not in vars(model[0])


@pytest.mark.parametrize(
    ("block", "activation"),
    [(Block, "gelu"), (Functional, "gelu"), (Reuses, "none"), (Branches, "none")],
)
def test_fusion(block, activation, runs):
    model = block()
    twin = copy.deepcopy(model)
    assert report(apply(model))[0]["activation"] == activation
    for is_training in (True, False):
        assert_close(model.train(is_training)(X), twin.train(is_training)(X))
    assert len(runs) == 2
    assert_close(model.up(X), twin.up(X))
    seen = []
    with model.up.register_forward_hook(lambda *call: seen.append(call[2])):
        model(X)
    assert_close(seen, [twin.up(X)])
    model.act = twin.act = nn.Tanh()
    assert_close(model(X), twin(X))


@pytest.mark.parametrize("cls", [Block, nn.GELU, nn.Linear, nn.Sequential])
def test_patched_classes(cls, monkeypatch):
    model = apply(nn.Sequential(mlp(), Block()))
    twin = copy.deepcopy(model)
    before = cls.forward
    monkeypatch.setattr(cls, "forward", lambda self, x: before(self, x) + 1)
    assert_close(model(X), twin(X))


def test_a_shallow_copy_has_its_own_modules():
    twin = copy.copy(apply(Block()))
    twin._modules = {**twin._modules, "act": nn.Tanh()}
    assert_close(twin(X), twin.up(X).tanh() * 2)


def test_copies_and_checkpoints():
    model = apply(mlp())
    assert model.state_dict().keys() == mlp().state_dict().keys()
    torch.save(model, file := io.BytesIO())
    file.seek(0)
    for twin in (copy.deepcopy(model), torch.load(file, weights_only=False)):
        twin[0].weight.mul_(3)
        assert_close(twin(X), plainly(twin, X))
    assert_close(model(X), plainly(model, X))


def test_ops_are_well_formed():
    layer = apply(nn.Linear(32, 48))
    with torch.enable_grad():
        torch.library.opcheck(
            torch.ops.wavetune.linear, (X, layer.weight, layer.bias, "none")
        )
    arguments = (
        X[0],
        torch.randn(2, 32, 8),
        None,
        None,
        None,
        torch.tensor([1, 3], dtype=torch.int32),
        torch.float32,
        None,
    )
    torch.library.opcheck(torch.ops.wavetune.product, arguments)


def test_compile_has_no_graph_break(runs):
    model = nn.Sequential(mlp(), Block())
    twin = copy.deepcopy(model)
    compiled = torch.compile(apply(model), fullgraph=True, dynamic=True)
    for rows in (3, 11):
        for each in (model, twin):
            each[1].up.weight.data.mul_(2)
        x = torch.randn(rows, 32)
        for _ in range(2):
            runs.clear()
            assert_close(compiled(x), twin(x))
        assert len(runs) == 3


@pytest.mark.parametrize(
    ("config", "dtype", "activation"),
    [
        (
            transformers.GPT2Config(n_embd=32, n_layer=1, n_head=2, vocab_size=99),
            torch.float32,
            "gelu_tanh",
        ),
        (
            transformers.LlamaConfig(
                hidden_size=32,
                intermediate_size=48,
                num_hidden_layers=1,
                num_attention_heads=2,
                vocab_size=99,
            ),
            torch.bfloat16,
            "silu",
        ),
    ],
)
def test_transformers(config, dtype, activation, runs):
    transformers.AutoModelForCausalLM.from_config(config, dtype=dtype).save_pretrained(
        "model"
    )
    model = transformers.AutoModelForCausalLM.from_pretrained("model")
    tokens = torch.randint(99, (1, 5))
    expected = model(tokens).logits
    rows = report(apply(model))
    assert {row["activation"] for row in rows} == {"none", activation}
    with torch.inference_mode():
        assert_close(
            model(tokens).logits,
            expected,
            rtol=0,
            atol=2 * torch.finfo(dtype).eps + 1e-6,
        )
    assert len(runs) == len(rows) and all("-packedB" in key for key in runs)


def test_scaled_and_grouped_products():
    a = torch.randn(5, 32).to(torch.float8_e4m3fn)
    b = torch.randn(16, 32).to(torch.float8_e4m3fn).t()
    of_a, of_b = torch.rand(5, 1), torch.rand(1, 16)
    found = wavetune.torch.scaled_mm(a, b, of_a, of_b, out_dtype=torch.float32)
    assert_close(found, a.float() @ b.float() * of_a * of_b)
    of_a, of_b = (
        torch.tensor([2.0]).expand(n, 1).to(torch.float8_e8m0fnu) for n in (5, 16)
    )
    found = wavetune.torch.scaled_mm(a, b, of_a, of_b, out_dtype=torch.float32)
    assert_close(found, a.float() @ b.float() * 4)

    class Experts(nn.Module):
        def forward(self, *arguments):
            return wavetune.torch.grouped_mm(*arguments)

    arguments = (
        torch.randn(9, 32),
        torch.randn(3, 16, 32).mT,
        torch.tensor([2, 2, 9]).int(),
    )
    compiled = torch.compile(Experts(), fullgraph=True, backend="aot_eager")
    assert_close(compiled(*arguments), torch._grouped_mm(*arguments))
    (listed,) = problems(Experts(), *arguments)
    assert listed["problem"].endswith("-m 1:512 -n 16 -k 32 -groups 3")
