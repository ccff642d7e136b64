"""Generators of random nodes. Each takes a Chain and a tensor, and adds a node that uses it."""

import numpy as np
from onnx import helper
from random_models import FLOATS, INTEGERS, need, run_onnxruntime

GENERATORS = []


def generator(function):
    GENERATORS.append(function)
    return function


def finite(x):
    """For operators whose treatment of NaN and infinities the standard leaves open."""
    need(np.isfinite(x.array).all())


def broadcastable(c, x):
    return [c.pick(n, n, 1) for n in x.shape[c.int(0, x.rank) :]]


@generator
def smooth(c, x):
    names = (
        "Exp Sigmoid Tanh Erf Softplus Softsign Sin Cos Atan Sinh Cosh Asinh Mish HardSwish Expm1"
    )
    need(x.is_float and (x.exact or np.abs(x.array).max(initial=0) < 5))
    return c.add(c.pick(*names.split()), x)


@generator
def singular(c, x):
    need(x.exact)
    return c.add(c.pick("Log", "Sqrt", "Reciprocal", "Asin", "Acos", "Acosh", "Atanh", "Log1p"), x)


@generator
def stepped(c, x):
    need(x.exact)
    op = c.pick(
        "Floor", "Ceil", "Round", "Sign", "IsNaN", "IsInf", "Not", "BitwiseNot", "Abs", "Neg"
    )
    return c.add(op, x, exact=True, detect_negative=c.int(0, 1), detect_positive=c.int(0, 1))


@generator
def activation(c, x):
    op = c.pick("Relu", "LeakyRelu", "Elu", "Selu", "Celu", "HardSigmoid", "Gelu", "Swish")
    if x.exact and x.is_float and c.chance(0.2):
        op = c.pick("ThresholdedRelu", "Shrink")
    alpha, beta, gamma, bias, lambd = (c.pick(None, 0.25, 1.5) for _ in range(5))
    tanh = c.pick("none", "tanh")
    return c.add(
        op, x, alpha=alpha, beta=beta, gamma=gamma, bias=bias, lambd=lambd, approximate=tanh
    )


@generator
def arithmetic(c, x):
    op = c.pick(
        "Add", "Sub", "Mul", "Min", "Max", "Sum", "Mean", "PRelu", "BitwiseAnd", "BitwiseXor"
    )
    other = c.random(broadcastable(c, x), x.array.dtype, special=c.chance(0.2))
    operands = [x, other] if op == "PRelu" or c.chance() else [other, x]
    return c.add(op, *operands, exact=op not in ("Mul", "Mean", "PRelu"))


@generator
def division(c, x):
    need(x.exact and x.array.dtype != bool)
    divisors = [1, 2, 3, 7] if x.array.dtype.kind == "u" else [-3, -2, 1, 2, 3, 7]
    divisor = c.given(c.rng.choice(divisors, broadcastable(c, x)), x.array.dtype)
    fmod = 1 if x.is_float and c.opset < 28 else c.int(0, 1)
    return c.add(c.pick("Div", "Mod"), x, divisor, fmod=fmod)


@generator
def power(c, x):
    need(x.exact and (x.is_float or np.abs(x.array).max(initial=0) < 100))
    dtype = c.pick(x.array.dtype, "float32", "int64")
    choices = [0, 1, 2, 3, -1, 0.5] if x.is_float else [0, 1, 2, 3]
    return c.add("Pow", x, c.given(c.rng.choice(choices, broadcastable(c, x)), dtype))


@generator
def comparison(c, x):
    need(x.exact)
    op = c.pick("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual", "And", "Or", "Xor")
    return c.add(op, x, c.like(x, broadcastable(c, x)), exact=True)


@generator
def selection(c, x):
    if c.chance():
        return c.add("Where", c.random(broadcastable(c, x), bool), x, c.like(x, []), exact=True)
    finite(x)
    if c.opset < 11:
        return c.add("Clip", x, min=c.pick(None, -1.0), max=c.pick(None, 0.5), exact=True)
    return c.add("Clip", x, c.pick(None, c.like(x, [])), c.pick(None, c.like(x, [])), exact=True)


@generator
def cast(c, x):
    dtype = np.dtype(c.pick(*FLOATS, *INTEGERS, "bool"))
    if x.is_float and dtype.kind != "f":
        need(
            x.exact
            and (np.abs(x.array) < 100).all()
            and (dtype.kind != "u" or (x.array >= 0).all())
        )
    return c.add("Cast", x, to=helper.np_dtype_to_tensor_dtype(dtype), exact=dtype.kind != "f")


@generator
def reduction(c, x):
    op = "Reduce" + c.pick(
        "Sum", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp", "Prod"
    )
    finite(x)
    need(op != "ReduceMean" or x.array.size)
    need(op != "ReduceProd" or x.array.size < 9)
    need(op not in ("ReduceL2", "ReduceLogSumExp") or x.is_float)
    axes = c.axes(x.rank) if c.chance(0.8) else None
    options = {"keepdims": c.int(0, 1), "noop_with_empty_axes": c.int(0, 1)}
    if c.opset >= (13 if op == "ReduceSum" else 18):
        return c.add(op, x, None if axes is None else c.given(axes), **options)
    return c.add(op, x, axes=axes, **options)


@generator
def ranking(c, x):
    finite(x)
    axis = c.axis(x.rank)
    need(x.exact and x.array.size)
    op = c.pick("ArgMax", "ArgMin", "TopK")
    if op != "TopK":
        return c.add(
            op, x, axis=axis, keepdims=c.int(0, 1), select_last_index=c.int(0, 1), exact=True
        )
    k = c.int(1, x.shape[axis])
    count = c.given([k]) if c.opset >= 10 else None
    return c.add(op, x, count, outputs=2, k=k, axis=axis, largest=c.int(0, 1), exact=True)


@generator
def cumulative(c, x):
    axis = c.given(c.axis(x.rank), c.pick("int32", "int64"))
    return c.add(c.pick("CumSum", "CumProd"), x, axis, exclusive=c.int(0, 1), reverse=c.int(0, 1))


@generator
def softmax(c, x):
    op = c.pick("Softmax", "LogSoftmax", "Hardmax")
    finite(x)
    need(x.exact or op != "Hardmax")
    # The reference has only the meaning of opset 13.
    oracles = {"oracles": [run_onnxruntime]} if c.opset < 13 else {}
    return c.add(op, x, axis=c.axis(x.rank), **oracles)


@generator
def reshaping(c, x):
    op = c.pick("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Expand", "Tile")
    if op == "Reshape":
        cut = c.int(0, x.rank)
        shape = [
            *(c.pick(n, 0) for n in x.shape[:cut]),
            *c.pick([-1], [1, -1], x.shape[cut:][::-1]),
        ]
        need(x.array.size)
        return c.add(op, x, c.given(shape), exact=True)
    if op in ("Squeeze", "Unsqueeze"):
        ones = [axis for axis in c.axes(x.rank, 0) if x.shape[axis] == 1]
        axes = ones if op == "Squeeze" else c.axes(x.rank + 1)[:1]
        need(axes)
        return c.add(op, x, c.given(axes) if c.opset >= 13 else None, axes=axes, exact=True)
    need(x.array.size < 500)
    if op == "Expand":
        return c.add(
            op, x, c.given([2, *(c.pick(1, 3 if n == 1 else n) for n in x.shape)]), exact=True
        )
    if op == "Tile":
        return c.add(op, x, c.given(c.ints(x.rank, c.pick(0, 1, 1), 2)), exact=True)
    order = c.rng.permutation(x.rank).tolist() or None
    return c.add(op, x, axis=c.pick(c.axis(x.rank), x.rank), perm=c.pick(None, order), exact=True)


@generator
def slicing(c, x):
    axes = c.axes(x.rank)
    starts, ends = (
        [c.pick(c.int(-7, 7), c.int(-2, 2), edge) for _ in axes] for edge in (0, 2**63 - 1)
    )
    if c.opset < 10:
        return c.add("Slice", x, starts=starts, ends=ends, axes=axes, exact=True)
    steps = [c.pick(1, 1, 2, 3, -1, -2) for _ in axes]
    ends = [
        -(2**63) if step < 0 and end > 7 else end for step, end in zip(steps, ends, strict=True)
    ]
    # The reference clamps a start before the first element as NumPy does, not as the standard does.
    need(
        all(step > 0 or at >= -x.shape[a] for a, at, step in zip(axes, starts, steps, strict=True))
    )
    return c.add("Slice", x, *map(c.given, (starts, ends, axes, steps)), exact=True)


@generator
def joining(c, x):
    axis = c.axis(x.rank)
    if c.chance():
        first = c.int(0, x.shape[axis])
        parts = [first, x.shape[axis] - first]
        given = c.given(parts) if c.opset >= 13 else None
        return c.add("Split", x, given, outputs=2, axis=axis, split=parts, exact=True)
    parts = [x]
    for _ in range(c.pick(1, 2, 10)):
        shape = x.shape
        shape[axis] = c.int(0, 3)
        parts.insert(c.int(0, len(parts)), c.like(x, shape))
    return c.add("Concat", *parts, axis=axis, exact=True)


@generator
def padding(c, x):
    mode = c.pick("constant", "edge", "reflect", "wrap" if c.opset >= 19 else "constant")
    need(0 < x.rank < 5 and (mode == "constant" or x.array.size))
    pads = [
        c.int(-1 if mode == "constant" and n > 2 else 0, max(min(n - 1, 2), 0)) for n in x.shape * 2
    ]
    if c.opset < 11:
        return c.add("Pad", x, pads=pads, mode=mode, value=1.5, exact=True)
    return c.add("Pad", x, c.given(pads), c.pick(None, c.like(x, [])), mode=mode, exact=True)


@generator
def rearranging(c, x):
    op = c.pick("Trilu", "DepthToSpace", "SpaceToDepth", "ReverseSequence")
    need(x.rank >= 2 and x.array.size)
    if op == "Trilu":
        return c.add(op, x, c.given(c.int(-3, 3)), upper=c.int(0, 1), exact=True)
    if op == "ReverseSequence":
        time = c.int(0, 1)
        lengths = c.given(c.ints(x.shape[1 - time], 1, x.shape[time]))
        return c.add(op, x, lengths, time_axis=time, batch_axis=1 - time, exact=True)
    return c.add(op, x, blocksize=2, mode=c.pick("DCR", "CRD"), exact=True)


def positions(c, extent, shape):
    return c.rng.integers(-extent if c.opset >= 11 else 0, extent, shape)


@generator
def gathering(c, x):
    need(x.array.size)
    op, axis = c.pick("Gather", "GatherElements", "GatherND"), c.axis(x.rank)
    if op == "GatherND":
        batch = c.int(0, x.rank - 1) if c.opset >= 12 else 0
        extents = x.shape[batch : c.int(batch + 1, x.rank)]
        indices = np.stack([positions(c, n, [*x.shape[:batch], 2]) for n in extents], -1)
        return c.add(op, x, c.given(indices), batch_dims=batch, exact=True)
    shape = c.ints(c.int(0, 2), 0, 3) if op == "Gather" else [c.int(1, n) for n in x.shape]
    indices = c.given(positions(c, x.shape[axis], shape), c.pick("int32", "int64"))
    return c.add(op, x, indices, axis=axis, exact=True)


@generator
def scattering(c, x):
    finite(x)
    need(x.array.size and x.rank)
    known = ["none", "add", "mul", "max", "min", "mean"]
    how = c.pick(*known[: 1 + 2 * (c.opset >= 16) + 2 * (c.opset >= 18) + (c.opset >= 29)])
    count = 1 if how == "none" else 3
    if c.chance():
        depth = c.int(1, x.rank)
        indices = np.stack([positions(c, n, [count]) for n in x.shape[:depth]], -1)
        return c.add(
            "ScatterND", x, c.given(indices), c.like(x, [count, *x.shape[depth:]]), reduction=how
        )
    axis, shape = c.axis(x.rank), x.shape
    shape[axis] = count
    op, indices = (
        "ScatterElements" if c.opset >= 11 else "Scatter",
        positions(c, x.shape[axis], shape),
    )
    return c.add(op, x, c.given(indices), c.like(x, shape), axis=axis, reduction=how)


@generator
def filtering(c, x):
    finite(x)
    need(x.exact and x.rank and 0 < x.array.size < 200)
    op, axis = c.pick("NonZero", "Compress", "Unique"), c.pick(None, c.axis(x.rank))
    if op == "Compress":
        mask = c.random([x.array.size if axis is None else x.shape[axis]], bool)
        return c.add(op, x, mask, axis=axis, exact=True)
    return c.add(
        op, x, outputs=4 if op == "Unique" else 1, axis=axis, sorted=c.int(0, 1), exact=True
    )
