"""A measurement, what it stands beside, and its goal."""

from __future__ import annotations

import statistics
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Sample:
    name: str
    values: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    @property
    def spread(self) -> tuple[float, float]:
        """The quartiles, or the extremes when there are too few values for quartiles."""
        if len(self.values) < 5:
            return min(self.values), max(self.values)
        low, _, high = statistics.quantiles(self.values, method="inclusive")
        return low, high


@dataclass(frozen=True)
class Result:
    case: str
    ours: Sample
    beside: Sample | None = None
    unit: Literal["ms", "MB"] = "ms"
    times_better: float | None = None
    """The goal, as `beside` over `ours`."""
    at_most: float | None = None
    """The goal, as `ours` over `beside`: a floor, or a smaller case."""

    @property
    def ratio(self) -> float | None:
        """The same way up as the goal."""
        if self.beside is None:
            return None
        better = self.beside.median / self.ours.median
        return better if self.at_most is None else 1 / better

    @property
    def met(self) -> bool | None:
        if self.ratio is not None and self.at_most is not None:
            return self.ratio <= self.at_most
        if self.ratio is not None and self.times_better is not None:
            return self.ratio >= self.times_better
        return None
