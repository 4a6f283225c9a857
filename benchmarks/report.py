"""Results as JSON, as a Markdown table and as a chart."""

from __future__ import annotations

import json
import os
import platform
from collections.abc import Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from benchmarks.chart import chart
from benchmarks.results import Result, Sample

_HEADINGS = ("Case", "dagwire", "Beside", "Ratio", "Goal")


def write(results: Sequence[Result], folder: Path, quick: bool) -> None:
    about = {
        "machine": f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        "airflow": metadata.version("apache-airflow"),
        "dagwire": metadata.version("dagwire"),
        "mode": "quick, so not for quoting" if quick else "full",
    }
    rows = [{**asdict(result), "ratio": result.ratio, "met": result.met} for result in results]
    table = [_HEADINGS, ["---"] * len(_HEADINGS), *map(_cells, results)]
    markdown = [
        "; ".join(f"{name}: {value}" for name, value in about.items()) + ".",
        "Medians; in brackets the quartiles (the extremes below 5 samples) and the sample size.\n",
        *(f"| {' | '.join(cells)} |" for cells in table),
    ]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps({**about, "results": rows}, indent=1) + "\n")
    (folder / "results.md").write_text("\n".join(markdown) + "\n")
    (folder / "chart.svg").write_text(chart(results))


def line(result: Result) -> str:
    return "; ".join(filter(None, _cells(result)))


def _cells(result: Result) -> list[str]:
    beside = result.beside and f"{result.beside.name}: {_figures(result.beside, result.unit)}"
    if result.at_most is not None:
        ratio, goal = f"{result.ratio:.2f}x as much", f"at most {result.at_most:g}x"
    else:
        word = "faster" if result.unit == "ms" else "less"
        ratio = f"{result.ratio:.2f}x {word}" if result.ratio else ""
        goal = f"{result.times_better:g}x" if result.times_better else ""
    verdict = {True: ": met", False: ": MISSED", None: ""}[result.met]
    return [result.case, _figures(result.ours, result.unit), beside or "", ratio, goal + verdict]


def _figures(sample: Sample, unit: str) -> str:
    low, high = map(_number, sample.spread)
    spread = f"{low} to {high}, " if len(sample.values) > 1 else ""
    return f"{_number(sample.median)} {unit} ({spread}n={len(sample.values)})"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
