"""Generates the table of operators in docs/onnx.md. Run it to rewrite the table."""

import collections
import re
from pathlib import Path

import onnx

from codegen.onnx._operators import EXPANDED
from codegen.onnx._schemas import NEWEST_OPSET, OLDEST_OPSET, find
from codegen.onnx._support import why_unsupported

PAGE = Path(__file__).parents[3] / "docs" / "onnx.md"
_TABLE = re.compile(r"(?<=operator_table.py -->\n\n)(\|.*\n)+")


def table():
    names = sorted({schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain})
    by_opset, missing = collections.defaultdict(list), []
    for name in names:
        opsets = [opset for opset in range(OLDEST_OPSET, NEWEST_OPSET + 1) if find(name, opset)]
        supported = [opset for opset in opsets if not why_unsupported(name, opset)]
        if supported:
            by_opset[supported[0]].append(name + "†" * (name in EXPANDED))
        elif opsets:
            missing.append(name)
    rows = [(f"From {opset}", by_opset[opset]) for opset in sorted(by_opset)]
    rows += [("Not supported", missing)]
    lines = (f"| {label} | {', '.join(operators)} |\n" for label, operators in rows)
    return "| Opsets | Operators |\n|---|---|\n" + "".join(lines)


def updated_page():
    page, count = _TABLE.subn(table(), PAGE.read_text(encoding="utf-8"))
    assert count == 1
    return page


if __name__ == "__main__":
    PAGE.write_text(updated_page(), encoding="utf-8")
