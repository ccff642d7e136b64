"""Contractions and determinants."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Sequence

from codegen import Error, ir
from codegen._ops import dtypes, elementwise, reductions, shapes, views
from codegen._ops.shapes import Dim, describe, equals
from codegen.graph import Graph, Value
from codegen.ir import Expr


def matmul_wide(g: Graph, a: Value, b: Value) -> Value:
    """Like `matmul`, but leaves the result in the type that it was accumulated in."""
    message = f"cannot multiply matrices of shapes {describe(a.shape)} and {describe(b.shape)}"
    shapes.require(g, a.rank > 0 and b.rank > 0, message)
    depth = shapes.same(g, a.shape[-1], b.shape[-min(b.rank, 2)], message)
    a_batch, b_batch = a.shape[:-2], b.shape[:-2]
    batch = shapes.broadcast(g, a_batch, b_batch)
    rows = a.shape[-2:-1]
    columns = b.shape[-1:] if b.rank > 1 else ()

    def element(*i: Expr) -> Expr:
        outer, inner = i[: len(batch)], i[len(batch) :]
        left = (*shapes.broadcast_index(a_batch, outer), *inner[: len(rows)])
        right, column = shapes.broadcast_index(b_batch, outer), inner[len(rows) :]

        def term(k: Expr) -> Expr:
            return dtypes.widen(a[(*left, k)]) * dtypes.widen(b[(*right, k, *column)])

        return ir.reduce("add", [depth], term)

    return g.map([*batch, *rows, *columns], element)


def matmul(g: Graph, a: Value, b: Value) -> Value:
    """NumPy's `matmul`."""
    return elementwise.cast(g, matmul_wide(g, a, b), a.type)


def gemm(g: Graph, a: Value, b: Value, c: Value | None, alpha: float = 1, beta: float = 1) -> Value:
    """`alpha * a @ b + beta * c`. With `beta` 0, `c` is not read."""
    result = matmul_wide(g, a, b)
    type = result.type
    if not dtypes.is_float(type) and (alpha != int(alpha) or beta != int(beta)):
        type = "f64"

    def scaled(x: Expr, factor: float) -> Expr:
        x = dtypes.convert(type, x)
        return x if factor == 1 else x * dtypes.literal(factor, type)

    if c is None or beta == 0:
        return elementwise.compute(g, lambda p: scaled(p, alpha), result, type=a.type)
    views.require_broadcasts_to(g, c, result.shape, "the addend")
    return elementwise.compute(
        g, lambda p, q: scaled(p, alpha) + scaled(q, beta), result, c, type=a.type
    )


def _subscripts(term: str, rank: int) -> list[str]:
    """One label per axis. Those of an ellipsis are numbered from the right, so that they align."""
    head, dots, tail = term.partition("...")
    hidden = rank - len(head) - len(tail)
    if hidden < 0 or (hidden > 0 and not dots):
        raise Error(f"the subscripts '{term}' do not fit an operand of rank {rank}")
    return [*head, *(str(k) for k in reversed(range(hidden))), *tail]


def _contract(
    g: Graph,
    operands: Sequence[tuple[Value, list[str]]],
    output: list[str],
    extents: dict[str, Dim],
) -> Value:
    used = dict.fromkeys(label for _, labels in operands for label in labels)
    summed = [label for label in used if label not in output]

    def element(*i: Expr) -> Expr:
        def term(*k: Expr) -> Expr:
            at = dict(zip(output + summed, i + k, strict=True))
            factors = (
                dtypes.widen(x[shapes.broadcast_index(x.shape, [at[label] for label in labels])])
                for x, labels in operands
            )
            return functools.reduce(operator.mul, factors)

        return reductions.fold("add", [extents[label] for label in summed], term)

    return g.map([extents[label] for label in output], element)


def einsum(g: Graph, equation: str, operands: Sequence[Value]) -> Value:
    """NumPy's `einsum`. Operands are contracted in pairs, from the left."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    well_formed = all(re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", t) for t in (*terms, right))
    if not well_formed or len(terms) != len(operands):
        raise Error(f"'{equation}' is not an equation for {len(operands)} operands")
    pending = [(x, _subscripts(term, x.rank)) for x, term in zip(operands, terms, strict=True)]
    extents: dict[str, Dim] = {}
    for x, labels in pending:
        for label, dim in zip(labels, x.shape, strict=True):
            if equals(extents.get(label, 1), 1):
                extents[label] = dim
            elif not equals(dim, 1):
                message = f"'{equation}' gives one subscript the extents {extents[label]} and {dim}"
                extents[label] = shapes.same(g, extents[label], dim, message)
    if not arrow:
        right = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    hidden = sum(label.isdigit() for label in extents) if "..." in right else 0
    output = _subscripts(right, len(right.replace("...", "")) + hidden)
    if len(set(output)) != len(output) or not extents.keys() >= set(output):
        raise Error(f"the output of '{equation}' repeats a subscript or has one that no input has")
    while len(pending) > 2:
        pair, rest = pending[:2], pending[2:]
        needed = set(output).union(*(labels for _, labels in rest))
        kept = [label for label in dict.fromkeys(pair[0][1] + pair[1][1]) if label in needed]
        pending = [(_contract(g, pair, kept, extents), kept), *rest]
    return elementwise.cast(g, _contract(g, pending, output, extents), operands[0].type)


def _eliminate(g: Graph, matrix: Value) -> tuple[Value, Value]:
    """One step of Gaussian elimination: the signed pivot, and the matrix that remains."""
    *batch, n, _ = matrix.shape
    rows = g.map(batch, lambda *i: ir.reduce("argmax", [n], lambda r: ir.abs(matrix[(*i, r, 0)])))

    def pivot_row(i: Sequence[Expr]) -> Dim:
        return shapes.clamped(ir.cast("index", rows[tuple(i)]), n)

    def signed_pivot(*i: Expr) -> Expr:
        pivot = matrix[(*i, pivot_row(i), 0)]
        return ir.select(rows[i] == 0, pivot, -pivot)

    def remainder(*index: Expr) -> Expr:
        *i, r, c = index
        top = pivot_row(i)
        row = ir.select(r + 1 == top, shapes.as_expr(0), r + 1)
        pivot = matrix[(*i, top, 0)]
        ratio = ir.select(pivot == 0, pivot, matrix[(*i, row, 0)] / pivot)
        return matrix[(*i, row, c + 1)] - ratio * matrix[(*i, top, c + 1)]

    return g.map(batch, signed_pivot), g.map([*batch, n - 1, n - 1], remainder)


def determinant(g: Graph, x: Value) -> Value:
    shapes.require_rank(x, 2, "the input")
    n = shapes.concrete(shapes.same(g, x.shape[-1], x.shape[-2], "the matrices are not square"))
    matrix = elementwise.widen(g, x)
    result = elementwise.full(g, x.shape[:-2], 1, matrix.type)
    for _ in range(n):
        pivot, matrix = _eliminate(g, matrix)
        result = elementwise.apply(g, operator.mul, result, pivot)
    return elementwise.cast(g, result, x.type)
