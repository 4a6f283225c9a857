"""Write a row's results into the performance page, and leave the other rows' as they are."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from benchmarks.registry import Row
from benchmarks.results import Result
from dagwire_codegen.files import write_atomically

_HEADINGS = ("Case", "dagwire", "Compared with", "dagwire is")
_MARK = "<!-- Written by `python -m benchmarks {}`. -->"
_ANY_MARK = re.compile(re.escape(_MARK).replace(r"\{\}", r"(\S+)"))


def update(page: Path, row: Row, results: Sequence[Result], order: Iterable[str]) -> None:
    """Replace the row's section. Sections follow `order`, and one that it does not name goes."""
    text = page.read_text(encoding="utf-8") if page.exists() else "# Performance\n"
    introduction, *rest = _ANY_MARK.split(text)
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    sections[row.name] = _section(row, results)
    parts = [introduction.strip()]
    parts += [
        f"{_MARK.format(name)}\n{sections[name].strip()}" for name in order if name in sections
    ]
    page.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(page, ("\n\n".join(parts) + "\n").encode())


def _section(row: Row, results: Sequence[Result]) -> str:
    lines = [result.cells() for result in results]
    width = max(map(len, lines))
    table = [_HEADINGS[:width], ["---"] * width, *((line + [""] * width)[:width] for line in lines)]
    machine = (
        f"Measured on {os.cpu_count()} cores, {platform.system()} {platform.machine()}, "
        f"with Python {platform.python_version()} and Airflow {version('apache-airflow')}."
    )
    markdown = "\n".join(f"| {' | '.join(cells)} |" for cells in table)
    return "\n\n".join([f"## {row.title} (`{row.name}`)", row.description, markdown, machine])
