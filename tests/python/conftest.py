"""What all the Python tests share."""

import os
from pathlib import Path

import pytest

# The user's own cache and records must neither change a result nor be changed.
os.environ.update(CODEGEN_CACHE="off", CODEGEN_RECORDS="off")

_TARGETS = os.environ.get("CODEGEN_TEST_TARGETS", "llvm opencl opengl").split()


def pytest_collection_modifyitems(items):
    if "CODEGEN_TEST_FULL" in os.environ:
        return
    for item in items:
        if item.get_closest_marker("full"):
            item.add_marker(pytest.mark.skip(reason="runs with ./dev test --full"))


@pytest.fixture(params=_TARGETS, scope="session")
def target(request):
    """Each target in turn."""
    return request.param


@pytest.fixture(scope="session")
def host_target():
    """One target that runs on the host, for what does not depend on the target."""
    import codegen

    return "llvm" if "llvm" in codegen.backends() else "c"


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"
