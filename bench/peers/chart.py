"""Draws each ratio as a bar that starts at 1."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from peers.race import Result


def draw(results: Sequence[Result], path: Path) -> None:
    rows = list(dict.fromkeys((each.table, each.target, each.work) for each in results))
    rows.sort(key=lambda row: row[:2])
    figure = Figure((9, 1 + 0.25 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for place, builds in enumerate((("symbolic", "cold"), ("sized", "warm"), ("tuned",))):
        chosen = [each for each in results if each.build in builds]
        heights = [rows.index((x.table, x.target, x.work)) + 0.27 * (place - 1) for x in chosen]
        widths = [each.ratio - 1 for each in chosen]
        axes.barh(heights, widths, 0.25, left=1, color=f"C{place}", label=" or ".join(builds))
    axes.set_yticks(
        range(len(rows)), [f"{t}, {target}: {work}" for t, target, work in rows], size=7
    )
    axes.set_ylim(len(rows), -1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("The peer's time or memory over ours: right of 1 is better")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.legend(fontsize=7)
    figure.savefig(path)
