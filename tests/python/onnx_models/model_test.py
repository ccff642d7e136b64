"""Dynamic shapes, specialization, functions, fusion, and the onnx.backend interface."""

import concurrent.futures
import io

import numpy as np
import onnx
import pytest
from random_models import run_onnxruntime
from small_models import normal, parse

import codegen
from codegen.onnx import _progress, backend


def assert_runs_right(model, proto, **inputs):
    for actual, expected in zip(model.run(inputs), run_onnxruntime(proto, inputs), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5, strict=True)


def test_one_compile_serves_shapes_computed_from_shapes(target):
    proto = parse(
        """g (float[batch, length, 8] x) => (float[batch, 2, length, 4] y) {
          shape = Shape(x)
          zero = Constant<value_ints = [0]>()
          one = Constant<value_ints = [1]>()
          two = Constant<value_ints = [2]>()
          heads = Constant<value_ints = [2, -1]>()
          length = Gather(shape, one)
          rows = Slice(positions, zero, length)
          placed = Add(x, rows)
          leading = Slice(shape, zero, two)
          target = Concat<axis = 0>(leading, heads)
          split = Reshape(placed, target)
          moved = Transpose<perm = [0, 2, 1, 3]>(split)
          y = Softmax<axis = 2>(moved)
        }""",
        positions=normal(16, 8),
    )
    model = codegen.onnx.compile(proto, target)
    for batch, length in (1, 1), (3, 5), (2, 16):
        assert_runs_right(model, proto, x=normal(batch, length, 8))
    assert model.compile_count == 1
    with pytest.raises(codegen.Error, match=r"Add node.*\[1, 17, 8\] and \[16, 8\]"):
        model.run({"x": normal(1, 17, 8)})


def test_a_dynamic_extent_may_turn_out_to_broadcast(host_target):
    proto = parse("g (float[m] a, float[n] b) => (float[k] y) { y = Sub(a, b) }")
    model = codegen.onnx.compile(proto, host_target)
    for m, n in (3, 3), (1, 4), (4, 1), (0, 0), (1, 4):
        assert_runs_right(model, proto, a=normal(m), b=normal(n) * 2)
    assert model.compile_count == 3


def test_a_dynamic_zero_in_a_reshape_copies_the_extent(host_target):
    proto = parse("g (float[2, 3] x, float[n, 3] z) => (y) { s = Shape(z) y = Reshape(x, s) }")
    assert_runs_right(
        codegen.onnx.compile(proto, host_target), proto, x=normal(2, 3), z=normal(0, 3)
    )


def test_inputs_that_decide_a_shape_are_specialized_and_cached(host_target):
    proto = parse(
        "g (float[2, 2, 3] x, int64[n] axes) => (y) { y = ReduceSum<keepdims = 0>(x, axes) }"
    )
    model, x = codegen.onnx.compile(proto, host_target), np.arange(12, dtype="f").reshape(2, 2, 3)
    axes = np.array([0, -1])
    assert model.run({"x": x, "axes": axes})[0].tolist() == [24, 42]
    axes[:] = 0, 1
    assert model.run({"x": x, "axes": axes})[0].tolist() == [18, 22, 26]
    assert model.run({"x": x + 1, "axes": np.array([0, -1])})[0].tolist() == [30, 48]
    assert model.compile_count == 2


def test_computed_values_that_decide_a_shape(target):
    proto = parse("g (float[6] x) => (y) { r = Relu(x) y = NonZero(r) }")
    model = codegen.onnx.compile(proto, target)
    for x in [1, -1, 2, 0, 0, 0], [0, 0, -3, 0, 4, 5], [-1] * 6:
        assert_runs_right(model, proto, x=np.array(x, "f"))
    assert model.compile_count == 2


def test_a_branch_follows_each_runs_condition(host_target):
    proto = parse(
        """g (float[3] x) => (float[3] y) {
          total = ReduceSum<keepdims = 0>(x)
          zero = Constant<value_float = 0.0>()
          positive = Greater(total, zero)
          y = If(positive) <then_branch = a () => (float[3] t) { t = Exp(x) },
                            else_branch = b () => (float[3] e) { e = Neg(x) }>
        }"""
    )
    model = codegen.onnx.compile(proto, host_target)
    for sign in 1, -1, 2:
        assert_runs_right(model, proto, x=np.array([1, 2, 3], "f") * sign)


def test_the_constant_part_of_a_dynamic_shape_needs_no_new_compile(host_target):
    proto = parse(
        """g (float[n, 1] x) => (y) {
          one = Constant<value_ints = [1]>()
          width = Shape<start = 1>(x)
          shape = Shape(x)
          axis = Gather(shape, one)
          is_one = Equal(axis, width)
          y = If(is_one) <then_branch = a () => (t) { t = Squeeze(x, axis) },
                          else_branch = b () => (e) { e = Identity(x) }>
        }"""
    )
    model = codegen.onnx.compile(proto, host_target)
    for n in 2, 5:
        np.testing.assert_array_equal(model.run({"x": normal(n, 1)})[0], normal(n, 1)[:, 0])
    assert model.compile_count == 1


def test_a_quotient_that_is_rounded_is_exact(target):
    proto = parse("g (float[n] x, float[1] d) => (y) { q = Div(x, d) y = Floor(q) }")
    model, whole = codegen.onnx.compile(proto, target), np.arange(200, dtype="f")
    for divisor in np.array([[3], [41], [47], [55]], "f"):
        np.testing.assert_array_equal(model.run({"x": whole * divisor, "d": divisor})[0], whole)


def test_an_input_may_override_its_initializer(host_target):
    proto = parse("g (float[2] x, float[2] w) => (y) { y = Mul(x, w) }", w=np.array([2, 3], "f"))
    model, x = codegen.onnx.compile(proto, host_target), np.array([1, 2], "f")
    assert [str(info) for info in model.inputs] == ["f32[2]"]
    assert model.run({"x": x})[0].tolist() == [2, 6]
    assert model.run({"x": x, "w": x})[0].tolist() == [1, 4]


def test_outputs_may_repeat_and_be_inputs_or_weights(target):
    proto = parse("g (float[2] x) => (y, x, y, w) { y = Neg(x) }", w=np.array([7], "f"))
    model = codegen.onnx.compile(proto, target)
    for _ in range(2):
        results = model.run({"x": np.array([2, 1], "f")[::-1]})
        assert [r.tolist() for r in results] == [[-1, -2], [1, 2], [-1, -2], [7]]
        results[3][:] = 0


def test_the_models_own_functions_are_expanded(host_target):
    proto = parse(
        """g (float[4] x) => (a, b) {
          a = local.Twice<slope = 0.5>(x)
          top = Constant<value_float = 1.0>()
          b = local.Leak(x, top)
        }
        <domain: "local", opset_import: ["" : 18, "local" : 1]>
        Twice <slope> (x) => (y) {
          t = local.Leak<alpha: float = @slope>(x)
          y = local.Leak<alpha: float = @slope>(t)
        }
        <domain: "local", opset_import: ["" : 18]>
        Leak <alpha: float = 0.25> (x, top) => (y) {
          t = LeakyRelu<alpha: float = @alpha>(x)
          y = Clip(t, , top)
        }
        """
    )
    a, b = codegen.onnx.compile(proto, host_target).run({"x": np.array([-8, -4, 0, 2], "f")})
    assert (a.tolist(), b.tolist()) == ([-2, -1, 0, 2], [-2, -1, 0, 1])


def test_nodes_may_be_out_of_order(host_target):
    proto = parse("g (float[1] x) => (y) { y = Add(a, b) b = Neg(a) a = Abs(x) }")
    assert codegen.onnx.compile(proto, host_target).run({"x": normal(1)})[0] == 0


def test_conv_batch_norm_and_relu_are_one_kernel(target):
    proto = parse(
        """g (float[1, 8, 14, 14] x) => (y) {
          c = Conv<pads = [1, 1, 1, 1]>(x, w)
          n = BatchNormalization(c, scale, shift, mean, variance)
          y = Relu(n)
        }""",
        w=normal(16, 8, 3, 3),
        scale=normal(16),
        shift=normal(16) + 1,
        mean=normal(16) / 2,
        variance=normal(16) ** 2 + 1,
    )
    model, x = codegen.onnx.compile(proto, target), normal(1, 8, 14, 14)
    assert_runs_right(model, proto, x=x)
    assert len(model.profile({"x": x})) == 1


@pytest.mark.parametrize(("inverse", "length"), [(0, 7), (0, 12), (1, 10)])
def test_fourier_transforms(host_target, inverse, length):
    text = f"g (float[2, 10, 2] x) => (y) {{ y = DFT<inverse = {inverse}>(x, length) }}"
    x = normal(2, 10, 2)
    [y] = codegen.onnx.compile(parse(text, length=np.array(length)), host_target).run({"x": x})
    expected = (np.fft.ifft if inverse else np.fft.fft)(x[..., 0] + 1j * x[..., 1], length)
    np.testing.assert_allclose(y[..., 0] + 1j * y[..., 1], expected, atol=1e-5)


def test_short_time_fourier_transform(host_target):
    window, x = np.hanning(8).astype("f"), normal(1, 20, 1)
    proto = parse("g (float[1, n, 1] x) => (y) { y = STFT(x, hop, w) }", hop=np.array(4), w=window)
    [y] = codegen.onnx.compile(proto, host_target).run({"x": x})
    expected = [np.fft.rfft(x[0, start : start + 8, 0] * window) for start in range(0, 13, 4)]
    np.testing.assert_allclose(y[0, ..., 0] + 1j * y[0, ..., 1], expected, atol=1e-5)


def test_threads_share_a_model(host_target):
    model = codegen.onnx.compile(
        parse("g (float[6] x, int64[2] s) => (y) { y = Reshape(x, s) }"), host_target
    )

    def run(k):
        x, shape = np.arange(6, dtype="f") + k, [(2, 3), (3, 2)][k % 2]
        return np.array_equal(model.run({"x": x, "s": np.array(shape)})[0], x.reshape(shape))

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert all(pool.map(run, range(40)))
    assert model.compile_count == 2


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_compile_shows_progress_on_a_terminal(host_target, monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    codegen.onnx.compile(parse("g (float[2] x) => (y) { y = Exp(x) }"), host_target)
    shown = stream.getvalue()
    assert (f"Compiling for {host_target}: 1/1" in shown) if is_terminal else shown == ""


def test_the_backend_interface(host_target):
    proto, x = parse("g (float[2] x) => (y) { y = Neg(x) }"), np.array([1, -2], "f")
    prepared = backend.prepare(proto, target=host_target)
    for inputs in x, [x], {"x": x}:
        assert prepared.run(inputs)["y"].tolist() == [-1, 2]
    assert backend.run_model(proto, [x], target=host_target)[0].tolist() == [-1, 2]
    node = onnx.helper.make_node("Clip", ["x"], ["y"], min=0.0)
    assert backend.run_node(node, [x], opset_version=10, target=host_target)[0].tolist() == [1, 0]
    assert not backend.is_compatible(parse("g (float[2] x) => (y) { y = Bernoulli(x) }"))
    assert not backend.supports_device("TPU")
