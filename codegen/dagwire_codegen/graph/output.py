"""Draws Dags in the format that was asked for, and saves the result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from dagwire._model.plan import DagPlan
from dagwire._problems import DagError, Problem, shown_path
from dagwire_codegen.files import write_atomically
from dagwire_codegen.graph import dot, lanes, mermaid
from dagwire_codegen.graph.picture import MARK, Picture, picture_of

_DRAW: dict[str, Callable[[Sequence[Picture]], str]] = {
    "text": lanes.draw,
    "mermaid": mermaid.draw,
    "markdown": lambda pictures: f"<!-- {MARK} -->\n```mermaid\n{mermaid.draw(pictures)}\n```",
    "dot": dot.draw,
    "svg": dot.draw_svg,
}


def draw(plans: Sequence[DagPlan], form: str) -> str:
    """Return the Dags as one drawing in this format."""
    return _DRAW[form]([picture_of(plan) for plan in plans])


def save(drawing: str, path: Path) -> None:
    """Write the drawing. Raises DagError if a file is there that `dagwire graph` did not write."""
    if path.exists() and not (path.is_file() and _replaceable(path.read_bytes())):
        message = f"{shown_path(str(path))} exists, and dagwire graph did not write it"
        raise DagError([Problem(message, fix="remove it, or choose another name")])
    text = click.unstyle(drawing)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, (f"{text}\n" if MARK in text else f"{MARK}\n\n{text}\n").encode())


def _replaceable(content: bytes) -> bool:
    # Only at the top: a page that has a picture pasted into it is somebody's work.
    return not content or any(MARK.encode() in line for line in content.split(b"\n", 3)[:3])
