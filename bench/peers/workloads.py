"""The eight memory-bound workloads: their sizes, their inputs, and their meaning in PyTorch."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F

import codegen

SOURCE = Path(__file__).with_name("eight.ir")
QUANTIZE_SCALE = 40.0


@dataclasses.dataclass(frozen=True)
class Workload:
    name: str
    # On a GPU. A CPU gets a quarter of `n`.
    sizes: dict[str, int]
    in_torch: Callable[..., torch.Tensor]

    def sizes_on(self, device: str) -> dict[str, int]:
        return {**self.sizes, "n": self.sizes["n"] // (4 if device == "cpu" else 1)}

    def func(self) -> codegen.LoweredFunc:
        return codegen.parse_file(SOURCE)[self.name]

    def inputs(self, device: str) -> list[Any]:
        sizes, generator = self.sizes_on(device), torch.Generator(device).manual_seed(1)

        def make(parameter: codegen.Parameter) -> Any:
            if not parameter.is_buffer:
                return QUANTIZE_SCALE
            shape = [
                sizes[extent] if extent in sizes else int(extent) for extent in parameter.shape
            ]
            if parameter.type == "u8":
                return torch.randint(256, shape, generator=generator, device=device).byte()
            return torch.randn(shape, generator=generator, device=device)

        return [make(each) for each in self.func().parameters if each.access == "in"]


def _hardswish(x: torch.Tensor, scale: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return F.hardswish(x * scale[:, None, None] + bias[:, None, None]) + x


def _quantize(x: torch.Tensor, scale: float) -> torch.Tensor:
    return torch.clamp(torch.round(x * scale), -128, 127).to(torch.int8)


def _planes(x: torch.Tensor) -> torch.Tensor:
    return (x[..., :3].permute(0, 3, 1, 2).float() / 255).contiguous()


def _layer_norm(x: torch.Tensor, gamma: torch.Tensor, beta: torch.Tensor) -> torch.Tensor:
    return F.layer_norm(x, x.shape[-1:], gamma, beta)


EIGHT = [
    Workload("hardswish", {"n": 32, "c": 64, "h": 128, "w": 128}, _hardswish),
    Workload("gelu_backward", {"n": 1 << 26}, lambda x, dy: torch.ops.aten.gelu_backward(dy, x)),
    Workload("quantize", {"n": 1 << 26}, _quantize),
    Workload("rgba_to_planes", {"n": 16, "h": 1080, "w": 1920}, _planes),
    Workload("softmax", {"n": 16384, "c": 4096}, lambda x: torch.softmax(x, 1)),
    Workload("layer_norm", {"n": 16384, "c": 4096}, _layer_norm),
    Workload("transpose", {"n": 8192, "c": 8192}, lambda x: x.t().contiguous()),
    Workload("sum", {"n": 1 << 26}, lambda x: x.sum()),
]
