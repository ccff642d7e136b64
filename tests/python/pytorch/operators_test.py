"""Each rule against eager mode, with fixed and with dynamic shapes. None may stay in PyTorch."""

import pytest

import codegen

torch = pytest.importorskip("torch")
F = torch.nn.functional
pytestmark = pytest.mark.full

_generator = torch.Generator().manual_seed(0)


def real(*shape, dtype=torch.float32):
    return torch.randn(shape, generator=_generator).to(dtype).requires_grad_()


def ints(low, high, *shape, dtype=torch.int64):
    return torch.randint(low, high, shape, generator=_generator, dtype=dtype)


SPECIAL = torch.tensor([0.0, -0.0, 1, -1, 0.1, 2.5, -7.5, 1e30, torch.inf, -torch.inf, torch.nan])


def assign(x, y, positions):
    x = x.clone()
    x[:, 1::2] = y[:, :2]
    x[0] = 3
    x[x > 1] = -1
    x[positions] += 1
    return x


def unary(x):
    names = "sin cos tan atan sinh cosh tanh asinh erf erfc exp exp2 expm1 sigmoid abs neg"
    inside = x.tanh() * 0.9
    results = [getattr(torch, name)(x) for name in names.split()]
    names = "log log2 log10 log1p sqrt rsqrt reciprocal acosh"
    results += [getattr(torch, name)(x.abs() + 1.5) for name in names.split()]
    return results, inside.asin(), inside.acos(), inside.atanh()


def activations(x):
    plain = [F.relu, F.gelu, F.silu, F.mish, F.selu, F.softplus, F.hardswish, F.relu6, F.logsigmoid]
    return [f(x) for f in plain], F.gelu(x, approximate="tanh"), F.leaky_relu(x, 0.2), F.elu(x, 2)


def special(x):
    y = x[:, None]
    rounded = x.floor(), x.ceil(), x.round(), x.trunc(), x.sign(), x.isnan(), x.isinf(), x.bool()
    quotients = y / x, y.clamp(-9, 9) // x, y.div(x, rounding_mode="trunc"), y.clamp(-9, 9) % x
    extremes = (
        y.maximum(x),
        y.fmin(x),
        x.clamp(min=0),
        x.relu(),
        x.max(),
        x.argmax(),
        x.nan_to_num(),
    )
    return rounded, quotients, extremes, y < x, y.logical_xor(x), x.sort().values


def integers(a, b):
    quotients = a // b, a % b, a.fmod(b), a.div(b, rounding_mode="trunc"), a / b, a**2, b**b
    bits = a & b, a | 3, a ^ b, ~a, a << 2, a >> b, ~(a > 0), (a > 0) + (b > 2), (a > 0) * (b > 2)
    return quotients, bits, a.sum(), a * 0.5, a > 0.5, a.to(torch.uint8) + 200, a.cumsum(0)


def folds(x):
    sums = x.sum(), x.sum((0, -1), keepdim=True), x.mean(1), x.logsumexp(2), x.cumsum(1)
    spreads = x.var(1), x.std(), torch.var_mean(x, (0, 2), correction=0), x.norm(dim=1), x.norm(1)
    extremes = x.amax(1), x.min(), x.max(2), x.min(0, keepdim=True), x.argmin(1), x.argmax()
    return sums, spreads, extremes, (x > 1).any(1), (x > -2).all(), x.softmax(1), x.log_softmax(-1)


def movements(x):
    cuts = x[1:, ::2, -3:], x[-1], x.flip(0, 2), x.roll(2, 1), *x.split([1, x.shape[2] - 1], 2)
    joins = torch.cat([x, x[:, :1] * 2], 1), torch.stack([x, -x], -1), x.repeat(2, 1, 2, 1)
    pads = F.pad(x, (1, -1, 0, 2), value=3), F.pad(x, (2, 1), "reflect"), x[0].tril(1)
    shapes = x.permute(2, 0, 1).reshape(-1, x.shape[1]), x[:, None].expand(-1, 2, -1, -1)
    return [y * 2 for y in (*cuts, *joins, *pads, *shapes)]


def creations(x):
    n, like = x.shape[0], {"device": x.device}
    ranges = (
        torch.arange(n, **like),
        torch.arange(2, 9, 1.5, **like),
        torch.linspace(0, 1, 5, **like),
    )
    return (
        ranges,
        torch.eye(n, **like),
        torch.full((n, 2), n, **like),
        x.new_zeros(3),
        x / n,
        x * n**-0.5,
    )


def lookups(x, i):
    rows = F.embedding(i, x, padding_idx=1), x.index_select(1, i[0]), x.gather(1, i)
    return rows, x[i - 2], x[:, i], x[i[0], i[1]], x[None].expand(4, -1, -1)[i[0], :, i[1]]


def scatters(x, i, y):
    reduced = [
        x.scatter_reduce(1, i, y, how, include_self=own)
        for how in ("sum", "mean", "amax")
        for own in (True, False)
    ]
    return reduced, x.scatter(1, i, 2.0), x.scatter_add(0, i, y), x.index_add(0, i[:, 0], x[:2])


def pools(x):
    return (
        F.max_pool2d(x, 2),
        F.max_pool2d(x, 3, 2, 1, ceil_mode=True, return_indices=True),
        F.max_pool2d(x[0], (2, 3), 1, dilation=2),
        F.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
        F.avg_pool2d(x, (2, 3), 1, 1, count_include_pad=False),
        F.avg_pool3d(x, 2, divisor_override=3),
        F.adaptive_avg_pool2d(x, (3, 11)),
        F.adaptive_avg_pool2d(x, 1),
    )


def convolutions(x, w, b):
    return (
        F.conv2d(x, w, b, stride=2, padding=(1, 0), groups=2),
        F.conv2d(x[:, :2], w, dilation=2, padding=2),
        F.conv_transpose2d(x, w, b, stride=2, padding=1, output_padding=1, groups=2),
        F.conv1d(x[:, :, 0], w[:, :1, 0], groups=4),
    )


def norms(x, w):
    return (
        F.layer_norm(x, x.shape[-2:]),
        F.layer_norm(x.transpose(1, 3), w.shape, w, w * 2),
        F.group_norm(x, 2, w, w),
        F.instance_norm(x),
        F.rms_norm(x, x.shape[-1:]),
        F.normalize(x),
    )


def products(a, b):
    return a @ b, a[0] @ b[:, 0], torch.addmm(b[0], a[0], b, beta=0.5, alpha=2), a.mT @ a


def attention(q, k, mask):
    causal = F.scaled_dot_product_attention(q, k, k, is_causal=True)
    return causal, F.scaled_dot_product_attention(q, k, q, mask > 0)


def losses(x, labels):
    return (
        F.cross_entropy(x, labels, ignore_index=1, label_smoothing=0.1),
        F.mse_loss(x, x.flip(0)),
        F.binary_cross_entropy_with_logits(x, (x > 0).float()),
    )


def resizes(x):
    return F.interpolate(x, (7, 5)), F.interpolate(x, (7, 5), mode="bilinear")


def others(x, y):
    powers = x.abs() ** 1.5, x**3, 2**x, x.abs() ** y, x.atan2(y), x.sub(y, alpha=3), 1 - x
    return powers, torch.where(x > y, x, 0.5), x.clamp(y - 1, y + 1), x.topk(2), x.sort(0, True)


CASES = {
    unary: [real(3, 5)],
    activations: [real(3, 5)],
    special: [SPECIAL],
    integers: [ints(-20, 20, 3, 5, dtype=torch.int32), ints(1, 5, 5)],
    others: [real(3, 5), real(5)],
    folds: [real(3, 4, 5)],
    movements: [real(3, 4, 5)],
    creations: [real(3)],
    assign: [real(3, 5), real(3, 4), torch.tensor([2, 0])],
    lookups: [real(5, 6), ints(0, 4, 2, 3)],
    scatters: [real(5, 6), ints(0, 4, 2, 3), real(2, 3)],
    pools: [real(2, 3, 8, 7)],
    convolutions: [real(2, 4, 6, 7), real(4, 2, 3, 3), real(4)],
    norms: [real(2, 4, 3, 5), real(4)],
    products: [real(2, 3, 4), real(4, 5)],
    attention: [real(2, 3, 5, 8), real(2, 3, 5, 8), ints(0, 4, 5, 5)],
    losses: [real(6, 4), ints(0, 4, 6)],
    resizes: [real(2, 3, 4, 6)],
}


@pytest.mark.parametrize("dynamic", [False, True], ids=["fixed", "dynamic"])
@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
def test_matches_eager(compare, function, dynamic):
    # A sort along an axis of unknown length stays in PyTorch.
    sorts = dynamic and function in (special, others)
    report = compare(function, CASES[function], dynamic=dynamic, strict=not sorts)
    assert {each.operator.split(".")[1] for each in report.leftovers} <= {"sort", "topk"}


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64], ids=str)
def test_other_floats(compare, dtype):
    def function(x, w):
        return x * 1.001, x @ w, x.softmax(1), x.sum(0), x > 0.1, x.float() + w[:, 0]

    compare(function, [real(3, 5, dtype=dtype).detach(), real(5, 4, dtype=dtype).detach()])


def test_empty_and_rank_0(compare):
    def function(x, s):
        return x.sum(0), x.T @ x, torch.cat([x, x]) + s, s.sum(0), s.softmax(0), s.argmax()

    compare(function, [real(0, 3), real()])


def test_ties_keep_their_order(device):
    x = ints(-3, 3, 4, 10).to(device)
    top = torch.compile(lambda x: x.topk(5), backend=codegen.torch.Backend(strict=True))(x)
    torch.testing.assert_close(list(top), [y[:, :5] for y in x.sort(descending=True, stable=True)])
