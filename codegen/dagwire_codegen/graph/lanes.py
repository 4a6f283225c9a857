"""The terminal picture: a task to a row, joined by lanes as in a version-control log.

Boxes stop fitting a terminal at five tasks abreast; rows fit any number. A lane carries everything
that has joined it to each later task that taps it, so tasks with the same downstreams share one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dagwire_codegen.graph.picture import Node, NodeKind, Picture
from dagwire_codegen.terminal.text import counted, paint

_MAX_LANES = 24
_SYMBOLS: dict[NodeKind, tuple[str, str | None]] = {
    "task": ("●", "blue"),
    "mapped": ("≡", "magenta"),
    "branch": ("◆", "yellow"),
    "operator": ("■", "green"),
    "lifecycle": ("□", None),
    "alert": ("!", "red"),
    "added": ("○", None),
}
_JUNCTIONS = {  # By the sides that a line leaves through: up, down, left, right.
    "": " ",
    "ud": "│",
    "lr": "─",
    "udlr": "┼",
    "udl": "┤",
    "udr": "├",
    "ul": "╯",
    "ur": "╰",
    "dl": "╮",
    "dr": "╭",
    "ulr": "┴",
    "dlr": "┬",
}
_NODE = "*"


def draw(pictures: Sequence[Picture]) -> str:
    """Return the picture as text for a terminal."""
    return "\n\n".join("\n".join(_lines(picture)) for picture in pictures)


def _lines(picture: Picture) -> Iterator[str]:
    yield paint(picture.title, bold=True) + paint(
        f"  {counted(len(picture.nodes), 'task')}", dim=True
    )
    yield ""
    drawn = _lanes(picture)
    if drawn is None:
        yield paint("Too tangled for lines here; -o FILE.svg draws them.", dim=True)
        drawn = [(_NODE, "", "") for _ in picture.nodes]
    width = max((len(row) for rows in drawn for row in rows), default=0) + 2
    for node, (own_row, joining_row, passing_row) in zip(picture.nodes, drawn, strict=True):
        symbol = paint(*_SYMBOLS[node.kind])
        yield own_row.ljust(width).replace(_NODE, symbol) + _heading(node)
        details = [
            paint(f"  {'after' if edge.kind == 'order' else 'from'} {edge.upstream}", dim=True)
            + (paint(":", dim=True) + paint(f" {edge.label}", "cyan") if edge.label else "")
            for edge in node.edges
        ] or [""]
        yield (joining_row.ljust(width) + details[0]).rstrip()
        yield from (passing_row.ljust(width) + detail for detail in details[1:])


def _heading(node: Node) -> str:
    heading = paint(node.id.removesuffix(node.name), dim=True) + paint(node.name, bold=True)
    if node.returns != "None":
        heading += paint(" → ", dim=True) + paint(node.returns, "cyan")
    return heading + (paint(f"  [{', '.join(node.remarks)}]", "yellow") if node.remarks else "")


def _lanes(picture: Picture) -> list[tuple[str, str, str]] | None:
    """Return each node's row, the row below it and any further row; or None if too wide."""
    downstream: dict[str, set[str]] = {node.id: set() for node in picture.nodes}
    for node in picture.nodes:
        for edge in node.edges:
            downstream[edge.upstream].add(node.id)

    lanes: list[set[str]] = []  # The tasks that each lane has yet to reach; empty when it is free.
    drawn = []
    for node in picture.nodes:
        above = _busy(lanes)
        tapped = {index for index in above if node.id in lanes[index]}
        for index in tapped:
            lanes[index].remove(node.id)
        passing = _busy(lanes)
        column = min(tapped - passing or set(range(len(lanes) + 1)) - above)
        if column >= _MAX_LANES:
            return None
        own_row = _row(above, passing, tapped | {column}, node=column)

        if column == len(lanes):
            lanes.append(set())
        targets = downstream[node.id]
        shared = next((index for index in passing if lanes[index] == targets), None)
        if shared is None:
            lanes[column] = targets
        below = _busy(lanes)
        passing_row = _row(below, below, set())
        joining_row = (
            passing_row if shared is None else _row(below | {column}, below, {shared, column})
        )
        drawn.append((own_row, joining_row, passing_row))
    return drawn


def _busy(lanes: list[set[str]]) -> set[int]:
    return {index for index, lane in enumerate(lanes) if lane}


def _row(above: set[int], below: set[int], joined: set[int], node: int | None = None) -> str:
    """Draw one row of lanes, with a horizontal line through the `joined` ones."""
    first, last = min(joined, default=0), max(joined, default=0)
    cells = []
    for index in range(max(above | below | joined, default=-1) + 1):
        sides = "u" * (index in above) + "d" * (index in below)
        if index in joined or not sides:  # Any other lane passes over the line, unjoined.
            sides += "l" * (first < index <= last) + "r" * (first <= index < last)
        cells += [
            _NODE if index == node else _JUNCTIONS[sides],
            "─" if first <= index < last else " ",
        ]
    return "".join(cells).rstrip()
