"""Measurements, and how they read as the cells of a table."""

from __future__ import annotations

import statistics
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Sample:
    """Repeated measurements of one thing."""

    name: str
    values: list[float]

    @property
    def median(self) -> float:
        """The middle value."""
        return statistics.median(self.values)

    @property
    def spread(self) -> tuple[float, float]:
        """The quartiles, or the extremes when there are too few values for quartiles."""
        if len(self.values) < 5:
            return min(self.values), max(self.values)
        low, _, high = statistics.quantiles(self.values, method="inclusive")
        return low, high

    def text(self, unit: str) -> str:
        """Give the median, the spread and the number of values."""
        low, high = map(_number, self.spread)
        spread = f"{low} to {high}, " if low != high else ""
        return f"{_number(self.median)} {unit} ({spread}n={len(self.values)})"


@dataclass(frozen=True)
class Result:
    """One line of a table: dagwire's sample for a case, and the sample that it is compared with."""

    case: str
    ours: Sample
    beside: Sample | None = None
    unit: Literal["ms", "s", "MB"] = "ms"

    def cells(self) -> list[str]:
        """Give the case, our figures and, if there is a comparison, its figures and the ratio."""
        cells = [self.case, self.ours.text(self.unit)]
        if self.beside is None:
            return cells
        ratio = self.beside.median / self.ours.median
        better, worse = ("less", "more") if self.unit == "MB" else ("faster", "slower")
        verdict = f"{_number(max(ratio, 1 / ratio))}x {better if ratio >= 1 else worse}"
        return [*cells, f"{self.beside.name}: {self.beside.text(self.unit)}", verdict]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
