"""Finds the place in the user's Python where a piece of a template is written."""

from __future__ import annotations

import ast
import linecache
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from dagwire._sites import CallSite, Site, Span, source_line


def place_of_text(calls: Sequence[Site], field: str, text: str, word: str, line: int) -> Site:
    """Return where `word` is written, which is on that line of `text`.

    `calls` are the user's lines that made the operator, innermost first. The text may be written in
    one of them, or in a constant elsewhere in their files. Failing that, the argument is the place.
    """
    spans = [call.locate() for call in calls]
    candidates = [
        (not _is_inside(node, path, spans), -len(value), path, node.lineno, node.col_offset, node)
        for path in dict.fromkeys(span.path for span in spans)
        for node, value in _literals("".join(linecache.getlines(path)))
        if word in value and value in text
        if _is_inside(node, path, spans) or value == text or value.strip() != word
    ]
    for *_, path, _, _, node in sorted(candidates, key=lambda each: each[:5]):
        expected = node.lineno + line - 1
        places = list(_occurrences(path, node, word))
        if places:
            return min(places, key=lambda place: abs(place.line - expected))
    return argument_place(calls[0], field)


def argument_place(call: Site, field: str) -> Site:
    """Return the place of a keyword argument, or of the whole call if it has no such keyword."""
    return call.argument(field) if isinstance(call, CallSite) else call


def place_in_line(path: str, number: int, word: str, start: int = 0) -> Span | None:
    """Return the place of a whole word in one line of a file, from the index `start` on."""
    before, after = (r"(?<!\w)" * word[:1].isalnum(), r"(?!\w)" * word[-1:].isalnum())
    found = re.compile(before + re.escape(word) + after).search(source_line(path, number), start)
    return Span(path, number, found.start() + 1, number, found.end() + 1) if found else None


def _occurrences(path: str, node: ast.Constant, word: str) -> Iterator[Span]:
    for number in range(node.lineno, (node.end_lineno or node.lineno) + 1):
        before = source_line(path, number).encode()[: node.col_offset * (number == node.lineno)]
        if place := place_in_line(path, number, word, len(before.decode(errors="ignore"))):
            yield place


def _is_inside(node: ast.Constant, path: str, spans: Sequence[Span]) -> bool:
    return any(s.path == path and s.line <= node.lineno <= (s.end_line or s.line) for s in spans)


@lru_cache(maxsize=16)
def _literals(source: str) -> list[tuple[ast.Constant, str]]:
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):  # It has changed since it was imported, or is an archive.
        return []
    return [(n, n.value) for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
