"""State and XComs that are read as a union come back as the member that was set."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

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
