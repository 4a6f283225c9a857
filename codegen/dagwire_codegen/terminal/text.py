"""Colours text for a terminal, and escapes what a terminal would obey in the user's text."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from typing import TextIO

import click

# Control characters (tab and newline apart), what breaks or reorders a line, and what XML bans.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str, *, one_line: bool = False) -> str:
    """Escape the characters that a terminal would obey, as in a Python string."""
    text = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)
    return text.replace("\n", "\\n").replace("\t", "\\t") if one_line else text


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """Make text printable and colour it. Print it with `echo`, which can drop the colour."""
    if not (text and (colour or bold or dim)):
        return printable(text)
    return click.style(printable(text), fg=colour, bold=bold or None, dim=dim or None)


def is_rich_terminal(stream: TextIO) -> bool:
    """Whether the stream is a terminal that can show colours and redraw a line."""
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def echo(text: str = "", *, err: bool = False) -> None:
    """Print a line. It keeps its colours only on a terminal, and without `NO_COLOR`."""
    stream = sys.stderr if err else sys.stdout
    click.echo(text, stream, color=is_rich_terminal(stream) and not os.environ.get("NO_COLOR"))


def first_of(names: Sequence[str], most: int) -> str:
    """Return "a, b and 3 more", with at most this many names."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def counted(number: int, noun: str) -> str:
    """Return "1 task" or "1,000 tasks"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
