"""Handlers for the stubs in stub_dag.py: one for each binding rule."""

import time
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, TypedDict
from uuid import UUID

from dagwire import ArgName, Asset, Builder, Bundle, Client, TaskHandler, TaskInput


@dataclass
class Line:
    at: datetime
    price: Decimal


@dataclass
class Everything:
    lines: list[Line]
    day: date
    wait: timedelta
    key: UUID
    pair: tuple[int, str]
    tags: set[str]
    model: dict[str, date]


class Report(TaskInput):
    region_code: str
    label: Annotated[str, ArgName("run_label")]
    note: str | None
    limit: int = 10


class Strict(TaskInput):
    region: str


def typed(everything: Everything) -> str:
    return repr(everything)


def by_position(first: int, client: Client, second: str, third: float) -> list[Any]:
    by_name = client.get_arg("text", type=str)
    return [first, second, third, client.has_args(), client.has_arg(3), by_name]


def pair(left: int, right: int) -> int:
    return left - right


def by_name(report: Report) -> list[Any]:
    return [report.region_code, report.label, report.note, report.limit]


def strict(arguments: Strict) -> str:
    return arguments.region


def optional(value: int | None) -> bool:
    return value is None


def required(value: int) -> int:
    return value


def numbers() -> list[int]:
    return [1, 2]


@Builder.Task(execution_timeout="PT1S")
def slow() -> None:
    time.sleep(60)


@Builder.Task(outlets=[Asset("UNIQUE_made")])
def makes() -> None: ...


def defaulted(number: int = 7) -> int:
    return number


Counts = TypedDict("Counts", {"rows": int, "own": int, "rows#2": int, "": int, "two words": int})


def keyed(client: Client) -> Counts:
    client.set_xcom("own", 9)
    return {"rows": 3, "own": 1, "rows#2": 4, "": 5, "two words": 6}


HANDLERS = {
    "keyed": keyed,
    "slow": slow,
    "makes": makes,
    "numbers": numbers,
    "mapped": defaulted,
    "typed": typed,
    "by_position": by_position,
    "too_few": pair,
    "swapped": pair,
    "by_name": by_name,
    "folded_together": strict,
    "unmatched": strict,
    "optional": optional,
    "required": required,
    "mistyped": required,
}
bundle = Bundle(
    *(TaskHandler("UNIQUE_stubs", name, body) for name, body in HANDLERS.items()),
    TaskHandler("UNIQUE_beside", "required", required),
)
