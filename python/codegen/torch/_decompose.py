"""Brings a graph down to the operators that have rules."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, get_decompositions
from torch.nn.attention import SDPBackend, sdpa_kernel

from codegen.torch import _rules, _tensors

_ALSO_DECOMPOSED = """
    _batch_norm_no_update _batch_norm_with_update _batch_norm_with_update_functional
    _native_batch_norm_legit _native_batch_norm_legit_functional
    _native_batch_norm_legit_no_training batch_norm_backward grid_sampler_2d native_batch_norm
    upsample_bicubic2d upsample_bilinear2d upsample_linear1d upsample_nearest1d upsample_nearest2d
    upsample_nearest3d upsample_trilinear3d
"""


def decompositions() -> dict[Any, Any]:
    """Core ATen's and some more. Random operators stay whole, to draw what eager mode draws."""
    more = [getattr(torch.ops.aten, name) for name in _ALSO_DECOMPOSED.split()]
    table = {**core_aten_decompositions(), **get_decompositions(more)}
    return {
        operator: decomposition
        for operator, decomposition in table.items()
        if str(operator) not in _rules.RULES
        and torch.Tag.nondeterministic_seeded not in operator.tags
    }


def _attention_in_order(order: Sequence[int], *args: Any, **kwargs: Any) -> torch.Tensor:
    with sdpa_kernel(SDPBackend.MATH):
        result = torch.nn.functional.scaled_dot_product_attention(*args, **kwargs)
    # The model may take views that only the fused operator's layout allows.
    return result.permute(order).contiguous().permute(_tensors.inverse(order))


@contextlib.contextmanager
def plain_attention(module: torch.fx.GraphModule) -> Iterator[None]:
    """Has attention traced as its formula. The fused operators have no decompositions."""
    for node in module.graph.nodes:
        if node.target is torch.nn.functional.scaled_dot_product_attention:
            node.target = _attention_in_order
            node.args = (_tensors.memory_order(node.meta["example_value"]), *node.args)
    module.recompile()
    # This reaches the calls inside other functions, such as multi_head_attention_forward.
    with sdpa_kernel(SDPBackend.MATH):
        yield
