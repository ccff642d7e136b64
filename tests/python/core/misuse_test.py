"""Whatever the arguments, Python sees an exception and never a crash."""

import contextlib
import random
import warnings

import numpy as np
import pytest

import codegen
from codegen import _core, graph, ir

REFUSALS = (codegen.Error, TypeError, ValueError, BufferError, AttributeError, OverflowError)
# The first takes an address, which nothing can check. The rest take paths.
LEFT_OUT = {"cuda_stream", "save", "load", "load_plugin", "parse_file"}


def odds_and_ends(target):
    text = "func f(x: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = x[i] } }"
    program = codegen.parse(text)
    module = codegen.build(program, target)
    g = graph.Graph()
    n = g.symbol("n")
    x = g.input("x", "f32", [n])
    g.output("y", g.map([n], lambda i: x[i] + 1))
    data = np.ones(3, np.float32)
    owners = [_core, program, module, module["f"], g, x, n, x[0], graph.compile(g, target)]
    owners += [codegen.from_dlpack(data), _core.Builder("b")]
    values = [
        None,
        True,
        -1,
        0,
        3,
        2**62,
        2**70,
        float("nan"),
        "",
        "\0",
        "f32",
        "add",
        "x",
        "index",
    ]
    values += [
        [],
        [n],
        [-1],
        [2**62, 2**62],
        [1] * 20,
        [("i", 0, n)],
        {},
        {"x": data},
        {1: 2},
        data,
    ]
    values += [lambda *i: i, lambda *i: 1.5, lambda *i: x[i], program["f"], *owners[1:]]
    return owners, values


@pytest.mark.parametrize("seed", range(2))
def test_random_calls(host_target, seed):
    owners, values = odds_and_ends(host_target)
    rng = random.Random(seed)
    methods = [
        getattr(owner, name)
        for owner in owners
        for name in sorted(vars(owner if owner is _core else type(owner)))
        if name not in LEFT_OUT | {"__new__", "__init__"} and callable(getattr(owner, name))
    ]
    accepted = 0
    for _ in range(60000):
        with contextlib.suppress(*REFUSALS):
            repr(rng.choice(methods)(*rng.choices(values, k=rng.randrange(4))))
            accepted += 1
    assert accepted > 1000


def test_objects_that_were_never_constructed():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for kind in (ir.Expr, graph.Value, codegen.Tensor, codegen.Function, codegen.Module):
            with pytest.raises(TypeError):
                repr(kind.__new__(kind))


@pytest.mark.parametrize("grow", [lambda e: e + 1, lambda e: ir.reduce("add", [2], lambda k: e)])
def test_endless_nesting_is_refused(grow):
    expr = ir.const(1, "i32")
    with pytest.raises(codegen.Error, match="deep"):
        for _ in range(200000):
            expr = grow(expr)
    assert repr(expr)


def test_heavy_sharing_stays_cheap(host_target):
    g = graph.Graph()
    x = g.input("x", "u32", [1])

    def formula(i):
        value = x[i]
        for _ in range(60):
            value = value * value + value
        assert len(repr(value)) < 10000
        return value

    g.output("y", g.map([1], formula))
    expected = 3
    for _ in range(60):
        expected = (expected * expected + expected) % 2**32
    assert graph.compile(g, host_target).run({"x": np.uint32([3])})[0].numpy() == [expected]
