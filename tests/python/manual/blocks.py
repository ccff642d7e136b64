"""The blocks of code in the README and the manual."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[3]
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}

_FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def fenced(page, *languages):
    text = PAGES[page].read_text(encoding="utf-8")
    return [code for language, code in _FENCED.findall(text) if language in languages]


def indented(page):
    prose = _FENCED.sub("", PAGES[page].read_text(encoding="utf-8"))
    return [textwrap.dedent(code) for code in re.findall(r"\n\n((?:    .*\n)+)", prose)]


def programs(page):
    return [code for code in fenced(page, "") if re.match(r"(func|def) ", code)]
