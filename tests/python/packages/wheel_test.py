"""The package as pip builds it from a repository, and as a user of its wheel meets it."""

import itertools
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

pytestmark = pytest.mark.full

ROOT = Path(__file__).parents[3]
_CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, env=_CLEAN, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Holds the wheel that was built from the sdist. It borrows the other packages from here."""
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    run(sys.executable, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "--no-deps", *folder.glob("*.whl"))
    [packages] = folder.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "venv"


def test_it_needs_only_the_systems_basic_libraries(environment):
    [package] = environment.glob("lib/*/site-packages/codegen")
    listing = run("ldd", package / "codegen", *package.glob("*.so*"))
    needed = {line.split()[0].split(".")[0] for line in listing.splitlines() if "=>" in line}
    ours = {"libcodegen_compiler", "libcodegen_runtime"}
    assert needed - ours <= {"libc", "libm", "libgcc_s", "libstdc++", "libz", "libzstd"}
    assert str(ROOT) not in listing


def test_it_brings_the_command(environment, examples):
    command = [environment / "bin/codegen", "check", examples / "softmax.ir", "--target", "llvm"]
    assert " ok " in run(*command, cwd=environment)


_USES = {
    "codegen": """
text = "func f(x: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = x[i] + 1 } }"
assert codegen.__file__.startswith(sys.prefix)
for target in ("llvm", "opencl", "opengl"):
    assert codegen.build(codegen.parse(text), target)["f"](ones).numpy().sum() == 6
""",
    "numba": "assert numba.njit(lambda x: x.sum())(ones) == 3",
    "torch": "assert torch.compile(lambda x: x * 2, backend='codegen')(torch.ones(3)).sum() == 6",
    "onnxruntime": """
import onnx.parser
text = '<ir_version: 8, opset_import: ["": 13]> g (float[3] x) => (float[3] y) { y = Neg(x) }'
session = onnxruntime.InferenceSession(onnx.parser.parse_model(text).SerializeToString())
assert session.run(None, {"x": ones})[0].sum() == -3
""",
}


@pytest.mark.parametrize("order", list(itertools.permutations(_USES)), ids="-".join)
def test_it_shares_a_process(environment, order):
    start = f"import sys, {', '.join(order)}, numpy; ones = numpy.ones(3, numpy.float32)"
    script = "\n".join([start, *(_USES[name] for name in order)])
    run(environment / "bin/python", "-c", script, cwd=environment)
