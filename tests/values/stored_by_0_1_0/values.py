"""The values whose stored JSON, as dagwire 0.1.0 wrote it, is in `stored.json`."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypedDict, TypeVar
from uuid import UUID

import attrs
import msgspec
import pydantic

T = TypeVar("T")


class Colour(enum.Enum):
    RED = "red"


@dataclass
class Money:
    cents: int

    def __post_init__(self):
        self.cents *= 100
        self.currency = "EUR"


@dataclass
class Box(Generic[T]):
    item: T


@attrs.define
class Parcel:
    prices: list[Money]
    sent: date | None = None


class Cat(msgspec.Struct, tag=True, rename="camel"):
    lives_left: int


class Dog(msgspec.Struct, tag=True):
    name: str


class Row(msgspec.Struct, array_like=True, tag="row"):
    cells: tuple[int, ...]


class Page(pydantic.BaseModel):
    row_count: int = pydantic.Field(alias="rowCount")
    when: datetime
    tags: set[str] = set()


class Summary(TypedDict):
    rows: int
    day: date


class Point(NamedTuple):
    x: float
    id: UUID


NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
VALUES = {
    "scalars": (
        tuple[int, float, str, bool, None, bytes, Decimal, time, timedelta, Path, Colour],
        (
            1,
            2.0,
            "é",
            True,
            None,
            b"\0",
            Decimal("1.10"),
            time(1),
            timedelta(1),
            Path("a"),
            Colour.RED,
        ),
    ),
    "zero": (float, 0.0),
    "moment": (datetime, NOON),
    "post_init": (Box[Money], Box(Money(5))),
    "attrs": (Parcel, Parcel([Money(1)], date(2026, 1, 2))),
    "tagged": (list[Cat | Dog | None], [Cat(9), Dog("Rex"), None]),
    "array_like": (Row, Row((1, 2))),
    "model": (Page, Page(rowCount=3, when=NOON, tags={"a", "b"})),
    "typed_dict": (Summary, {"rows": 1, "day": date(2026, 1, 2)}),
    "named_tuple": (Sequence[Point], [Point(0.5, UUID(int=7))]),
    "keys": (dict[int, dict[date, frozenset[int]]], {1: {date(2026, 1, 2): frozenset({2, 1})}}),
    "scalar_union": (list[int | str | float], [1, "1", 1.5]),
    "any": (dict[str, Any], {"b": [1, {"c": None}], "a": "text"}),
}
