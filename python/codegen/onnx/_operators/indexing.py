"""Gathers, scatters, selections and sorts."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np

from codegen import Error, ir
from codegen._ops import dtypes, elementwise, indexing, reductions, shapes, views
from codegen._ops.shapes import replaced
from codegen.graph import Graph, Value
from codegen.ir import Expr
from codegen.onnx._node import Node, operator

operator("Gather")(lambda n: indexing.gather(n.g, n[0], n[1], n.attr("axis")))
operator("GatherElements")(lambda n: indexing.gather_elements(n.g, n[0], n[1], n.attr("axis")))
operator("GatherND")(lambda n: indexing.gather_nd(n.g, n[0], n[1], n.attr("batch_dims", 0)))


def _reduction(n: Node) -> str | None:
    name = n.choice("reduction", "none", "add", "mul", "max", "min", "mean")
    return None if name == "none" else name


@operator("Scatter", "ScatterElements")
def scatter_elements(n: Node) -> Value:
    return indexing.scatter_elements(n.g, n[0], n[1], n[2], n.attr("axis"), _reduction(n))


@operator("ScatterND")
def scatter_nd(n: Node) -> Value:
    return indexing.scatter_nd(n.g, n[0], n[1], n[2], _reduction(n))


@operator("TensorScatter")
def tensor_scatter(n: Node) -> Value:
    cache, update, starts = n[0], n[1], n.optional(2)
    axis = shapes.normalize_axis(n.attr("axis"), cache.rank)
    shapes.require(n.g, axis > 0, "its axis is the batch axis")
    shapes.require_rank(update, cache.rank, "the update", cache.rank)
    capacity, length = cache.shape[axis], update.shape[axis]
    shapes.require_shape(n.g, update, replaced(cache.shape, axis, length), "the update")
    shapes.require(n.g, length <= capacity, "the update is longer than the cache")
    circular = n.choice("mode", "linear", "circular") == "circular"

    def element(*i: Expr) -> Expr:
        source = i[axis] if starts is None else i[axis] - ir.cast("index", starts[i[0]])
        source = source % capacity if circular else source
        return ir.if_(
            shapes.inside([source], [length]), update[replaced(i, axis, source)], cache[i]
        )

    return n.g.map(cache.shape, element)


@operator("ReverseSequence")
def reverse_sequence(n: Node) -> Value:
    x, lengths, batch, time = n[0], n[1], n.attr("batch_axis"), n.attr("time_axis")
    shapes.require_rank(x, 2, "the input")
    shapes.require(n.g, {batch, time} == {0, 1}, "its batch and time axes must be 0 and 1")
    shapes.require_shape(n.g, lengths, [x.shape[batch]], "sequence_lens")

    def element(*i: Expr) -> Expr:
        length = ir.cast("index", lengths[i[batch]])
        return x[replaced(i, time, ir.select(i[time] < length, length - 1 - i[time], i[time]))]

    return n.g.map(x.shape, element)


@operator("TopK")
def top_k(n: Node) -> list[Value]:
    k = n.attr("k") if n.version < 10 else n.extent(1)
    positions = indexing.top_positions(n.g, n[0], k, n.attr("axis"), bool(n.attr("largest", 1)))
    return [indexing.gather_elements(n.g, n[0], positions, n.attr("axis")), positions]


def true_positions(n: Node, mask: Value) -> Value:
    """The count decides a shape, so the model is specialized on it."""
    count = int(n.context.numbers(indexing.count_true(n.g, mask)))
    return indexing.true_positions(n.g, views.flatten(n.g, mask), count)


def coordinates(n: Node, flat: Value, shape: shapes.Shape) -> list[Value]:
    def along(axis: int) -> Value:
        return elementwise.apply(
            n.g, lambda p: shapes.as_expr(shapes.unravel(ir.cast("index", p), shape)[axis]), flat
        )

    return [along(axis) for axis in range(len(shape))]


@operator("NonZero")
def non_zero(n: Node) -> Value:
    flat = true_positions(n, elementwise.cast(n.g, n[0], "bool"))
    if n[0].rank == 0:
        return elementwise.full(n.g, [0, flat.shape[0]], 0, "i64")
    return views.stack(n.g, coordinates(n, flat, n[0].shape), 0)


@operator("Compress")
def compress(n: Node) -> Value:
    shapes.require_rank(n[1], 1, "the condition", 1)
    x = n[0] if "axis" in n.attributes else views.flatten(n.g, n[0])
    return indexing.gather(n.g, x, true_positions(n, n[1]), n.attr("axis", 0))


@operator("Unique")
def unique(n: Node) -> list[Value]:
    g = n.g
    x = n[0] if "axis" in n.attributes else views.flatten(g, n[0])
    axis = shapes.normalize_axis(n.attr("axis", 0), x.rank)
    moved = views.move_axis(g, x, axis, 0)
    count, width = moved.shape[0], shapes.product(moved.shape[1:])
    rows = g.reshape(moved, [count, width])

    def row_precedes(a: Expr, b: Expr) -> Expr:
        def first_where(less: Expr, more: Expr) -> Expr:
            def term(k: Expr) -> Expr:
                return ir.select(indexing.precedes(rows[less, k], rows[more, k]), k, width)

            return ir.reduce("min", [width], lambda k: ir.cast("i32", term(k)))

        if shapes.equals(width, 1):
            return indexing.precedes(rows[a, 0], rows[b, 0])
        return first_where(a, b) < first_where(b, a)

    def total(extent: shapes.Dim, holds: Callable[[Expr], Expr]) -> Expr:
        return ir.cast("i64", ir.reduce("add", [extent], lambda k: ir.cast("i32", holds(k))))

    # Equal rows have equal ranks, and different rows different ones.
    less = g.map([count, count], row_precedes)
    ranks = g.map([count], lambda i: total(count, lambda j: less[j, i]))
    earlier = g.map([count], lambda i: total(count, lambda j: (j < i) & (ranks[j] == ranks[i])))
    firsts = true_positions(n, elementwise.apply(g, lambda e: e == 0, earlier))
    if n.attr("sorted"):
        order = indexing.top_positions(
            g, indexing.gather(g, ranks, firsts, 0), firsts.shape[0], 0, False
        )
        firsts = indexing.gather(g, firsts, order, 0)
    kept = indexing.gather(g, ranks, firsts, 0)
    matches = g.map([count, firsts.shape[0]], lambda i, u: ir.cast("i32", ranks[i] == kept[u]))
    inverse = g.map([count], lambda i: ir.reduce("argmax", firsts.shape, lambda u: matches[i, u]))
    counts = elementwise.cast(g, reductions.reduce(g, "add", matches, [0], keepdims=False), "i64")
    return [indexing.gather(g, x, firsts, axis), firsts, inverse, counts]


@operator("TfIdfVectorizer")
def tf_idf(n: Node) -> Value:
    g, x = n.g, elementwise.cast(n.g, n[0], "i64")
    shapes.require_rank(x, 1, "the input", 2)
    pool, slots, length = n.attr("pool_int64s"), n.attr("ngram_indexes"), x.shape[-1]
    if pool is None:
        raise Error("the element type string is not supported")
    result = elementwise.full(g, [*x.shape[:-1], max(slots) + 1], 0, "f32")
    bounds, first = [*n.attr("ngram_counts"), len(pool)], 0
    for size, (start, end) in enumerate(itertools.pairwise(bounds), 1):
        grams = np.array(pool[start:end], np.int64).reshape(-1, size)
        positions = np.array(slots[first : first + len(grams)], np.int64)
        first += len(grams)
        if len(grams) and n.attr("min_gram_length") <= size <= n.attr("max_gram_length"):
            skips = 1 if size == 1 else n.attr("max_skip_count") + 1
            counts = _count_grams(g, x, g.constant(grams), skips, length)
            where = views.expand(g, g.constant(positions), counts.shape)
            result = indexing.scatter_elements(g, result, where, counts, -1, "add")
    mode = n.choice("mode", "TF", "IDF", "TFIDF")
    if mode == "IDF":
        result = elementwise.apply(g, lambda count: ir.min(count, 1), result)
    if mode == "TF" or not n.attr("weights"):
        return result
    weights = g.constant(np.array(n.attr("weights"), np.float32))
    return elementwise.apply(g, lambda count, weight: count * weight, result, weights)


def _count_grams(g: Graph, x: Value, grams: Value, skips: int, length: shapes.Dim) -> Value:
    size = shapes.concrete(grams.shape[1])

    def element(*i: Expr) -> Expr:
        def term(skip: Expr, start: Expr) -> Expr:
            places = [start + (skip + 1) * k for k in range(size)]
            equal = (x[(*i[:-1], place)] == grams[i[-1], k] for k, place in enumerate(places))
            return dtypes.convert("f32", ir.and_(places[-1] < length, shapes.all_of(equal)))

        return ir.reduce("add", [skips, length], term)

    return g.map([*x.shape[:-1], grams.shape[0]], element)
