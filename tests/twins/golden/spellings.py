"""The many ways in which real source spells the same things."""

import datetime as dt
import decimal
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from spellings_ref import Tangle

import dagwire as dw
from dagwire import Builder as B
from dagwire import Client as Api

Rows: TypeAlias = list[dict[str, int]]
patient = B.Task(retries=9)
DAG_ID = "spellings"


@dataclass
class In:
    """Has the name of something that every twin imports."""

    größe: int


@dw.Builder.Dag(id=DAG_ID, to="Tangle")
class Spellings:
    @dataclass
    class Row:
        at: dt.date

    @B.Task(id="first")
    async def fetch(self, api: Api, /, limit: int = 2, *, ctx: "dw.Context") -> Rows:
        return [{"n": number} for number in range(limit)]

    @patient
    def convert(
        self,
        rows: "Rows",
        /,
        mode: Literal["fast", "it's \\ slow", -1],
        *,
        rate: Annotated[decimal.Decimal | None, msgspec.Meta(title="Rate")] = None,
        extra: tuple[Any, ...] = (),
    ) -> list["Row"]:
        return [self.Row(dt.date(2026, 1, row["n"] + 1)) for row in rows]

    @B.Task
    def zählen(self, rows: list[Row]) -> In:
        r"""Ends with a quote, and has a \n, {{ ds }} and $(id) in "it" """
        return In(len(rows))

    @B.Task
    def property(self, found: In) -> int:
        return found.größe

    def helper(self) -> None:
        """Not a task, so not in the twin."""

    @dw.wiring
    def flow(f: Tangle) -> None:
        f.property(f.zählen(f.convert(f.fetch(), "fast")))


class Label(dw.TaskInput):
    run_label: str


@B.Dag(id="python_dag")
class Handlers:
    @B.Task
    def transform(self, label: Label, api: Api) -> str:
        return label.run_label
