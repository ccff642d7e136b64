"""Operators on boxes."""

from __future__ import annotations

import functools

import codegen
from codegen import ir
from codegen._ops import dtypes, elementwise, formulas, indexing, sampling, shapes, views
from codegen.graph import Value
from codegen.ir import Expr
from codegen.onnx._node import Node, operator
from codegen.onnx._operators.indexing import coordinates, true_positions

# Each class goes through its boxes from the best down, and keeps those that overlap no kept one.
_SUPPRESS = """
func suppress(box: f32[b, n, 4], scores: f32[b, c, n], order: i64[b, c, n], limit: i64[],
              most_overlap: f32[], least_score: f32[], out keep: bool[b, c, n]) {
  parallel i in 0..b, k in 0..c {
    var kept: i64 = 0
    for r in 0..n {
      let p = index(order[i, k, r])
      var alive: bool = kept < limit && scores[i, k, p] > least_score
      for s in 0..(if alive { r } else { 0 }) {
        if keep[i, k, s] {
          let q = index(order[i, k, s])
          let height = min(box[i, p, 2], box[i, q, 2]) - max(box[i, p, 0], box[i, q, 0])
          let width = min(box[i, p, 3], box[i, q, 3]) - max(box[i, p, 1], box[i, q, 1])
          let first = (box[i, p, 2] - box[i, p, 0]) * (box[i, p, 3] - box[i, p, 1])
          let second = (box[i, q, 2] - box[i, q, 0]) * (box[i, q, 3] - box[i, q, 1])
          let overlap = exact(height * width / (first + second - height * width))
          if height > 0 && width > 0 && overlap > most_overlap { alive = false }
        }
      }
      keep[i, k, r] = alive
      kept = kept + i64(alive)
    }
  }
}
"""


@operator("NonMaxSuppression")
def non_max_suppression(n: Node) -> Value:
    g, boxes, scores = n.g, n[0], n[1]
    shapes.require_rank(scores, 3, "the scores", 3)
    shapes.require_shape(g, boxes, [scores.shape[0], scores.shape[2], 4], "the boxes")

    def corner(b: Expr, box: Expr, k: Expr) -> Expr:
        first, second = boxes[b, box, k % 2], boxes[b, box, k % 2 + 2]
        if n.attr("center_point_box"):
            return first + ir.select(k < 2, -second, second) * 0.5
        return ir.select(k < 2, ir.min(first, second), ir.max(first, second))

    order = indexing.top_positions(g, scores, scores.shape[2], 2)
    limit = n.scalar(2) or elementwise.full(g, [], 0, "i64")
    most_overlap = n.scalar(3) or elementwise.full(g, [], 0, "f32")
    least_score = n.scalar(4) or elementwise.full(g, [], dtypes.lowest("f32"), "f32")
    arguments = (g.map(boxes.shape, corner), scores, order, limit, most_overlap, least_score)
    [keep] = g.call(codegen.parse(_SUPPRESS)["suppress"], *arguments)
    chosen = true_positions(n, keep)
    batch, kind, _ = coordinates(n, chosen, scores.shape)
    return views.stack(g, [batch, kind, indexing.gather(g, views.flatten(g, order), chosen, 0)], 1)


@operator("RoiAlign")
def roi_align(n: Node) -> Value:
    g, images = n.g, n[2]
    x, rois = elementwise.widen(g, n[0]), elementwise.widen(g, n[1])
    shapes.require_rank(x, 4, "the input", 4)
    shapes.require_rank(images, 1, "batch_indices", 1)
    shapes.require_shape(g, rois, [images.shape[0], 4], "rois")
    bins, ratio = (n.attr("output_height"), n.attr("output_width")), n.attr("sampling_ratio")
    centered = (
        n.choice("coordinate_transformation_mode", "output_half_pixel", "half_pixel")
        == "half_pixel"
    )
    is_mean = n.choice("mode", "avg", "max") == "avg"

    def start(r: Expr, axis: int, corner: int = 0) -> Expr:
        return rois[r, 2 * corner + 1 - axis] * float(n.attr("spatial_scale")) - (
            0.5 if centered else 0.0
        )

    def bin_size(r: Expr, axis: int) -> Expr:
        size = start(r, axis, 1) - start(r, axis)
        return formulas.divide(
            size if centered else ir.max(size, 1), dtypes.literal(bins[axis], x.type)
        )

    def samples(r: Expr, axis: int) -> Expr:
        return dtypes.literal(ratio, x.type) if ratio > 0 else ir.max(ir.ceil(bin_size(r, axis)), 0)

    def most_samples(axis: int) -> int:
        """A fold's extent cannot be data, so the model is specialized on the next power of two."""
        if ratio > 0:
            return int(ratio)
        largest = g.map([], lambda: ir.reduce("max", images.shape, lambda r: samples(r, axis)))
        exponent = elementwise.apply(
            g, lambda s: 32 - ir.clz(ir.cast("i32", ir.max(s, 1)) - 1), largest
        )
        return 1 << int(n.context.numbers(exponent))

    extents = [most_samples(0), most_samples(1)]

    def element(r: Expr, c: Expr, *o: Expr) -> Expr:
        def term(*k: Expr) -> Expr:
            taps, in_image, in_bin = [], [], []
            for axis, extent in enumerate(x.shape[2:]):
                step, size = ir.cast(x.type, k[axis]), ir.cast(x.type, shapes.as_expr(extent))
                within = ir.cast(x.type, o[axis]) + (step + 0.5) / samples(r, axis)
                place = start(r, axis) + within * bin_size(r, axis)
                taps.append(sampling.linear_taps(ir.max(ir.min(place, size - 1), 0)))
                in_image.append((place >= -1) & (place <= size))
                in_bin.append(step < samples(r, axis))
            plane = (ir.cast("index", images[r]), c)
            terms = sampling.weighted_terms(taps, lambda at: sampling.read_or_zero(x, plane, at))
            sample = functools.reduce((lambda a, b: a + b) if is_mean else ir.max, terms)
            sample = ir.select(shapes.all_of(in_image), sample, 0)
            return ir.select(shapes.all_of(in_bin), sample, 0 if is_mean else dtypes.lowest(x.type))

        return ir.reduce("add" if is_mean else "max", extents, term)

    pooled = g.map([images.shape[0], x.shape[1], *bins], element)

    def finish(*i: Expr) -> Expr:
        count = samples(i[0], 0) * samples(i[0], 1)
        return dtypes.convert(
            n[0].type, ir.select(count > 0, pooled[i] / count if is_mean else pooled[i], 0)
        )

    return g.map(pooled.shape, finish)
