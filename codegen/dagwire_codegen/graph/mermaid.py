"""Mermaid flowcharts, which GitHub and GitLab show inside Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from dagwire_codegen.graph.picture import COLOURS, MARK, Node, Picture, group_title

_SHAPES = {"mapped": "[[%s]]", "branch": "{{%s}}", "operator": "[%s]", "lifecycle": "([%s])"}
_ARROWS = {"data": "-->", "branch": "==>", "order": "-.->"}


def draw(pictures: Sequence[Picture]) -> str:
    """Return the pictures as a Mermaid flowchart."""
    lines = [f"%% {MARK}"]
    for number, picture in enumerate(pictures):
        body = list(_lines(picture, f"d{number}"))
        if len(pictures) > 1:
            heading = f'subgraph d{number}["{_escaped(picture.title)}"]'
            body = [heading, *(f"  {line}" for line in body), "end"]
        lines += body
    kinds = {node.kind for picture in pictures for node in picture.nodes}
    lines += [
        f"classDef {kind} fill:{fill},stroke:{outline},color:#0f172a"
        for kind, (fill, outline) in COLOURS.items()
        if kind in kinds
    ]
    return "\n  ".join(["flowchart TD", *lines])


def _lines(picture: Picture, prefix: str) -> Iterator[str]:
    # Numbered, because a task may be called `end`, which is Mermaid's.
    keys = {node.id: f"{prefix}t{number}" for number, node in enumerate(picture.nodes)}
    depth = 0
    for number, item in enumerate(picture.nested()):
        if item is None:
            depth -= 1
            yield "  " * depth + "end"
        elif isinstance(item, Node):
            label = "<br>".join(map(_escaped, (item.name, *item.remarks)))
            shape = _SHAPES.get(item.kind, "(%s)") % f'"{label}"'
            yield "  " * depth + f"{keys[item.id]}{shape}:::{item.kind}"
        else:
            yield "  " * depth + f'subgraph {prefix}g{number}["{_escaped(group_title(item))}"]'
            depth += 1
    for node in picture.nodes:
        for edge in node.edges:
            label = f'|"{_escaped(edge.label)}"|' if edge.label else ""
            yield f"{keys[edge.upstream]} {_ARROWS[edge.kind]}{label} {keys[node.id]}"


def _escaped(text: str) -> str:
    """Replace special characters with numeric entities, as a label is both Markdown and HTML."""
    special = r"[^\w ,.\[\]=']|(?<![^\W_])_|_(?![^\W_])|(?<=\d)\.(?= |$)"
    return re.sub(special, lambda match: f"#{ord(match[0])};", text)
