"""One bar for each comparison with a goal: how many times faster, on a logarithmic scale."""

from __future__ import annotations

import math
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from benchmarks.results import Result

_WIDTH, _LEFT, _RIGHT, _TOP, _ROW = 920, 380, 70, 60, 20
_MET, _MISSED, _INK, _RULE = "#2b7bba", "#d9730d", "#222222", "#dddddd"


def chart(results: Sequence[Result]) -> str:
    bars = [
        (result, result.ratio, result.times_better)
        for result in results
        if result.unit == "ms" and result.ratio and result.times_better
    ]
    values = [1, 10, *(value for _, ratio, goal in bars for value in (ratio, goal))]
    low, high = math.log10(min(values) * 0.9), math.log10(max(values))
    bottom = _TOP + _ROW * len(bars)

    def x(ratio: float) -> float:
        return round(_LEFT + (math.log10(ratio) - low) / (high - low) * (_WIDTH - _LEFT - _RIGHT))

    def add(tag: str, text: str | None = None, **attributes: object) -> None:
        named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        SubElement(svg, tag, named).text = text

    svg = Element(
        "svg",
        {"font-family": "sans-serif", "font-size": "12", "fill": _INK},
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {_WIDTH} {bottom + 12}",
    )
    add("rect", width="100%", height="100%", fill="white")
    title = "Times faster than what it stands beside. The black mark is the goal; orange misses it."
    add("text", title, x=12, y=22, font_size=14)
    for tick in (step * 10**power for power in range(-2, 5) for step in (1, 2, 5)):
        if low <= math.log10(tick) <= high:
            add("line", x1=x(tick), x2=x(tick), y1=_TOP - 4, y2=bottom, stroke=_RULE)
            add("text", f"{tick:g}x", x=x(tick), y=_TOP - 10, text_anchor="middle")
    for index, (result, ratio, goal) in enumerate(bars):
        top = _TOP + _ROW * index
        start, end = sorted((x(1), x(ratio)))
        colour = _MET if result.met else _MISSED
        add("text", result.case, x=_LEFT - 8, y=top + 14, text_anchor="end")
        add("rect", x=start, y=top + 3, width=max(end - start, 1), height=_ROW - 6, fill=colour)
        add("rect", x=x(goal) - 1, y=top + 1, width=2, height=_ROW - 2)
        add("text", f"{ratio:.1f}x", x=max(end, x(goal)) + 6, y=top + 14)
    return tostring(svg, encoding="unicode") + "\n"
