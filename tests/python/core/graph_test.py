"""Graphs built and run from Python."""

import ml_dtypes
import numpy as np
import pytest

import codegen
from codegen import graph, ir

WEIGHTS = np.random.default_rng(0).integers(-3, 4, (8, 5)).astype(np.float32)


def dense_layer():
    g = graph.Graph()
    n = g.symbol("n")
    g.require(n <= 100, "the batch is too large")
    x, w = g.input("x", "f32", [n, 8]), g.constant(WEIGHTS)
    product = g.map([n, 5], lambda i, j: ir.reduce("add", [8], lambda k: x[i, k] * w[k, j]))
    g.output("y", g.map(product.shape, lambda *i: ir.max(product[i], 0)))
    return g


def test_one_compile_serves_every_batch(target):
    model = graph.compile(dense_layer(), target)
    assert model.call_count == len(model.program.functions) == 1
    assert [repr(p) for p in model.inputs + model.outputs] == ["x: f32[n, 8]", "out y: f32[n, 5]"]
    for batch in (3, 0, 17):
        x = np.arange(batch * 8, dtype=np.float32).reshape(batch, 8) - 9
        [y] = model.run({"x": x})
        np.testing.assert_array_equal(y.numpy(), np.maximum(x @ WEIGHTS, 0))
    assert model.memory({"n": 4}).weights >= WEIGHTS.nbytes
    assert model.profile({"x": x})


def test_wrong_feeds_are_named(host_target):
    model = graph.compile(dense_layer(), host_target)
    with pytest.raises(graph.ShapeError, match="the batch is too large"):
        model.run({"x": np.zeros((101, 8), np.float32)})
    for feeds in ({}, {"x": np.zeros((1, 7), np.float32)}, {"x": np.zeros((1, 8))}, {"x": "text"}):
        with pytest.raises(codegen.Error, match="'x'"):
            model.run(feeds)


def test_scan_scatter_reshape_and_call(host_target):
    scale = "func f(x: i32[n], by: i32, out y: i32[n]) { parallel i in 0..n { y[i] = x[i] * by } }"
    g = graph.Graph()
    x = g.reshape(g.input("x", "i32", [2, 3]), [-1])
    [scaled] = g.call(codegen.parse(scale)["f"], g.scan("add", x, 0), 10)
    g.output("y", g.scatter(g.constant(np.int32([1, 2])), scaled, lambda i: [i % 2], "add"))
    [y] = graph.compile(g, host_target).run({"x": np.ones((2, 3), np.int32)})
    assert y.numpy().tolist() == [1 + 10 + 30 + 50, 2 + 20 + 40 + 60]


def test_what_is_known_before_a_run():
    g = graph.Graph()
    n = g.symbol("n")
    x = g.input("x", "f32", [n, 4])
    assert (x.type, x.rank, x.shape[1], str(x.shape[0])) == ("f32", 2, 4, "n")
    assert g.evaluate(x) is None
    half = g.constant(np.array([0.5, 3], ml_dtypes.bfloat16))
    doubled = g.evaluate(g.map([2], lambda i: half[i] * 2))
    np.testing.assert_array_equal(doubled, np.array([1, 6], ml_dtypes.bfloat16), strict=True)
    first, second = g.evaluate_indices(g.map([2], lambda i: ir.select(i == 0, n, 7)))
    assert (str(first), second) == ("n", 7)
    assert (g.simplify(n + 3 - n), g.simplify(5)) == (3, 5)
    assert g.simplify(n >= 0) is True
    assert not g.can_prove(n > 0)
    g.require(n > 2, "too few")
    assert g.can_prove(n > 0)


def test_progress_can_end_a_compile_but_not_change_the_graph(host_target):
    g, seen = dense_layer(), []
    graph.compile(g, host_target, progress=lambda done, total: seen.append((done, total)))
    assert seen[-1] == (1, 1)
    with pytest.raises(codegen.Error, match="being compiled"):
        graph.compile(g, host_target, progress=lambda done, total: g.symbol("m"))
    g.label = "usable again"
    assert g.label == "usable again"


def test_a_value_of_another_graph_is_refused():
    x = graph.Graph().input("x", "f32", [2])
    with pytest.raises(codegen.Error, match="another graph"):
        graph.Graph().map([2], lambda i: x[i])
