"""Airflow's own serializer is the oracle for its envelopes, in both directions."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs
import numpy
import pendulum
import pydantic
import pytest
from airflow.sdk.serde import deserialize, serialize

from dagwire._values.airflow_serde import unwrap, wrap
from dagwire._values.codec import codec_for

NOON = datetime(2026, 7, 1, 12, 0, 0, 123456)


@dataclass
class Order:
    placed: datetime
    amounts: tuple[Decimal, ...]


@attrs.define
class Batch:
    orders: list[Order]
    waited: timedelta


class Customer(pydantic.BaseModel):
    since: date
    credit: Decimal


class Point(NamedTuple):
    x: int
    y: int


ORDER = Order(NOON.replace(tzinfo=UTC), (Decimal("1.10"), Decimal(3)))
BOTH_WAYS = [
    (datetime, NOON),
    (datetime, NOON.replace(tzinfo=UTC)),
    (datetime, NOON.replace(tzinfo=timezone(timedelta(hours=-3, minutes=-30)))),
    (datetime, NOON.replace(tzinfo=ZoneInfo("Europe/Paris"))),
    (datetime, pendulum.datetime(2026, 1, 1, tz="Asia/Tokyo")),
    (date, date(2026, 2, 28)),
    (timedelta, timedelta(days=2, microseconds=5)),
    (timedelta, timedelta(seconds=-1)),
    (Decimal, Decimal("0.10")),
    (Decimal, Decimal(12)),
    (UUID, UUID(int=5)),
    (tuple[int, str], (1, "a")),
    (set[int], {1, 2}),
    (frozenset[date], frozenset({date(2026, 1, 1)})),
    (dict[str, list[timedelta]], {"a": [timedelta(minutes=1)]}),
    (Any, {"plain": [1, 2.5, None, True, "text"]}),
]
FROM_AIRFLOW = [
    (Order, ORDER),
    (Batch, Batch([ORDER], timedelta(hours=1))),
    (list[Customer], [Customer(since=date(2020, 1, 1), credit=Decimal("9.99"))]),
    (Point, Point(1, 2)),
    (dict[int, str], {1: "a"}),
    (int, numpy.int32(7)),
]


def stored(value: object) -> Any:
    return json.loads(json.dumps(serialize(value)))


@pytest.mark.parametrize(("declared", "value"), BOTH_WAYS + FROM_AIRFLOW)
def test_what_a_stock_task_pushes_decodes_as_the_declared_type(declared: Any, value: Any) -> None:
    received = codec_for(declared).decode(unwrap(stored(value)))
    assert received == value
    if declared is datetime:
        assert received.utcoffset() == value.utcoffset()


@pytest.mark.parametrize("value", [value for _, value in BOTH_WAYS])
def test_airflow_reads_back_what_is_wrapped(value: object) -> None:
    assert deserialize(json.loads(json.dumps(wrap(value)))) == value


def test_a_path_is_sent_as_text() -> None:
    assert wrap({"filepath": Path("/data/in")}) == {"filepath": "/data/in"}


def test_the_named_class_is_not_imported() -> None:
    envelope = {"__classname__": "no.such.Class", "__version__": 0, "__data__": {"a": 1}}
    assert unwrap([envelope]) == [{"a": 1}]


def test_a_damaged_envelope_is_named() -> None:
    with pytest.raises(ValueError, match=r"serialized datetime\.datetime"):
        unwrap({"__classname__": "datetime.datetime", "__version__": 2, "__data__": {}})


@pytest.mark.parametrize(
    "value", [print, ORDER, b"bytes", float("nan"), 2**64, {1: 2}, {"__classname__": "x"}]
)
def test_what_airflow_cannot_rebuild_is_refused_with_its_path(value: object) -> None:
    with pytest.raises(TypeError, match=r"^kwargs\.a\[0\] "):
        wrap({"a": [value]}, "kwargs")
