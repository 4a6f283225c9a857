"""The benchmark's rows. A row is one named measurement, and one section of the performance page."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmarks import rows
from benchmarks.bench import Bench
from benchmarks.results import Result

Measure = Callable[[Bench], Iterator[Result]]


@dataclass(frozen=True)
class Row:
    """A measurement that can be run by its name. See `row` for the fields."""

    name: str
    title: str
    measure: Measure
    live: bool
    needs: str | None

    @property
    def description(self) -> str:
        """What is measured and how, as the page says it."""
        return inspect.getdoc(self.measure) or ""


_ROWS: dict[str, Row] = {}


def row(
    name: str, title: str, *, live: bool = False, needs: str | None = None
) -> Callable[[Measure], Measure]:
    """Register a function in `benchmarks/rows/` as a row.

    On the page, `title` is its heading and the function's docstring is its text. Set `live` if it
    uses `bench.airflow`. `needs` names a package that only the providers environment has.
    """

    def register(measure: Measure) -> Measure:
        if name in _ROWS:
            raise ValueError(f"two rows are named {name!r}")
        _ROWS[name] = Row(name, title, measure, live, needs)
        return measure

    return register


def all_rows() -> dict[str, Row]:
    """Return every row by name. Live rows come last, because even an idle Airflow takes CPU."""
    for module in pkgutil.iter_modules(rows.__path__):
        importlib.import_module(f"{rows.__name__}.{module.name}")
    ordered = sorted(_ROWS.values(), key=lambda each: (each.live, each.measure.__module__))
    return {each.name: each for each in ordered}
