"""One entry of a diff, and how a list of them is printed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from dagwire_codegen.terminal import counted, paint, printable


class Change(NamedTuple):
    """One difference. `dag` is None for a file that could not be compared."""

    dag: str | None
    task: str | None
    change: str
    """One line of Markdown, in which all of the user's text is inside code spans."""
    breaking: bool = False


def code(text: object) -> str:
    """Return a Markdown code span on one line, which nothing in `text` can end."""
    shown = printable(str(text), one_line=True) or " "
    fence = "`" * (max(map(len, re.findall("`+", shown)), default=0) + 1)
    return f"{fence} {shown} {fence}" if "`" in shown else f"{fence}{shown}{fence}"


def report_lines(changes: list[Change], compared: int, *, as_markdown: bool) -> Iterator[str]:
    """Yield the report: a list for each Dag, and then a summary."""
    for dag, own in groupby(changes, lambda change: change.dag):
        if as_markdown:
            yield from (f"### {code(dag) if dag else 'Not compared'}", "")
        else:
            yield paint(printable(dag or "Not compared", one_line=True), bold=True)
        for change in own:
            label = "**Breaking:** " if as_markdown else paint("breaking: ", "red", bold=True)
            subject = f"task {code(change.task)}: " if change.task else ""
            bullet = "- " if as_markdown else "  "
            yield f"{bullet}{label * change.breaking}{subject}{change.change}"
        yield ""
    breaking = sum(change.breaking for change in changes)
    found = f"{counted(len(changes), 'change')}, {breaking or 'none'} breaking"
    yield f"{counted(compared, 'Dag')} compared: {found if changes else 'no changes'}."
