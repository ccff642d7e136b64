"""Lists the Python names and the commands' options that are public, one a line.

Run it to add today's to surface.txt. A line never leaves that file.
"""

import importlib
import inspect
import re
import subprocess
from pathlib import Path

import codegen

PINNED = Path(__file__).with_name("surface.txt")
TORCH = "codegen.torch"
_MODULES = ["codegen", *(f"codegen.{each}" for each in ("graph", "ir", "onnx", "onnx.backend"))]


def _parameters(function):
    """Each one that can be given by position has its place."""
    for text, _, _ in getattr(function, "__nb_signature__", ()):
        inside = re.sub(r"\[[^()]*?\](?=[,)]| [=|])", "", text[text.index("(") : text.rindex("->")])
        words = re.findall(r"[(,] ?(\*|\w+(?=:))", inside)
        by_position = words[: words.index("*")] if "*" in words else words
        yield from (f"{place}:{name}" for place, name in enumerate(by_position))
        yield from (name for name in words[len(by_position) :] if name != "*")
    if inspect.isfunction(function):
        given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
        for place, each in enumerate(given):
            yield each.name if each.kind == each.KEYWORD_ONLY else f"{place}:{each.name}"


def _describe(name, value):
    parameters = list(_parameters(value))
    yield name
    yield from (f"{name}({each})" for each in parameters)
    if inspect.isclass(value):
        for member, inner in vars(value).items():
            if not member.startswith("_"):
                yield from _describe(f"{name}.{member}", inner)


def _options():
    def usage(*words):
        command = [Path(codegen.__file__).with_name("codegen"), *words, "--help"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    for command in re.findall(r"^  (\w+)  ", usage().partition("Subcommands:")[2], re.M):
        for option in re.findall(r"^  (-[-\w]+)", usage(command), re.M):
            yield f"codegen {command} {option}"


def current(modules=None):
    """By default all but what needs PyTorch."""
    lines = set() if modules else set(_options())
    for module in map(importlib.import_module, modules or _MODULES):
        for name in module.__all__:
            lines.update(_describe(f"{module.__name__}.{name}", getattr(module, name)))
    return lines


if __name__ == "__main__":
    lines = current() | current([TORCH]) | set(PINNED.read_text().splitlines())
    PINNED.write_text("".join(f"{line}\n" for line in sorted(lines)))
