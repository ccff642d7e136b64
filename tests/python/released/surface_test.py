"""What is public stays so, and nothing becomes public by accident."""

import pytest
import surface


@pytest.mark.parametrize("is_torch", [False, pytest.param(True, marks=pytest.mark.full)])
def test_the_surface_is_the_pinned_one(is_torch):
    lines = surface.PINNED.read_text().splitlines()
    pinned = {line for line in lines if line.startswith(surface.TORCH) == is_torch}
    current = surface.current([surface.TORCH] if is_torch else None)
    assert pinned - current == set(), "released programs may use these"
    assert current - pinned == set(), "to keep these for ever, run surface.py"
