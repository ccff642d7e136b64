"""Whatever is wrong with a model or a feed, the result is an Error that names the cause."""

import os

import numpy as np
import onnx
import pytest
from small_models import normal, parse

import codegen
from codegen import Error


def compile(model):
    return codegen.onnx.compile(model, "interp")


def layer():
    text = """g (float[n, 4] x, float[n, 3] skip) => (float[n, 3] y) {
      p = Gemm<transB = 1>(x, w)
      s = Softmax<axis = 1>(p)
      y = Add(s, skip)
    }"""
    return parse(text, w=normal(3, 4))


@pytest.mark.parametrize(
    "body",
    [
        """scales = Constant<value = float[4] {1, 1, 1, 0.6}>()
        y = Resize<coordinate_transformation_mode = "align_corners">(x, , scales)""",
        """at = Constant<value = int64[1, 1, 1, 4] {0, 2, 4, 6}>()
        shape = Constant<value = int64[4] {1, 1, 1, 9}>()
        y = MaxUnpool<kernel_shape = [1, 2], strides = [1, 2]>(x, at, shape)""",
    ],
)
def test_a_form_whose_meaning_has_changed_is_refused(body):
    with pytest.raises(Error, match="releases of ONNX disagree"):
        compile(parse(f"g (float[1, 1, 1, 4] x) => (y) {{ {body} }}"))


def test_one_error_lists_everything_unsupported():
    proto = parse(
        """g (float[2] x, string[2] words, bool c) => (a, b, d, e) {
          [draw] a = RandomNormalLike(x)
          [custom] b = com.example.Fused(x)
          [narrow] d = Cast<to = 17>(x)
          e = If(c) <then_branch = t () => (u) { [inner] u = Bernoulli(x) },
                     else_branch = f () => (v) { [future] v = Gelu(x) }>
        }"""
    )
    with pytest.raises(Error) as raised:
        compile(proto)
    for expected in (
        "RandomNormalLike node 'draw'",
        "com.example.Fused node 'custom'",
        "Cast node 'narrow': the element type float8e4m3fn",
        "Bernoulli node 'inner'",
        "Gelu node 'future': opset 18 has no such operator",
        "input 'words': the element type string",
    ):
        assert expected in str(raised.value)


@pytest.mark.parametrize(
    ("body", "opset", "cause"),
    [
        ("y = Add(x, x)", 6, "outside opsets 7"),
        ("y = Add(x, x)", 999, "opset 999 is newer"),
        ("y = Add(x, ghost)", 18, "nothing defines the tensor 'ghost'"),
        ("z = Neg(x)", 18, "nothing defines the tensor 'y'"),
        ("y = Neg(z) z = Neg(y)", 18, "cycle"),
        ("y = Neg(x) y = Abs(x)", 18, "'y' is defined twice"),
        ("y = Add(x)", 18, "cannot take 1 inputs"),
        ("y = Add(x, i)", 18, "B is i64, not f32"),
        ("y = Exp(i)", 18, "takes no i64"),
        ("y, z = Neg(x)", 18, "gives 1 outputs, not 2"),
        ("y = Softmax<axes = 1>(x)", 18, "no attribute 'axes'"),
        ("y = Softmax<axis = 1.0>(x)", 18, "'axis' must be of type INT"),
        ("y = Concat(x, x)", 18, "lacks the attribute 'axis'"),
        ("y = Softmax<axis = 2>(x)", 18, "axis 2 is out of range for rank 2"),
        ("y = MatMul(x, x)", 18, r"MatMul node.*\[2, 3\] and \[2, 3\]"),
        ("y = Reshape(x, i)", 18, r"Reshape node.*\[2, 3\]"),
        ("y = Transpose<perm = [0, 0]>(x)", 18, "one axis twice"),
        ("y = Conv(x, x)", 18, "rank 2"),
        ("y = Gather(x, i)", 18, "out of (range|bounds)"),
    ],
)
def test_malformed_nodes(body, opset, cause):
    with pytest.raises(Error, match=cause):
        proto = parse(f"g (float[2, 3] x) => (y) {{ {body} }}", opset, i=np.array([5, 1]))
        compile(proto).run({"x": normal(2, 3)})


def test_a_function_that_calls_itself():
    text = """g (float[1] x) => (y) { y = local.F(x) }
      <domain: "local", opset_import: ["local" : 1]> F (x) => (y) { y = local.F(x) }"""
    with pytest.raises(Error, match="calls itself"):
        compile(parse(text))


def test_an_index_out_of_range_fails_only_its_run(target):
    proto = parse("g (int64[1] i) => (y) { [lookup] y = Gather(table, i) }", table=normal(5, 2))
    model = codegen.onnx.compile(proto, target)
    for index in 5, -6, 2**32, -(2**63):
        with pytest.raises(Error, match="lookup"):
            model.run({"i": np.array([index])})
    np.testing.assert_array_equal(model.run({"i": np.array([-5])})[0], normal(5, 2)[:1])


def test_what_is_not_a_model(tmp_path):
    (tmp_path / "text.onnx").write_text("not a model at all")
    with pytest.raises(Error, match=r"text\.onnx.*not an ONNX model"):
        compile(tmp_path / "text.onnx")
    with pytest.raises(Error, match=r"absent\.onnx.*No such file"):
        compile(tmp_path / "absent.onnx")
    with pytest.raises(Error, match="not int"):
        compile(3)


@pytest.fixture(params=["bytes", "file"])
def given(request, tmp_path):
    """A file's fields are walked by our own code, and bytes by protobuf alone."""

    def as_file(data):
        (tmp_path / "m.onnx").write_bytes(data)
        return tmp_path / "m.onnx"

    return bytes if request.param == "bytes" else as_file


def test_a_file_cut_at_any_length(given):
    proto = layer()
    del proto.opset_import[1:]
    data = proto.SerializeToString()
    for length in range(len(data)):
        with pytest.raises(Error, match="cut short"):
            compile(given(data[:length]))


def test_a_corrupt_byte_gives_a_model_or_an_error(given):
    data, rng = layer().SerializeToString(), np.random.default_rng(0)
    refused = 0
    for _ in range(5000 if "CODEGEN_TEST_FULL" in os.environ else 300):
        damaged = bytearray(data)
        damaged[rng.integers(len(data))] = rng.integers(256)
        try:
            compile(given(damaged)).run({"x": normal(2, 4), "skip": normal(2, 3)})
        except Error as error:
            assert not isinstance(error, codegen.InternalError), bytes(damaged)
            refused += 1
    assert refused > 100


def test_weights_of_the_wrong_length(given):
    proto = layer()
    proto.graph.initializer[0].raw_data = bytes(44)
    with pytest.raises(Error, match="tensor 'w' is corrupt"):
        compile(given(proto.SerializeToString()))


@pytest.fixture
def external(tmp_path):
    """Saves a model whose weights are said to be at a location. They are in model/w.bin."""
    folder = tmp_path / "model"
    folder.mkdir()
    for file in folder / "w.bin", tmp_path / "outside.bin":
        file.write_bytes(bytes(8) + normal(3).tobytes())

    def save(location, offset="8", length="12"):
        proto = parse("g (float[3] x) => (y) { y = Add(x, w) }")
        tensor = proto.graph.initializer.add(name="w", data_type=1, dims=[3], data_location=1)
        for key, value in {"location": location, "offset": offset, "length": length}.items():
            tensor.external_data.add(key=key, value=value)
        (folder / "model.onnx").write_bytes(proto.SerializeToString())
        return folder / "model.onnx"

    return save


def test_external_data_is_read(external):
    [y] = compile(external("w.bin")).run({"x": np.zeros(3, "f")})
    np.testing.assert_array_equal(y, normal(3))


def test_external_data_in_a_cache_of_links(external, tmp_path):
    path, snapshot = external("w.bin"), tmp_path / "snapshot"
    snapshot.mkdir()
    for name in "model.onnx", "w.bin":
        (snapshot / name).symlink_to(path.parent / name)
    [y] = compile(snapshot / "model.onnx").run({"x": np.zeros(3, "f")})
    np.testing.assert_array_equal(y, normal(3))


def test_external_data_stays_in_the_models_folder(external, tmp_path):
    (tmp_path / "model/link.bin").symlink_to(tmp_path / "outside.bin")
    for location in (
        "../outside.bin",
        "a/../../outside.bin",
        str(tmp_path / "outside.bin"),
        "link.bin",
    ):
        with pytest.raises(Error, match=r"tensor 'w'.*outside the model's folder"):
            compile(external(location))


def test_external_data_that_is_missing_or_short(external):
    for arguments, cause in [
        (["gone.bin"], r"gone\.bin' is missing"),
        ([""], "is missing"),
        (["w.bin", "12"], "needs bytes 12 to 24 of 'w.bin', which has 20"),
        (["w.bin", "-4"], "needs bytes -4"),
        (["w.bin", "8", "8"], "takes 12 bytes, but its data has 8"),
        (["w.bin", "eight"], "corrupt"),
    ]:
        with pytest.raises(Error, match=cause):
            compile(external(*arguments))
    with pytest.raises(Error, match="from its path"):
        compile(external("w.bin").read_bytes())


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"skip": None}, r"missing input: 'skip' \(f32\[n, 3\]\)"),
        ({"z": normal(1)}, "no input 'z'; it has 'x', 'skip'"),
        ({"x": normal(2, 5)}, r"'x' is f32\[2, 5\], but the model takes f32\[n, 4\]"),
        ({"x": normal(8)}, r"'x' is f32\[8\]"),
        ({"x": np.zeros((2, 4))}, r"'x' is f64\[2, 4\]"),
        ({"x": np.zeros((2, 4), complex)}, "'x' has the element type complex128"),
        ({"x": [[0.0] * 4] * 2}, "'x' is a list"),
        ({"skip": normal(1, 3)}, "'n' is 2 in input 'x'"),
    ],
)
def test_bad_feeds(changes, cause):
    feeds = {"x": normal(2, 4), "skip": normal(2, 3)} | changes
    with pytest.raises(Error, match=cause):
        compile(layer()).run({name: array for name, array in feeds.items() if array is not None})


_NAMES = [
    "*/ } #error",
    "a\nb\\",
    '"`; --',
    "gl_Position",
    "float",
    "main",
    "名前😀",
    "a\0b",
    "9",
    " ",
    "x" * 3000,
]


@pytest.mark.parametrize("first", range(0, len(_NAMES), 4))
def test_names_never_reach_the_code(target, first):
    x, w, p, n = (_NAMES * 2)[first : first + 4]
    # These differ only in characters that no identifier may hold.
    y, s = p + ".", p + "/"
    nodes = [
        onnx.helper.make_node("MatMul", [x, w], [p], name=x),
        onnx.helper.make_node("Softmax", [p], [s], name=w),
        onnx.helper.make_node("Sub", [s, p], [y], name=p),
    ]
    inputs = [onnx.helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [n, 4])]
    weights = [onnx.numpy_helper.from_array(normal(4, 3), w)]
    graph = onnx.helper.make_graph(nodes, n, inputs, [onnx.ValueInfoProto(name=y)], weights)
    proto = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 18)])
    [actual] = codegen.onnx.compile(proto, target).run({x: normal(2, 4)})
    product = normal(2, 4) @ normal(4, 3)
    expected = np.exp(product) / np.exp(product).sum(1, keepdims=True) - product
    np.testing.assert_allclose(actual, expected, atol=1e-5)
