"""Builds a random chain of nodes, running each in onnxruntime and in onnx.reference as it goes."""

import contextlib
import dataclasses
import warnings

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from codegen.onnx._schemas import NEWEST_OPSET, OLDEST_OPSET

FLOATS = ("float32", "float32", "float32", "float64", "float16")
INTEGERS = ("int32", "int64", "uint8", "int8", "int16", "uint32", "uint64")
_TOLERANCES = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-6}


class Inapplicable(Exception):
    """A generator cannot use this tensor or this opset."""


def need(condition):
    if not condition:
        raise Inapplicable


@dataclasses.dataclass
class Tensor:
    name: str
    array: np.ndarray
    # Whether every correct implementation gives these very values.
    exact: bool = True

    @property
    def shape(self):
        return list(self.array.shape)

    @property
    def rank(self):
        return self.array.ndim

    @property
    def is_float(self):
        return self.array.dtype.kind == "f"


def matches(actual, expected, tolerance=0):
    def close(a, b):
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            return False
        if b.dtype.kind != "f":
            return np.array_equal(a, b)
        rtol = max(_TOLERANCES[b.dtype.name], tolerance)
        scale = float(np.abs(b[np.isfinite(b)]).max(initial=1))
        return np.allclose(
            a.astype(float), b.astype(float), rtol, rtol * min(scale, 30), equal_nan=True
        )

    return len(actual) == len(expected) and all(map(close, actual, expected))


def run_onnxruntime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def run_reference(model, feeds):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return [np.asarray(y) for y in ReferenceEvaluator(model).run(None, feeds)]


def declare(name, array, shape=None):
    code = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor_value_info(name, code, array.shape if shape is None else shape)


def make_model(nodes, inputs, outputs, opset, weights=()):
    outputs = [onnx.ValueInfoProto(name=name) for name in outputs]
    graph = helper.make_graph(nodes, "test", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


class Chain:
    def __init__(self, rng):
        self.rng = rng
        self.opset = self.int(OLDEST_OPSET, min(NEWEST_OPSET, onnx.defs.onnx_opset_version()))
        self.nodes, self.leaves = [], {}
        # What each oracle that could run the last node gave for it.
        self.expected = []
        self.tolerance = 0

    def int(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def ints(self, count, low, high):
        return [self.int(low, high) for _ in range(count)]

    def pick(self, *options):
        return options[self.int(0, len(options) - 1)]

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def axis(self, rank):
        need(rank > 0)
        return self.int(-rank if self.opset >= 11 else 0, rank - 1)

    def axes(self, rank, least=1):
        need(rank >= least)
        chosen = self.rng.permutation(rank)[: self.int(least, rank)].tolist()
        return [axis - rank if self.opset >= 11 and self.chance() else axis for axis in chosen]

    def given(self, values, dtype="int64"):
        tensor = Tensor(f"x{len(self.leaves)}", np.array(values, dtype))
        self.leaves[tensor.name] = tensor.array
        return tensor

    def random(self, shape, dtype, special=False):
        """Floats are multiples of 1/4, so that there are ties, and sums are exact."""
        kind = np.dtype(dtype).kind
        low, high = {"b": (0, 1), "u": (0, 9)}.get(kind, (-9, 9))
        values = np.array(self.rng.integers(low, high + 1, shape) / (4 if kind == "f" else 1))
        if special and kind == "f":
            odd = self.rng.choice([np.nan, np.inf, -np.inf, -0.0, 1e-3, 100, -100], shape)
            values = np.where(self.rng.random(shape) < 0.3, odd, values)
        return self.given(values, dtype)

    def like(self, x, shape=None):
        return self.random(x.shape if shape is None else shape, x.array.dtype)

    def first(self):
        shape = self.ints(self.pick(0, 1, 2, 2, 3, 3, 4, 4, 4, 5), 1, 6)
        if shape and self.chance(0.08):
            shape[self.int(0, len(shape) - 1)] = 0
        dtype = self.pick(*(FLOATS if self.chance(0.7) else (*INTEGERS, "bool")))
        return self.random(shape, dtype, special=self.chance(0.2))

    def add(
        self, op, *inputs, outputs=1, exact=False, oracles=(run_onnxruntime, run_reference), **attrs
    ):
        """Attributes that are None, or that the opset lacks, are left out."""
        need(onnx.defs.has(op, self.opset))
        schema = onnx.defs.get_schema(op, self.opset)
        attrs = {k: v for k, v in attrs.items() if v is not None and k in schema.attributes}
        names = [f"y{len(self.nodes)}_{k}" for k in range(outputs)]
        inputs = list(inputs)
        while inputs[-1] is None:
            inputs.pop()
        node = helper.make_node(op, [x.name if x else "" for x in inputs], names, **attrs)
        feeds = {x.name: x.array for x in inputs if x}
        model = make_model([node], [declare(*item) for item in feeds.items()], names, self.opset)
        try:
            onnx.checker.check_node(node, _context(self.opset))
            inferred = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
            raise Inapplicable from None
        expected = []
        for run in oracles:
            # Each oracle lacks some types, attributes and opsets.
            with contextlib.suppress(Exception):
                expected.append(run(model, {name: array.copy() for name, array in feeds.items()}))
        code = inferred.graph.output[0].type.tensor_type.elem_type
        expected = [
            y for y in expected if not code or y[0].dtype == helper.tensor_dtype_to_np_dtype(code)
        ]
        need(expected)
        self.nodes.append(node)
        self.expected = expected
        self.tolerance = max(
            self.tolerance, *(_TOLERANCES.get(a.dtype.name, 0) for a in feeds.values())
        )
        return Tensor(names[0], expected[0][0], exact and all(x.exact for x in inputs if x))

    @property
    def oracles_agree(self):
        return matches(self.expected[0], self.expected[-1])

    def model(self):
        """Each leaf is a weight or an input, and some extents are dynamic. Also gives the feeds."""
        used = {name for node in self.nodes for name in node.input}
        inputs, weights, feeds = [], [], {}
        for name, array in self.leaves.items():
            if name not in used:
                continue
            if self.chance(0.1 if name == "x0" else 0.6):
                weights.append(numpy_helper.from_array(array, name))
                continue
            shape = (
                [self.pick(n, n, n, f"n{n}", None) for n in array.shape] if self.chance() else None
            )
            inputs.append(declare(name, array, shape))
            feeds[name] = array
        return make_model(self.nodes, inputs, self.nodes[-1].output, self.opset, weights), feeds


def _context(opset):
    context = onnx.checker.C.CheckerContext()
    context.ir_version = 10
    context.opset_imports = {"": opset}
    return context
