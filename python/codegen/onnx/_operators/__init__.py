"""The operators of the default domain, a family to a module."""

from codegen.onnx._node import OPERATORS
from codegen.onnx._operators import (  # noqa: F401
    control,
    creation,
    detection,
    elementwise,
    indexing,
    layers,
    quantization,
    recurrent,
    reductions,
    sampling,
    signal,
    views,
    windows,
)

# These are replaced by the function that the standard defines them with.
EXPANDED = frozenset(
    [
        "AffineGrid",
        "Attention",
        "BlackmanWindow",
        "CausalConvWithState",
        "CenterCropPad",
        "DynamicQuantizeLinear",
        "GeGLU",
        "GroupedMatMul",
        "HammingWindow",
        "HannWindow",
        "LinearAttention",
        "LogCumSumExp",
        "MeanVarianceNormalization",
        "NegativeLogLikelihoodLoss",
        "Pack",
        "RotaryEmbedding",
        "SoftmaxCrossEntropyLoss",
        "SwiGLU",
        "Unpack",
    ]
)

__all__ = ["EXPANDED", "OPERATORS"]
