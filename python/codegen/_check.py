"""Compares compiled code with the reference interpreter."""

from collections.abc import Mapping, Sequence

from codegen import _core
from codegen._core import CheckReport, LoweredFunc, Program
from codegen._errors import Error, MismatchError


def _targets_with_devices() -> list[str]:
    def has_device(backend: str) -> bool:
        try:
            return bool(_core.device_names(backend))
        except Error:
            return False

    return [name for name in _core.backends() if name != "interp" and has_device(name)]


def _size_names(func: LoweredFunc, *, only_indices: bool) -> set[str]:
    scalars = [p for p in func.parameters if not p.is_buffer]
    return {*func.symbols, *(p.name for p in scalars if p.type == "index" or not only_indices)}


def check(
    program: Program | LoweredFunc,
    target: str | Sequence[str] | None = None,
    *,
    sizes: Mapping[str, int] | None = None,
    arguments: Mapping[str, object] | None = None,
    schedules: Mapping[str, str] | None = None,
    seed: int = 1,
) -> dict[tuple[str, str], CheckReport]:
    """Runs each function on each target, and compares the results with the interpreter's.

    The default is every backend that has a device. Inputs are generated from `seed`, at `sizes`
    or at small ones, unless `arguments` gives them by name. With `sizes`, the variant for them is
    checked as well as the general code.

    Gives the reports by function and target. Raises MismatchError if any of them fails.
    """
    if isinstance(program, LoweredFunc):
        program = Program([program])
    if target is None:
        target = _targets_with_devices()
    targets = [target] if isinstance(target, str) else list(target)
    if not targets:
        raise Error("there is no target to check")

    sizes = dict(sizes or {})
    known = {name for f in program.functions for name in _size_names(f, only_indices=False)}
    if unknown := sorted(sizes.keys() - known):
        raise Error(f"no function has a symbol or a scalar named {unknown[0]!r}")
    indices = {name for f in program.functions for name in _size_names(f, only_indices=True)}
    likely = {name: size for name, size in sizes.items() if name in indices}
    builds = [(each, variant) for each in targets for variant in ([{}, likely] if likely else [{}])]
    modules = [_core.build(program, each, sizes=v, schedules=schedules) for each, v in builds]

    given = None if arguments is None else dict(arguments)
    reports = {}
    failures = []
    for func in program.functions:
        results = _core.check_modules(func, modules, sizes, seed, given)
        for (each, variant), report in zip(builds, results, strict=True):
            reports[func.name, each] = report
            if not report.passed:
                where = f"{each}, in the variant for {variant}" if variant else each
                failures.append(f"{func.name} on {where}: {report}")
    if failures:
        raise MismatchError("\n".join(failures))
    return reports
