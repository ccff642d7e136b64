"""Building, calling, saving and checking functions."""

import ast
import os
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import codegen

TEXT = """
func softmax(x: f32[n, c], out y: f32[n, c]) {
  parallel i in 0..n {
    let m = reduce max(j in 0..c) { x[i, j] }
    let s = reduce add(j in 0..c) { exp(x[i, j] - m) }
    parallel j in 0..c { y[i, j] = exp(x[i, j] - m) / s }
  }
}
func axpy(alpha: i32, x: i32[n], inout y: i32[n], out old: i32[n]) {
  parallel i in 0..n {
    old[i] = y[i]
    y[i] = y[i] + alpha * x[i]
  }
}
func pick(x: i32[n], at: i32[], out y: i32[]) { y = x[index(at)] }
"""
X = np.random.default_rng(0).normal(size=(5, 7)).astype(np.float32)
INTS = np.arange(4, dtype=np.int32)


def softmax(x):
    terms = np.exp(x.astype(np.float64))
    return terms / terms.sum(axis=1, keepdims=True)


@pytest.fixture(scope="module")
def module(target):
    return codegen.build(codegen.parse(TEXT), target=target)


@pytest.fixture(scope="module")
def host_module(host_target):
    return codegen.build(codegen.parse(TEXT), target=host_target)


def test_outputs_are_allocated(module):
    y = module["softmax"](X)
    assert (y.type, y.shape) == ("f32", (5, 7))
    assert y.device is module.device
    np.testing.assert_allclose(y.numpy(), softmax(X), rtol=1e-5)
    np.testing.assert_allclose(module["softmax"](y).numpy(), softmax(softmax(X)), rtol=1e-5)
    assert module["softmax"](X[:0]).numpy().shape == (0, 7)


def test_outputs_are_written_into_the_callers(module):
    out = np.zeros((5, 14), np.float32)
    module["softmax"](X, y=out[:, ::2])
    np.testing.assert_allclose(out[:, ::2], softmax(X), rtol=1e-5)
    assert not out[:, 1::2].any()


def test_several_outputs_are_a_tuple(module):
    y = np.ones(4, np.int32)
    new, old = module["axpy"](np.int64(3), INTS, y=y)
    assert y.tolist() == new.numpy().tolist() == [1, 4, 7, 10]
    assert old.numpy().tolist() == [1, 1, 1, 1]


def test_a_fault_is_an_error_and_the_next_call_works(module):
    with pytest.raises(codegen.Error, match="range"):
        module["pick"](INTS, np.int32(4)).numpy()
    assert module["pick"](INTS, np.int32(2)).numpy() == 2


def test_save_and_load(module, tmp_path):
    module.save(tmp_path / "m.cgm")
    loaded = codegen.load(str(tmp_path / "m.cgm"))
    assert list(loaded) == ["softmax", "axpy", "pick"]
    assert loaded.source() == module.source()
    np.testing.assert_allclose(loaded["softmax"](X).numpy(), softmax(X), rtol=1e-5)


def test_threads_share_a_function(module):
    function = module["softmax"]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda k: function(X * k).numpy(), range(16)))
    for k, y in enumerate(results):
        np.testing.assert_allclose(y, softmax(X * k), rtol=1e-4, atol=1e-30)


def test_profile_and_parameters(host_module):
    [time] = host_module["softmax"].profile(X)
    assert "softmax" in time.kernel
    assert [repr(p) for p in host_module["axpy"].parameters] == [
        "alpha: i32",
        "x: i32[n]",
        "inout y: i32[n]",
        "out old: i32[n]",
    ]


@pytest.mark.parametrize("action", ["build", "launch"])
def test_other_threads_run_meanwhile(host_module, host_target, action):
    func = codegen.parse(TEXT)["pick"]
    function, x = host_module["softmax"], np.ones((512, 512), np.float32)
    work = {"build": lambda: codegen.build(func, host_target), "launch": lambda: function(x)}
    has_run, start = threading.Event(), threading.Lock()
    start.acquire()
    other = threading.Thread(target=lambda: start.acquire() and has_run.set())
    other.start()
    # With so long an interval, the other thread runs only if the GIL is given up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        start.release()
        assert any(work[action]() and has_run.is_set() for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((), {}, "axpy: argument 'alpha' is missing"),
        ((1, INTS, INTS.copy(), None, 5), {}, "at most 4 arguments, but got 5"),
        ((1, INTS), {"x": INTS}, "'x' is given twice"),
        ((1, INTS), {"z": INTS}, "no parameter 'z'; the parameters are: alpha, x, y, old"),
        (("1", INTS), {}, "'alpha' must be a number, but is a value of type str"),
        ((1.5, INTS, INTS.copy()), {}, "'alpha' must be a scalar i32"),
        ((2**31, INTS, INTS.copy()), {}, "'alpha' must be a scalar i32"),
        ((10**400, INTS, INTS.copy()), {}, "'alpha' must be a number"),
        ((1, [1, 2], INTS.copy()), {}, "'x' must be an array, but is a value of type list"),
        ((1, INTS.astype(np.int64), INTS.copy()), {}, r"'x' must be i32\[n\], but is i64\[4\]"),
        ((1, INTS, INTS[:3].copy()), {}, r"'y' must be i32\[n\], here i32\[4\]"),
        ((1, INTS, INTS), {}, "overlaps"),
        ((1, INTS, np.broadcast_to(INTS.copy(), 4)), {}, "'y' is written, but is read-only"),
        ((1, INTS, INTS.astype(">i4")), {}, "'y' is written, but is read-only"),
        ((1, INTS.astype(object)), {}, "'x' has the type object"),
        ((1, INTS.astype(np.complex64)), {}, "'x' has a type that no tensor holds"),
        ((1, np.zeros((1,) * 17, np.int32)), {}, "rank is at most 16"),
    ],
)
def test_wrong_arguments_are_named(host_module, args, kwargs, message):
    with pytest.raises(codegen.Error, match=message):
        host_module["axpy"](*args, **kwargs)


def test_errors_carry_their_details(host_module, tmp_path):
    with pytest.raises(codegen.SourceError, match=r"mine\.ir:2:7") as raised:
        codegen.parse("func f(out y: f32[]) {\n  y = z\n}", "mine.ir")
    assert (raised.value.line, raised.value.column) == (2, 7)
    with pytest.raises(codegen.UnsupportedError) as refused:
        codegen.emit(codegen.parse("func f(x: f64[], out y: f64[]) { y = x * x }"), "opengl")
    assert refused.value.capability == "f64"
    with pytest.raises(codegen.Error, match="softmax, axpy, pick"):
        host_module["nothing"]
    with pytest.raises(codegen.Error, match="nowhere"):
        codegen.build(codegen.parse(TEXT), "nowhere")
    (tmp_path / "junk").write_bytes(b"func \xff\xfe(")
    for read in (codegen.parse_file, codegen.load, codegen.load_plugin):
        with pytest.raises(codegen.Error, match="junk"):
            read(tmp_path / "junk")


def test_check_passes_a_right_function(target):
    reports = codegen.check(codegen.parse(TEXT)["softmax"], target, sizes={"n": 3, "c": 9})
    report = reports["softmax", target]
    assert report.passed
    assert report.compared >= 27
    assert report.error <= report.bound


def test_check_takes_arguments_and_refuses_nonsense(host_target):
    program = codegen.parse(TEXT)
    [report] = codegen.check(program["softmax"], host_target, arguments={"x": X}).values()
    assert report.compared == X.size
    with pytest.raises(codegen.Error, match="'q'"):
        codegen.check(program, host_target, sizes={"q": 1})
    race = "func f(x: i32[n], out y: i32[]) { parallel i in 0..n { y = x[i] } }"
    with pytest.raises(codegen.InterpretError, match="race"):
        codegen.check(codegen.parse(race), host_target, sizes={"n": 4})


@pytest.mark.skipif("CODEGEN_TOY_PLUGIN" not in os.environ, reason="ctest names the plug-in")
def test_a_plugin_adds_a_backend_that_check_can_catch():
    codegen.load_plugin(os.environ["CODEGEN_TOY_PLUGIN"])
    assert "toy" in codegen.backends()
    # The toy spells this intrinsic as a byte swap, whatever its body says.
    program = codegen.parse("""
        intrinsic swap_bytes(v: u32) -> u32 { v }
        func f(x: u32[n], out y: u32[n]) { parallel i in 0..n { y[i] = swap_bytes(x[i]) } }""")
    assert codegen.build(program, "toy")["f"](np.uint32([1])).numpy() == [1 << 24]
    with pytest.raises(codegen.MismatchError, match="f on toy"):
        codegen.check(program, "toy")


def test_the_stub_declares_everything():
    """If this fails, build the CMake target codegen_python_stub."""

    def declared(body):
        return {getattr(node, "name", None): node for node in body}

    def public(owner):
        return {name for name in vars(owner) if not name.startswith("_")}

    core = codegen._core
    stub = declared(ast.parse((Path(codegen.__file__).parent / "_core.pyi").read_text()).body)
    assert public(core) == stub.keys() - {None}
    for name in public(core):
        if isinstance(owner := getattr(core, name), type):
            assert public(owner) <= declared(stub[name].body).keys()


def test_the_manuals_examples_run(monkeypatch, examples):
    if not {"llvm", "opencl"} <= set(codegen.backends()):
        pytest.skip("they use llvm and opencl")
    monkeypatch.chdir(examples.parent)
    blocks = re.findall("```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)
    names = {}
    exec("".join(blocks), names)
    assert names["y"].numpy().tolist() == [[64] * 10] * 3
