"""What is public stays so, and nothing becomes public by accident."""

import surface


def test_the_surface_is_the_pinned_one():
    pinned, current = set(surface.PINNED.read_text().splitlines()), surface.current()
    assert pinned - current == set(), "released programs may use these"
    assert current - pinned == set(), "to keep these for ever, run surface.py"
