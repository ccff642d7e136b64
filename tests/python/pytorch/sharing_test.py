"""PyTorch's tensors as arguments of plain functions."""

import pytest

import codegen

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.full

TEXT = "func twice(x: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = x[i] * 2.0 } }"
# Long enough that work which does not wait for it runs first.
DELAY_CYCLES = 200_000_000


@pytest.fixture
def module(device, host_target):
    return codegen.build(codegen.parse(TEXT), "cuda" if device == "cuda" else host_target)


@pytest.fixture
def cuda(device):
    if device != "cuda":
        pytest.skip("streams are CUDA's")


@pytest.mark.parametrize("dtype", [torch.bool, torch.bfloat16, torch.float32, torch.int64], ids=str)
def test_memory_is_shared_both_ways(device, dtype):
    x = torch.arange(24, device=device).to(dtype).view(4, 6)[1:, ::2]
    back = torch.from_dlpack(codegen.from_dlpack(x))
    assert (back.data_ptr(), back.stride()) == (x.data_ptr(), x.stride())
    torch.testing.assert_close(back, x)


def test_arguments_and_results(module, device):
    x, out = torch.arange(9.0, device=device), torch.zeros(9, device=device)
    for view in (x, x[1:], x[::2], x[:0]):
        torch.testing.assert_close(torch.from_dlpack(module["twice"](view)), view * 2)
    module["twice"](x, y=out)
    torch.testing.assert_close(out, x * 2)
    with pytest.raises(codegen.Error, match=r"'x' cannot be shared.*gradient"):
        module["twice"](x.requires_grad_())


def test_a_cuda_tensor_is_refused_on_the_host(cuda, host_target):
    with pytest.raises(codegen.Error, match="is on CUDA device 0, but must be on the host"):
        codegen.build(codegen.parse(TEXT), host_target)["twice"](torch.ones(3, device="cuda"))


@pytest.mark.parametrize("how", ["shared device", "same stream", "other stream", "torch.compile"])
def test_streams_are_ordered(cuda, module, how):
    producer, consumer, other = (torch.cuda.Stream() for _ in range(3))
    if how.endswith("stream"):
        module = module.on(codegen.cuda_stream((producer if "same" in how else other).cuda_stream))
    twice = module["twice"]
    if how == "torch.compile":
        twice = torch.compile(lambda x: x * 2, backend=codegen.torch.Backend(strict=True))
    x = torch.zeros(1 << 20, device="cuda")
    twice(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(producer):
        torch.cuda._sleep(DELAY_CYCLES)
        y = twice(x.fill_(3))
    with torch.cuda.stream(producer if how == "torch.compile" else consumer):
        assert torch.from_dlpack(y).eq(6).all()
