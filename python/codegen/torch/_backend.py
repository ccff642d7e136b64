"""Takes graphs from TorchDynamo, through AOTAutograd."""

import functools
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._functorch.partitioners import min_cut_rematerialization_partition

import codegen
from codegen.torch import _decompose, _tensors
from codegen.torch._assemble import compile_module
from codegen.torch._report import Report

_log = logging.getLogger("codegen.torch")


def _choose_target(device: torch.device, wanted: str | None) -> str:
    if device.type != "cuda":
        return wanted or ("llvm" if "llvm" in codegen.backends() else "c")
    if wanted and wanted.partition(":")[0] != "cuda":
        raise codegen.Error(f"CUDA tensors need the target cuda, not {wanted}")
    return wanted or f"cuda:device={device.index}"


class Backend:
    """A backend for `torch.compile`, with a report of its own.

    `target` is by default the CPU for CPU tensors and CUDA for CUDA tensors. With `strict`, an
    operator that would stay in PyTorch is an error. The `options` of `torch.compile` override both.
    """

    __name__ = "codegen"

    def __init__(self, target: str | None = None, *, strict: bool = False) -> None:
        self._options = {"target": target, "strict": strict}
        self.report = Report()

    def __call__(
        self,
        module: torch.fx.GraphModule,
        example_inputs: Sequence[object],
        *,
        options: Mapping[str, Any] | None = None,
        mode: str | None = None,
    ) -> Any:
        if mode is not None:
            raise codegen.Error(f"this backend has no modes, so none is {mode!r}")
        chosen = {**self._options, **(options or {})}
        if unknown := sorted(chosen.keys() - self._options.keys()):
            raise codegen.Error(
                f"there is no option {unknown[0]!r}; the options are target, strict"
            )
        if chosen["target"] is not None:
            codegen.device(str(chosen["target"]))

        def compiler(kind: str) -> Callable[..., object]:
            return functools.partial(self._compile, kind=kind, **chosen)

        trace = aot_autograd(
            fw_compiler=compiler("forward"),
            bw_compiler=compiler("backward"),
            inference_compiler=compiler("inference"),
            decompositions=_decompose.decompositions(),
            partition_fn=min_cut_rematerialization_partition,
        )
        with _decompose.plain_attention(module):
            return trace(module, example_inputs)

    def _compile(
        self,
        module: torch.fx.GraphModule,
        _example_inputs: Sequence[object],
        *,
        kind: str,
        target: str | None,
        strict: bool,
    ) -> Any:
        device = _tensors.main_device(module.graph)
        compiled, report = compile_module(module, kind, device, _choose_target(device, target))
        self.report.graphs.append(report)
        _log.info("%s", report)
        if strict and report.leftovers:
            raise codegen.Error(str(report))
        return make_boxed_func(compiled.forward)
