"""Ctrl-C, exit, locales and paths, each in a process of its own."""

import os
import signal
import subprocess
import sys
import time

import pytest

# Left alone, each of these takes minutes or for ever.
_LONG_WORK = {
    "build": """
stage = "func f{0}(x: f32[n, c], out y: f32[n]) {{ parallel i in 0..n {{ y[i] = {1} }} }}"
row = "reduce add(j in 0..c) { tanh(x[i, j]) }"
program = codegen.parse("\\n".join(stage.format(i, row) for i in range(20000)))
work = lambda: codegen.build(program, target)
""",
    "check": """
program = codegen.parse("func f(inout y: i32[]) { while true { y[] = y[] + 1 } }")
work = lambda: codegen.check(program, target)
""",
    "tune": """
program = codegen.parse("func f(inout y: i32[n]) { while true { y[0] = y[0] + 1 } }")
work = lambda: codegen.tune(program, target, sizes={"n": 1}, timeout=3600)
""",
}


@pytest.mark.parametrize("name", _LONG_WORK)
def test_ctrl_c_stops_long_work(name, host_target):
    script = f"""
import signal, codegen
signal.signal(signal.SIGINT, signal.default_int_handler)
target = {host_target!r}
{_LONG_WORK[name]}
try:
    print("started", flush=True)
    work()
except KeyboardInterrupt:
    program = codegen.parse("func f(out y: i32[]) {{ y[] = 7 }}")
    print(codegen.build(program, target)["f"]().numpy())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline() == b"started\n"
            time.sleep(1)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=30)[0] == b"7\n"
        finally:
            child.kill()
    assert child.returncode == 0


def test_a_process_may_end_with_work_under_way(target):
    script = f"""
import codegen
text = "func f(n: index, out y: f32[n]) {{ parallel i in 0..n {{ y[i] = tanh(f32(i)) }} }}"
y = codegen.build(codegen.parse(text), {target!r})["f"](9)
"""
    environment = os.environ | {"POCL_KERNEL_CACHE": "0"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


_IN_GERMAN = """
import locale, pathlib, sys, numpy, codegen
locale.setlocale(locale.LC_ALL, "")
assert locale.str(0.5) == "0,5"
folder, target = pathlib.Path(sys.argv[1]), sys.argv[2]
source = folder / "f.ir"
source.write_text("func f(x: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = x[i] * 2.5 } }")
codegen.tune(codegen.parse_file(source), target, sizes={"n": 10000}, seconds=0.5)
for _ in ("cold", "warm"):
    codegen.build(codegen.parse_file(source), target).save(folder / "f.cgm")
    y = codegen.load(folder / "f.cgm")["f"](numpy.ones(10000, numpy.float32)).numpy()
    assert (y == 2.5).all()
"""


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"], check=True)
    return folder


def run_in_german(tmp_path, locales, target):
    folder = tmp_path / 'Größe\'s "mit" $Platz'
    folder.mkdir()
    environment = os.environ | {
        "LOCPATH": str(locales),
        "LC_ALL": "de_DE.UTF-8",
        "TMPDIR": str(folder),
        "CODEGEN_CACHE": str(folder / "cache"),
        "CODEGEN_RECORDS": str(folder / "records.jsonl"),
    }
    command = [sys.executable, "-c", _IN_GERMAN, folder, target]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert list((folder / "cache").glob("*.cgc"))


def test_a_decimal_comma_and_odd_paths_change_nothing(tmp_path, locales, target):
    run_in_german(tmp_path, locales, target)


def test_they_do_not_upset_the_c_compiler(tmp_path, locales):
    run_in_german(tmp_path, locales, "c")


def test_llvm_may_load_after_the_drivers_own(target, host_target):
    script = f"""
import numpy, codegen
text = "func f(x: f32[n], out y: f32[n]) {{ parallel i in 0..n {{ y[i] = exp(x[i]) }} }}"
for target in ({target!r}, {host_target!r}):
    y = codegen.build(codegen.parse(text), target)["f"](numpy.ones(40, "f")).numpy()
    numpy.testing.assert_allclose(y, numpy.e, rtol=1e-6)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
