"""What exceeds a limit is refused quickly, and within little memory."""

import resource
import subprocess
import sys

import pytest

_PROGRAM = """
import sys, codegen
try:
    module = codegen.build(codegen.parse_file(sys.argv[1]), "c")
    print(module["f"](**eval(sys.argv[2])).numpy().sum())
except codegen.Error as error:
    print(error)
"""


def outcome(tmp_path, text, arguments="{}"):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    (tmp_path / "f.ir").write_text(text)
    command = [sys.executable, "-c", _PROGRAM, tmp_path / "f.ir", arguments]
    environment = {"OPENBLAS_NUM_THREADS": "1", "CODEGEN_THREADS": "1", "CODEGEN_CACHE": "off"}
    done = subprocess.run(
        ["env", *(f"{name}={value}" for name, value in environment.items()), *command],
        preexec_fn=cap,
        capture_output=True,
        text=True,
        check=True,
    )
    return done.stdout


def returning(value):
    return f"func f(out y: i32[]) {{ y[] = {value} }}"


def doubling_helpers(count):
    helpers = (f"def h{i + 1}(x: i32) -> i32 {{ h{i}(h{i}(x)) }}" for i in range(count))
    return "\n".join(["def h0(x: i32) -> i32 { x + 1 }", *helpers, returning(f"h{count}(0)")])


_TOO_MUCH = {
    "source": (lambda: "#" * (17 << 20), "limit of 16777216 bytes"),
    "parentheses": (lambda: returning("(" * 10**6 + "1" + ")" * 10**6), "deep"),
    "chain": (lambda: returning("y[]" + " + y[]" * 10**6), "deep"),
    "nesting": (lambda: "func f() {" + "if true {" * 10**5 + "}" * (10**5 + 1), "deep"),
    "inlined nodes": (lambda: doubling_helpers(60), "limit"),
    "rank": (lambda: f"func f(x: i32[{', '.join('1' * 17)}]) {{}}", "16"),
}


@pytest.mark.parametrize("name", _TOO_MUCH)
def test_text_beyond_a_limit(tmp_path, name):
    text, cause = _TOO_MUCH[name]
    assert cause in outcome(tmp_path, text())


@pytest.mark.parametrize(("n", "cause"), [(1 << 18, "cannot allocate"), (1 << 31, "too large")])
def test_a_tensor_that_cannot_be_had(tmp_path, n, cause):
    text = "func f(n: index, out y: i32[n, n]) { parallel i in 0..n, j in 0..n { y[i, j] = 1 } }"
    assert cause in outcome(tmp_path, text, repr({"n": n}))


def test_a_loop_too_long_to_unroll_stays_a_loop(tmp_path):
    text = """func f(out y: i32[1000, 1000, 10]) {
      for i in 0..1000 unrolled, j in 0..1000 unrolled, k in 0..10 unrolled { y[i, j, k] = 1 }
    }"""
    assert outcome(tmp_path, text) == "10000000\n"
