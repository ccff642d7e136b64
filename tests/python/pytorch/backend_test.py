"""Whole networks, and how the backend fits into PyTorch."""

import importlib.metadata
import subprocess
import sys

import pytest

import codegen

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
pytestmark = pytest.mark.full


def small_network():
    return nn.Sequential(
        nn.Conv2d(3, 8, 3, padding=1),
        nn.BatchNorm2d(8),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 8, 3, stride=2, groups=2),
        nn.GELU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(8, 5),
    )


def images(batch, side):
    return [torch.randn(batch, 3, side, side, requires_grad=True)]


def kinds(report):
    return [graph.kind for graph in report.graphs]


def test_gradients_and_statistics_of_a_small_network(compare):
    report = compare(small_network(), images(4, 12), images(4, 12))
    assert kinds(report) == ["forward", "backward"]
    assert [graph.models for graph in report.graphs] == [1, 1]


def test_one_compile_serves_every_size(compare):
    calls = images(4, 12), images(7, 14), images(2, 18)
    assert kinds(compare(small_network(), *calls, dynamic=True)) == ["forward", "backward"]


def test_gradients_of_a_transformer(compare):
    layer = nn.TransformerEncoderLayer(16, 2, 32, dropout=0, batch_first=True)
    compare(nn.Sequential(nn.Embedding(20, 16), layer), [torch.randint(20, (3, 7))])


@pytest.mark.parametrize("other", ["c", "opencl", "opengl"])
def test_cpu_tensors_run_on_any_target(compare, device, other):
    if device != "cpu" or other not in codegen.backends():
        pytest.skip("needs CPU tensors and that backend")
    network = nn.Sequential(nn.Linear(6, 9), nn.Tanh(), nn.Linear(9, 3), nn.LogSoftmax(1))
    report = compare(network, [torch.randn(5, 6)], target=other)
    assert {graph.target for graph in report.graphs} == {other}


def test_what_has_no_lowering_stays_in_pytorch(compare):
    def function(x):
        y = F.dropout(x.exp(), 0.5).T.lgamma()
        return y * 2 + torch.rand_like(y), torch.fft.rfft(x.sin()).abs().sum()

    report = compare(function, [torch.randn(4, 6, requires_grad=True)], strict=False)
    left = {each.operator: each.reason for each in report.leftovers}
    assert left["aten.lgamma.default"] == "it has no lowering"
    assert "generator" in left["aten.rand_like.default"]
    assert not {"aten.exp.default", "aten.sin.default", "aten.sum.dim_IntList"} & left.keys()
    assert "1 x aten.lgamma.default: it has no lowering" in str(report)


def test_what_a_target_refuses_stays_in_pytorch(compare, device):
    if device != "cpu" or "opengl" not in codegen.backends():
        pytest.skip("needs CPU tensors and opengl")
    report = compare(
        lambda x: (x.exp() + 1).double().sin(), [torch.randn(5)], target="opengl", strict=False
    )
    assert [each.node for each in report.leftovers] == ["_to_copy", "sin"]
    assert report.graphs[0].lowered == 2


def test_sizes_that_depend_on_data(compare):
    def function(x):
        kept = x[x > 0]
        return kept.exp() * 2, x.sum().item() * x, (x > 1).sum().item() - x

    with torch._dynamo.config.patch(
        capture_dynamic_output_shape_ops=True, capture_scalar_outputs=True
    ):
        report = compare(function, [torch.randn(9)], [-torch.ones(9)], strict=False)
    assert "aten.exp.default" not in {each.operator for each in report.leftovers}


def test_numbers_that_change(compare):
    calls = [(torch.randn(6), k, scale) for k, scale in ((3, 0.5), (-4, 1.5), (5, 2.5))]
    compare(lambda x, k, scale: (x + k) * scale, *calls, dynamic=True)


def test_layouts_aliases_and_mutation_are_eager_modes(device):
    def function(x, total):
        total.add_(x.sum())
        y = x.relu()
        return y, y.clone(), y[:, 1], x.transpose(1, 2), x.clone(), x.relu(), y.flatten(2) + 0

    def observe(run):
        x = (
            torch.arange(-9.0, 39, device=device)
            .view(2, 3, 2, 4)
            .to(memory_format=torch.channels_last)
        )
        total = torch.ones((), device=device)
        outputs = run(x, total)
        # Each change shows in exactly those that share the memory.
        for k, y in enumerate(outputs):
            y.add_(100**k % 997)
        return x, total, outputs

    compiled = torch.compile(function, backend=codegen.torch.Backend(strict=True))
    torch.testing.assert_close(observe(compiled), observe(function), check_stride=True)


def test_an_output_can_be_changed_in_place_before_backward(device):
    compiled = torch.compile(lambda x: x.T * 2, backend=codegen.torch.Backend(strict=True))
    x = torch.ones(2, 3, device=device, requires_grad=True)
    compiled(x).mul_(3).sum().backward()
    assert x.grad.eq(6).all()


def test_an_index_out_of_range_is_an_error(device):
    lookup = torch.compile(F.embedding, backend=codegen.torch.Backend(strict=True))
    table = torch.ones(4, 2, device=device)
    for position in (4, -1):
        with pytest.raises(codegen.Error, match="range"):
            lookup(torch.tensor([position], device=device), table)
    assert lookup(torch.tensor([3], device=device), table).tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strict": True}, "aten.lgamma.default: it has no lowering"),
        ({"target": "nowhere"}, "nowhere"),
        ({"fast": True}, "no option 'fast'"),
    ],
)
def test_options(device, options, message):
    compiled = torch.compile(lambda x: x.lgamma(), backend=codegen.torch.Backend(), options=options)
    with pytest.raises(torch._dynamo.exc.BackendCompilerFailed, match=message):
        compiled(torch.ones(3, device=device))


def test_the_name_is_found_without_an_import():
    if "codegen" not in importlib.metadata.entry_points(group="torch_dynamo_backends").names:
        pytest.skip("the package is not installed")
    script = """if True:
        import torch
        y = torch.compile(lambda x: x * 2 + 1, backend="codegen")(torch.ones(2))
        import codegen.torch
        print(y.tolist(), codegen.torch.report().graphs[0].lowered)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[3.0, 3.0] 2\n"


def test_the_training_example_learns(examples, device, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(examples.parent / "python"))
    command = [sys.executable, examples / "python/train.py", "--device", device]
    output = subprocess.check_output(command, text=True)
    assert output.count(" 0 left in PyTorch") == 3
    assert float(output.split("accuracy on new points:")[1].split("%")[0]) > 95
