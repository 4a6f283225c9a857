"""Graphviz's DOT language, and SVG laid out from it."""

from __future__ import annotations

import html
import os
from collections.abc import Iterator, Sequence

from dagwire._problems import DagError, Problem
from dagwire_codegen.graph.picture import COLOURS, MARK, Node, Picture, group_title
from dagwire_codegen.terminal.streams import STDERR, diverted

MAX_SVG_SIZE = 5_000
"""See `_layout_size`. Layout time grows much faster than this, and nobody can read more."""

_FONT = 'fontname="Helvetica,Arial,sans-serif"'
_SHAPES = {"mapped": "box3d", "branch": "octagon, margin=0", "operator": "component"}
_EDGES = {"data": "", "branch": ', color="#d97706", fontcolor="#b45309"', "order": ", style=dashed"}


def draw(pictures: Sequence[Picture]) -> str:
    """Return the pictures in Graphviz's DOT language."""
    lines = [
        f"// {MARK}",
        f"graph [{_FONT}, rankdir=LR, labelloc=t, nodesep=0.2, ranksep=0.45, pad=0.2];",
        f'node [{_FONT}, fontsize=12, style="rounded,filled", margin="0.15,0.06", height=0.4];',
        f'edge [{_FONT}, fontsize=10, color="#64748b", fontcolor="#334155", arrowsize=0.7];',
    ]
    for number, picture in enumerate(pictures):
        body = [f"label=<<b>{_escaped(picture.title)}</b>>;", *_lines(picture)]
        if len(pictures) > 1:
            body = ['color="#cbd5e1"; style=rounded;', *body]
            body = [f"subgraph cluster_{number} {{", *(f"  {line}" for line in body), "}"]
        lines += body
    return "\n  ".join(["digraph dags {", *lines]) + "\n}"


def draw_svg(pictures: Sequence[Picture]) -> str:
    """Return the pictures as SVG, laid out by Graphviz."""
    if (size := sum(map(_layout_size, pictures))) > MAX_SVG_SIZE:
        message = (
            f"this is too large for an SVG: its tasks and the lengths of its edges add up to"
            f" {size:,}, and the limit is {MAX_SVG_SIZE:,}"
        )
        raise DagError([Problem(message, fix="choose one Dag with --dag, or write a .dot file")])

    try:
        import pygraphviz  # type: ignore[import-untyped]
    except ModuleNotFoundError:
        fix = "install dagwire with its 'svg' extra, or write a .dot or .md file"
        raise DagError([Problem("drawing an SVG needs pygraphviz", fix=fix)]) from None

    # The wheel's font library warns about every newer setting in the system's configuration.
    with open(os.devnull, "wb") as nowhere, diverted(STDERR, nowhere.fileno()):
        svg: bytes = pygraphviz.AGraph(string=draw(pictures)).draw(format="svg", prog="dot")
    # Graphviz's comments repeat ids, and XML allows no "--" in a comment.
    lines = svg.decode().partition("<svg")[2].splitlines()
    body = "\n".join(line for line in lines if not line.startswith("<!--"))
    return f"<svg{body}".replace(">", f">\n<!-- {MARK} -->", 1)


def _layout_size(picture: Picture) -> int:
    """Count the nodes that Graphviz places: each task, and each column that an edge enters."""
    columns: dict[str, int] = {}
    for node in picture.nodes:
        columns[node.id] = max((columns[edge.upstream] + 1 for edge in node.edges), default=0)
    nearest: dict[str, int] = {}
    edges = [(edge.upstream, node.id) for node in picture.nodes for edge in node.edges]
    for start, end in edges:
        nearest[start] = min(nearest.get(start, columns[end]), columns[end])
    # A task with no upstream sits just before its first downstream.
    columns |= {id: first - 1 for id, first in nearest.items() if columns[id] == 0}
    return len(columns) + sum(columns[end] - columns[start] for start, end in edges)


def _lines(picture: Picture) -> Iterator[str]:
    def key(task_id: str) -> str:  # Ids hold only letters, digits, dots, dashes and underscores.
        return f'"{picture.dag_id}/{task_id}"'

    depth = 0
    for item in picture.nested():
        if item is None:
            depth -= 1
            yield "  " * depth + "}"
        elif isinstance(item, Node):
            yield "  " * depth + f"{key(item.id)} [{_attributes(item)}];"
        else:
            yield "  " * depth + f'subgraph "cluster_{picture.dag_id}/{item.id}" {{'
            depth += 1
            yield "  " * depth + (
                f"label=<{_escaped(group_title(item))}>; labeljust=l; fontsize=11;"
                ' style="rounded,filled"; color="#cbd5e1"; fillcolor="#f8fafc";'
            )
    for node in picture.nodes:
        for edge in node.edges:
            label = f"<{_escaped(edge.label)}>" if edge.label.strip() else '""'
            yield f"{key(edge.upstream)} -> {key(node.id)} [label={label}{_EDGES[edge.kind]}];"


def _attributes(node: Node) -> str:
    fill, outline = COLOURS[node.kind]
    remarks = "".join(
        f'<br/><font point-size="9" color="#475569">{_escaped(remark)}</font>'
        for remark in node.remarks
    )
    shape = f"{_SHAPES[node.kind]}, style=filled" if node.kind in _SHAPES else "box"
    return (
        f'label=<{_escaped(node.name)}{remarks}>, shape={shape}, fillcolor="{fill}",'
        f' color="{outline}"'
    )


def _escaped(text: str) -> str:
    # Graphviz expands \N and its kin even in an HTML label, and ends one at "]]".
    return html.escape(text).replace("\\", "\\\\").replace("]]", "]&#93;")
