"""Runs the manual's examples, with stand-ins for the files and the variables that they assume."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import blocks
import numpy as np
import onnx
import pytest

import codegen

COMMAND = Path(codegen.__file__).with_name("codegen")
SOFTMAX = blocks.ROOT / "examples/softmax.ir"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{COMMAND.resolve().parent}:{os.environ['PATH']}")
    for name in ("examples", "bench"):
        Path(name).symlink_to(blocks.ROOT / name)
    for name in ("softmax.ir", "k.ir"):
        shutil.copy(SOFTMAX, name)
    codegen.build(codegen.parse_file(SOFTMAX), "llvm").save("softmax.cgm")
    Path("scale.ir").write_text(blocks.programs("getting-started")[0])
    Path("tiles.txt").write_text(blocks.fenced("schedules", "")[0])
    Path("grey.ir").write_text("func f(out y: u8[1, 1]) { y[0, 0] = 128 }")
    subprocess.run([COMMAND, "run", "grey.ir", "--out", "y=in.jpg"], check=True)
    np.save("x.npy", np.ones((2, 3), np.float32))
    np.save("b.npy", np.ones(3, np.float32))
    for file, name in (("model.onnx", "image"), ("resnet18.onnx", "input")):
        graph = f"g (float[n, 3] {name}) => (float[n, 3] y) {{ y = Softmax({name}) }}"
        onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> {graph}'), file)
    return tmp_path


def each(examples_of):
    return [
        pytest.param(page, found, id=page) for page in blocks.PAGES if (found := examples_of(page))
    ]


@pytest.mark.parametrize(("page", "programs"), each(blocks.programs))
def test_programs(page, programs, host_target):
    for text in programs:
        assert codegen.check(codegen.parse(text, page), host_target)


# These need a GPU, a plug-in or a failure, and have tests of their own.
_ELSEWHERE = r"check .*--target cuda|vulkan|fuzz-failures/|histogram.ir --target opengl:stage"
_SHORTER = {
    r"--count \d+": "--count 2",
    r"--seconds \d+": "--seconds 1",
    r"^codegen conform(?!.*--filter)": "codegen conform --sample 150",
    r"--filter": "--sample 8 --filter",
    r"^codegen bench": "codegen bench --seconds 0.01",
}


def commands(page):
    text = "".join(blocks.fenced(page, "", "sh") + blocks.indented(page))
    found = re.findall(r"^(?:\$ )?(?:build/bin/)?(codegen .*)", text, re.M)
    return [line for line in found if not re.search(_ELSEWHERE, line)]


@pytest.mark.parametrize(("page", "lines"), each(commands))
def test_commands(page, lines, folder):
    for line in lines:
        for long, short in _SHORTER.items():
            line = re.sub(long, short, line)
        done = subprocess.run(line, shell=True, capture_output=True, text=True)
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize(("page", "pieces"), each(lambda page: blocks.fenced(page, "python")))
def test_python(page, pieces, folder):
    names = {"codegen": codegen, "x": np.ones((2, 3), np.float32)}
    names.update(program=codegen.parse_file(SOFTMAX), sizes={"n": 2, "c": 3})
    text = "\n".join(piece for piece in pieces if "dask." not in piece)
    text = re.sub(r"seconds=\d+", "seconds=1", text).replace('"cuda"', '"llvm"')
    if "torch." in text:
        torch = pytest.importorskip("torch")
        names.update(torch=torch, net=torch.nn.ReLU())
    exec(text, names)


_MATRIX = "int64_t rows = 2, columns = 3; float data[6] = {}, bias[3] = {};"
_BUILT = 'const auto program = ParseFile("softmax.ir");'
# What each page's C++ assumes. That of new-backend.md is quoted from examples/vulkan.
_RUN = {
    "getting-started": f"{_MATRIX} float* x = data;",
    "graph": "const Tensor weights = Tensor::Zeros(kF32, {64, 10}),"
    " batch = Tensor::Zeros(kF32, {2, 64});",
    "ops": "const Tensor x = Tensor::Zeros(kF16, {3});",
    "runtime": f"{_MATRIX} const Tensor x = Tensor::Zeros(kF32, {{2, 3}});",
}
_COMPILE_ONLY = {
    "cuda": f'{_MATRIX} CUstream_st* stream; void *x, *y; auto module = Module::Load("");',
    "opencl": f"{_BUILT} _cl_command_queue* queue; _cl_mem *input, *output;",
    "opengl": f"{_BUILT} int picture, result, height, width;"
    " static void (*(*glfwGetProcAddress)(const char*))();",
}
_HEADERS = (
    "codegen/build graph/compile ir/text ops/activation ops/conversion ops/elementwise ops/mode"
)


def test_cpp(folder):
    with_cpp = {page for page in blocks.PAGES if blocks.fenced(page, "cpp")}
    assert with_cpp == {*_RUN, *_COMPILE_ONLY, "conformance", "new-backend"}
    source = "".join(f"#include <codegen/{name}.h>\n" for name in _HEADERS.split())
    source += "".join(blocks.fenced("conformance", "cpp"))
    for page, assumed in (_RUN | _COMPILE_ONLY).items():
        for number, code in enumerate(blocks.fenced(page, "cpp")):
            name = re.sub(r"\W", "", page) + str(number)
            head = f"TEST(Manual, {name})" if page in _RUN else f"void {name}()"
            source += "".join(re.findall(r"^#include.*\n", code, re.M))
            body = re.sub(r"^#include.*\n", "", code, flags=re.M)
            source += f"{head} {{ using namespace codegen; {assumed} {{\n{body}\n}} }}\n"
    Path("manual.cc").write_text(source)
    codegen.onnx.compile("model.onnx").save("resnet.cgm")
    libraries = COMMAND.resolve().parents[1] / "lib"
    flags = ["-std=c++20", f"-I{blocks.ROOT}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
    links = ["-lcodegen_compiler", "-lcodegen_runtime", "-lgmock", "-lgtest", "-lgtest_main"]
    subprocess.run(["c++", "manual.cc", *flags, *links], check=True)
    subprocess.run(["./a.out"], check=True)
