"""State and XComs that are read as a union come back as the member that was set."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

import pytest

from dagwire import Asset, Client, testing


@dataclass
class Paid:
    amount: int


@dataclass
class Refunded:
    amount: int


@pytest.mark.parametrize(
    ("value", "union"),
    [
        (date(2026, 1, 1), str | date),
        ("2026-01-01", str | date),
        (Decimal("1.10"), str | Decimal),
        ((1, 2), list[int] | tuple[int, ...]),
        ([Paid(1), Refunded(1)], list[Paid | Refunded]),
    ],
)
def test_the_member_that_was_set_comes_back(value, union):
    found = []

    def keep(client: Client) -> None:
        for store in (client.task_state, client.asset_state(Asset("a"))):
            store.set("key", value)
            found.append(store.get("key", union))
        client.set_xcom("key", value)
        found.append(client.get_xcom("key", type=union))

    assert testing.run_task(keep).error is None
    assert found == [value] * 3


class Color(StrEnum):
    RED = "red"


class Point(NamedTuple):
    x: int


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (Color.RED, str, Color.RED),
        ({"a": [Color.RED]}, dict[str, list[str]], {"a": [Color.RED]}),
        (Point(1), Sequence[int], Point(1)),
        (Point(1), tuple[int, ...], Point(1)),
        ((1, 2), Sequence[int], (1, 2)),
        ([1, 2], tuple[int, ...] | list[int], [1, 2]),
        (True, int, True),
        ((1, 2), list[int], [1, 2]),
        (1, float, 1.0),
        ("red", Color, Color.RED),
    ],
)
def test_a_typed_read_gives_what_an_edge_would_or_else_the_type_asked_for(value, kind, expected):
    read = []

    def keep(client: Client) -> None:
        for store in (client.task_state, client.asset_state(Asset("a"))):
            store.set("k", value)
            read.append(store.get("k", kind))
        client.set_xcom("k", value)
        read.append(client.get_xcom("k", type=kind))

    assert testing.run_task(keep).error is None
    assert repr(read) == repr([expected] * 3)
