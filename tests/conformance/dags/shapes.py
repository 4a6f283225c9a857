"""One value that holds every supported kind of type."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict
from uuid import UUID

import attrs
import msgspec
import pydantic


class Colour(Enum):
    RED = "red"


class Point(NamedTuple):
    x: int
    y: int


class Label(TypedDict):
    text: str
    day: date


@attrs.define
class Box:
    corner: Point


class Cat(msgspec.Struct, tag=True):
    lives: int


class Dog(msgspec.Struct, tag=True):
    tricks: list[str]


class Line(pydantic.BaseModel):
    unit_price: Decimal = pydantic.Field(alias="unitPrice")


class Invoice(pydantic.BaseModel):
    lines: list[Line]


@dataclass
class Everything:
    invoices: list[Invoice]
    box: Box
    pets: list[Cat | Dog]
    label: Label
    colour: Colour
    size: Literal["s", "m"]
    moment: datetime
    pause: timedelta
    id: UUID
    path: Path
    data: bytes
    primes: set[int]
    pair: tuple[int, str]
    names: dict[int, str]
    nothing: int | None
    numbers: list[int | float]


EVERYTHING = Everything(
    invoices=[Invoice(lines=[Line(unitPrice=Decimal("1.10"))])],
    box=Box(Point(1, 2)),
    pets=[Cat(9), Dog(["sit"])],
    label={"text": "naïve ☃", "day": date(2026, 1, 2)},
    colour=Colour.RED,
    size="m",
    moment=datetime(2026, 1, 2, 3, 4, 5, 6, timezone(timedelta(hours=2))),
    pause=timedelta(seconds=90),
    id=UUID(int=1),
    path=Path("/data/a.csv"),
    data=b"\x00\xff",
    primes={2, 3},
    pair=(1, "a"),
    names={1: "a"},
    nothing=None,
    numbers=[2**63 - 1, -(2**63), 0.1, 2.0],
)
