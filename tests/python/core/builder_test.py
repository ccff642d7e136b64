"""Expressions, and functions written without text."""

import re
from pathlib import Path

import numpy as np
import pytest

import codegen
from codegen import ir


def run(builder, target, *args):
    func = builder.finish()
    assert str(codegen.parse(str(func))) == str(func)
    return codegen.build(func, target)[func.name](*args)


def test_numbers_take_the_other_operands_type():
    x, byte = ir.const(1.5, "f16"), ir.const(200, "u8")
    assert [(2 * x).type, (np.float32(2) * x).type, ir.max(0, x).type] == ["f16"] * 3
    assert [(byte + 1).type, (byte == 3).type, ir.select(True, 1, byte).type] == [
        "u8",
        "bool",
        "u8",
    ]
    assert [ir.if_(True, 1, 2).type, ir.if_(True, 1, 2.5).type] == ["index", "f32"]
    assert (x.value, byte.value, (x + x).value) == (1.5, 200, None)
    assert ir.const(2**64 - 1, "u64").value == 2**64 - 1
    assert ir.const(np.True_, "bool").value is True
    assert {x: 1, byte: 2}[byte] == 2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ir.const(1, "u8") + 256, "256 does not fit in u8"),
        (lambda: ir.const(1, "i32") * 0.5, "0.5 does not fit in i32"),
        (lambda: ir.const(-(2**63) - 1, "i64"), "does not fit in i64"),
        (lambda: ir.const(1, "i32") + ir.const(1, "f32"), "cast one of them"),
        (lambda: ir.const(1, "float"), "no type 'float'"),
        (lambda: ir.op("cbrt", 1.0), "no operation 'cbrt'"),
        (lambda: ir.op("add", 1.0), "takes 2 operands"),
        (lambda: ir.reduce("sum", [2], lambda k: k), "no fold 'sum'"),
        (lambda: ir.reduce("add", [2], lambda k: None), "gave a value of type NoneType"),
    ],
)
def test_wrong_expressions_are_errors(make, message):
    with pytest.raises(codegen.Error, match=message):
        make()


def test_an_expression_has_no_truth_value():
    with pytest.raises(TypeError, match="no truth value"):
        bool(ir.const(1, "i32") == 1)


def test_every_documented_operation_has_a_function():
    text = (Path(__file__).parents[3] / "docs/ir.md").read_text()
    table = text[text.index("| Operands | Operations") :].split("\n\n")[0]
    cells = [row.split("|")[2] for row in table.splitlines()[2:]]
    names = {name for cell in cells for name in " ".join(re.findall("`(.*?)`", cell)).split()}
    operators = "eq ne lt le gt ge neg add sub mul div mod and or xor not shl shr any"
    assert {name for name in names if not hasattr(ir, name)} == set(operators.split())


def test_operators_mean_what_they_do_in_numpy(host_target):
    def formulas(a, b):
        arithmetic = [a + b, 3 - a, a * b, a // b, a % b, 100 // b, -a, abs(a)]
        return [*arithmetic, a & b, a | 1, 5 ^ b, ~a, a << 2, a >> 1, a < b, b >= 2, a != b]

    a, b = np.int32([7, -7, 0, -3]), np.int32([2, 2, -5, -3])
    f = codegen.FunctionBuilder("operators")
    x, y = f.input("a", "i32", [4]), f.input("b", "i32", [4])
    out = f.output("y", "i32", [len(formulas(a, b)), 4])

    @f.parallel(4)
    def _(i):
        for row, value in enumerate(formulas(x[i], y[i])):
            out[row, i] = ir.cast("i32", value)

    np.testing.assert_array_equal(run(f, host_target, a, b).numpy(), formulas(a, b))


def test_folds_scans_and_atomics(target):
    f = codegen.FunctionBuilder("statistics")
    n, c = f.symbol("n"), f.symbol("c")
    x = f.input("x", "i32", [n, c])
    spread, peak = f.output("spread", "i32", [n]), f.output("peak", "i32", [n])
    running, total = f.output("running", "i32", [n]), f.inout("total", "i32", [])
    widest = [ir.const(2**31 - 1, "i32"), ir.const(-(2**31), "i32")]

    @f.parallel(n)
    def _(row):
        low, high = f.fold(
            lambda a, b, p, q: (ir.min(a, p), ir.max(b, q)),
            widest,
            [c],
            lambda j: (x[row, j], x[row, j]),
        )
        spread[row] = high - low
        peak[row] = ir.cast("i32", f.reduce("argmax", [c], lambda j: x[row, j]))
        total.atomic_add((), f.reduce("add", [(1, c)], lambda j: x[row, j]))

    @f.scan("add", n, lambda i: x[i, 0])
    def _(i, so_far):
        running[i] = so_far

    assert "parallel row in 0..n" in str(f.finish())
    data = np.random.default_rng(1).integers(-99, 99, (6, 9), np.int32)
    expected = [np.ptp(data, 1), data.argmax(1), data[:, 0].cumsum(), data[:, 1:].sum()]
    for y, wanted in zip(
        run(f, target, data, None, None, None, np.zeros((), np.int32)), expected, strict=True
    ):
        np.testing.assert_array_equal(y.numpy(), wanted)


def test_serial_control(host_target):
    f = codegen.FunctionBuilder("collatz")
    start, steps = f.scalar("start", "i32"), f.output("steps", "i32", [3])
    f.require(start > 0)
    scratch = f.alloc("scratch", "i32", [3])

    @f.for_(3)
    def _(i):
        value = f.var("value", start + ir.cast("i32", i))
        scratch[i] = 0

        @f.while_(value[()] != 1)
        def _():
            now = f.let("now", value[()])
            scratch[i] += 1

            def grow():
                value[()] = 3 * now + 1

            @f.if_(now % 2 == 0, otherwise=grow)
            def _():
                value[()] = now // 2

        steps[i] = scratch[i]

    assert run(f, host_target, 6).numpy().tolist() == [8, 16, 3]
    with pytest.raises(codegen.Error, match="start > 0"):
        run(f, host_target, 0)


def test_a_failed_body_leaves_the_builder_usable():
    f = codegen.FunctionBuilder("f")
    y = f.output("y", "f32", [2])
    with pytest.raises(ZeroDivisionError):
        f.parallel(2)(lambda i: 1 // 0)
    escaped = []
    f.parallel(2)(escaped.append)
    f.finish()
    y[escaped[0]] = 1
    with pytest.raises(codegen.SourceError):
        f.finish()
