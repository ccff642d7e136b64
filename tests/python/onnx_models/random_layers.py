"""More generators of random nodes: contractions, windows, normalizations and resampling."""

from random_models import need, run_onnxruntime
from random_nodes import finite, generator


@generator
def product(c, x):
    need(x.rank)
    finite(x)
    depth, width = x.shape[-1], c.int(1, 9)
    if x.rank == 2 and c.chance():
        flip_a, flip_b = c.int(0, 1), c.int(0, 1)
        b = c.like(x, [x.shape[1 - flip_a], width][:: -1 if flip_b else 1])
        bias = c.like(x, c.pick([], [width], [x.shape[flip_a], 1]))
        need(x.is_float and x.array.size)
        return c.add(
            "Gemm", x, b, bias, transA=flip_a, transB=flip_b, alpha=0.5, beta=c.pick(0.0, 1.0, 2.0)
        )
    if c.chance():
        equation = c.pick("...i,ij->...j", "...i,ij", "...i,ij->j...", "...i,ij->...ij")
        return c.add("Einsum", x, c.like(x, [depth, width]), equation=equation)
    batch = [c.pick(n, 1) for n in x.shape[:-2]]
    return c.add("MatMul", x, c.like(x, c.pick([depth], [depth, width], [*batch, depth, width])))


def window(c, x):
    finite(x)
    need(3 <= x.rank <= 5 and x.is_float and x.array.size)
    rank = x.rank - 2
    kernel = [c.int(1, min(n, 3)) for n in x.shape[2:]]
    options = {"kernel_shape": kernel, "strides": c.ints(rank, 1, 3)}
    if c.chance(0.3):
        # Neither oracle pads as the standard says when a stride skips elements.
        options["strides"] = [min(pair) for pair in zip(options["strides"], kernel, strict=True)]
        return options | {"auto_pad": c.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
    dilations = [
        c.pick(1, 2 if 2 * k <= n else 1) for k, n in zip(kernel, x.shape[2:], strict=True)
    ]
    return options | {"pads": [c.int(0, k - 1) for k in kernel * 2], "dilations": dilations}


@generator
def convolution(c, x):
    options = window(c, x)
    channels, kernel = x.shape[1], options["kernel_shape"]
    group = c.pick(*(n for n in range(1, channels + 1) if channels % n == 0))
    filters = group * c.int(1, 3)
    bias = c.pick(None, c.like(x, [filters]))
    if c.chance(0.6):
        return c.add(
            "Conv",
            x,
            c.like(x, [filters, channels // group, *kernel]),
            bias,
            group=group,
            **options,
        )
    extra = [c.int(0, stride - 1) for stride in options["strides"]] if "pads" in options else None
    w = c.like(x, [channels, filters // group, *kernel])
    y = c.add(
        "ConvTranspose",
        x,
        w,
        bias,
        group=group,
        output_padding=extra,
        oracles=[run_onnxruntime],
        **options,
    )
    return y


@generator
def pooling(c, x):
    options = window(c, x)
    op = c.pick(
        "MaxPool", "AveragePool", "LpPool", "GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"
    )
    outputs = 2 if op == "MaxPool" and x.exact and c.chance() else 1
    options |= {
        "ceil_mode": c.int(0, 1) if "pads" in options and c.opset >= 22 else 0,
        "p": c.int(1, 3),
    }
    # The oracles disagree on one combination, which is refused.
    is_disputed = options["ceil_mode"] and max(options["dilations"]) > 1
    return c.add(
        op,
        x,
        outputs=outputs,
        count_include_pad=c.int(0, not is_disputed),
        storage_order=c.int(0, 1),
        **options,
    )


@generator
def normalization(c, x):
    finite(x)
    need(x.is_float and x.rank >= 3 and x.array.size)
    op = c.pick("Batch", "Instance", "Layer", "RMS", "Group", "Lp", "LRN")
    channels, axis = x.shape[1:2], c.axis(x.rank)
    if op == "LRN":
        return c.add(op, x, size=c.pick(1, 3, 5), alpha=0.1, beta=0.5, oracles=[run_onnxruntime])
    if op == "Lp":
        need(x.exact)
        return c.add("LpNormalization", x, axis=axis, p=c.int(1, 2))
    shape = x.shape[axis:] if op in ("Layer", "RMS") else channels
    operands = [c.like(x, shape) for _ in range({"RMS": 1, "Batch": 3}.get(op, 2))]
    if op == "Batch":
        operands.append(c.given(c.rng.integers(1, 5, shape), x.array.dtype))
    need(op != "Group" or c.opset >= 21)
    oracles = {"oracles": [run_onnxruntime]} if op == "Batch" and c.opset < 14 else {}
    groups = c.pick(1, *channels)
    return c.add(
        op + "Normalization", x, *operands, axis=axis, num_groups=groups, epsilon=0.25, **oracles
    )


@generator
def resizing(c, x):
    finite(x)
    need(x.rank == 4 and x.is_float and 0 < x.array.size < 500)
    scales = [1, 1, *(c.pick(0.5, 1, 1.5, 2, 3) if n > 1 else 2 for n in x.shape[2:])]
    if c.opset < 11:
        scales = scales if c.opset == 10 else [max(scale, 1) for scale in scales]
        op, given = (
            "Resize" if c.opset == 10 else "Upsample",
            c.given(scales, "float32") if c.opset > 8 else None,
        )
        floats = [float(scale) for scale in scales]
        return c.add(
            op, x, given, scales=floats, mode=c.pick("nearest", "linear"), oracles=[run_onnxruntime]
        )
    mode = c.pick("nearest", "linear", "cubic")
    options = {
        "coordinate_transformation_mode": c.pick(
            "half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"
        ),
        "nearest_mode": c.pick("floor", "ceil", "round_prefer_floor", "round_prefer_ceil"),
        "exclude_outside": c.int(0, mode == "cubic"),
        "antialias": c.int(0, mode != "nearest"),
    }
    nothing = c.given([], "float32") if c.opset < 13 else None
    is_whole = all(float(scale * n).is_integer() for scale, n in zip(scales, x.shape, strict=True))
    if c.chance() and (is_whole or options["coordinate_transformation_mode"] != "align_corners"):
        return c.add("Resize", x, nothing, c.given(scales, "float32"), mode=mode, **options)
    sizes = c.given([*x.shape[:2], *(c.pick(1, 2, 4, 8) for _ in range(2))])
    return c.add("Resize", x, nothing, nothing, sizes, mode=mode, **options)


@generator
def grid_sampling(c, x):
    finite(x)
    need(x.rank == 4 and x.array.size and x.array.dtype == "float32")
    grid = c.given(c.rng.uniform(-1.8, 1.8, [x.shape[0], 3, 2, 2]), "float32")
    prefix = "bi" if c.opset < 20 else ""
    mode, padding = (
        c.pick("nearest", prefix + "linear", prefix + "cubic"),
        c.pick("zeros", "border", "reflection"),
    )
    return c.add("GridSample", x, grid, mode=mode, padding_mode=padding, align_corners=c.int(0, 1))


@generator
def quantizing(c, x):
    finite(x)
    axis = c.axis(x.rank)
    need(x.exact and x.array.size)
    shape = c.pick([], [x.shape[axis]]) if c.opset >= 13 else []
    scale = c.given(c.rng.choice([0.5, 0.015625, 3], shape), "float32")
    if x.is_float:
        return c.add(
            "QuantizeLinear",
            x,
            scale,
            c.random(shape, c.pick("int8", "uint8")),
            axis=axis,
            exact=True,
        )
    need(x.array.itemsize < 4)
    return c.add("DequantizeLinear", x, scale, c.like(x, shape), axis=axis)


@generator
def recurrence(c, x):
    finite(x)
    need(x.rank == 3 and x.array.size and x.shape[0] < 5 and x.array.dtype == "float32")
    op, gates = c.pick(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    direction, size = c.pick("forward", "reverse", "bidirectional"), c.int(1, 3)
    count, (length, batch, width) = 1 + (direction == "bidirectional"), x.shape
    operands = [c.like(x, [count, gates * size, n]) for n in (width, size)]
    optional = [c.like(x, [count, 2 * gates * size]), c.given(c.ints(batch, 1, length), "int32")]
    optional += [c.like(x, [count, batch, size]) for _ in range(2 if op == "LSTM" else 1)]
    optional += [c.like(x, [count, 3 * size])] if op == "LSTM" else []
    operands += [c.pick(None, operand) for operand in optional]
    options = {
        "linear_before_reset": c.int(0, 1),
        "input_forget": c.int(0, 1),
        "clip": c.pick(None, 2.0),
    }
    outputs = 3 if op == "LSTM" else 2
    return c.add(
        op,
        x,
        *operands,
        outputs=outputs,
        direction=direction,
        hidden_size=size,
        oracles=[run_onnxruntime],
        **options,
    )
