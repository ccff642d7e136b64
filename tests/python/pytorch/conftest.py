"""These tests run on the CPU, and on a GPU if PyTorch has one."""

import copy

import pytest


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    torch = pytest.importorskip("torch")
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA device")
    torch._dynamo.reset()
    torch.manual_seed(0)
    # Eager mode is the reference, so it may not round to TF32.
    torch.backends.cudnn.allow_tf32 = False
    return request.param


@pytest.fixture
def compare(device):
    """Compares a compiled function or module with eager mode, gradients included.

    Takes one tuple of arguments for each call, and gives the backend's report.
    """
    import torch
    from torch.utils._pytree import tree_leaves

    import codegen.torch

    def run(function, module, arguments):
        def move(x):
            if not isinstance(x, torch.Tensor):
                return x
            return x.detach().to(device, copy=True).requires_grad_(x.requires_grad)

        arguments = [move(x) for x in arguments]
        torch.manual_seed(1)
        outputs = tree_leaves(function(*arguments))
        state = list(module.state_dict(keep_vars=True).values()) if module else []
        leaves = [x for x in (*arguments, *state) if getattr(x, "requires_grad", False)]
        losses = [y for y in outputs if getattr(y, "requires_grad", False)]
        seeds = [torch.randn(y.shape).to(y) for y in losses]
        gradients = torch.autograd.grad(losses, leaves, seeds, allow_unused=True) if losses else ()
        return {"outputs": outputs, "gradients": gradients, "inputs": arguments, "state": state}

    def check(function, *calls, dynamic=False, target=None, strict=True, fullgraph=True, **bounds):
        is_module = isinstance(function, torch.nn.Module)
        eager, twin = (copy.deepcopy(function).to(device) if is_module else function for _ in "ab")
        backend = codegen.torch.Backend(target, strict=strict)
        compiled = torch.compile(twin, backend=backend, dynamic=dynamic, fullgraph=fullgraph)
        for arguments in calls:
            expected = run(eager, eager if is_module else None, arguments)
            actual = run(compiled, twin if is_module else None, arguments)
            torch.testing.assert_close(actual, expected, equal_nan=True, **bounds)
        assert backend.report.graphs
        return backend.report

    return check
