import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from dagwire import Builder, Client, gather, wiring

from . import named
from .values_ref import BadValuesRef, ValuesRef

LITERALS = ["a.json", "a.sql", "{{ ds }}", "{% raw", "007", "null", "", " two\nlines\n"]
LOOKALIKES = [
    {"__classname__": "builtins.tuple", "__version__": 1, "__data__": [1]},
    {"__type": "datetime", "__var": 0},
    {"__id__": 1},
]


@dataclass
class Order:
    id: str
    amount: float


@contextmanager
def local_zone(name: str) -> Iterator[None]:
    before = dict(os.environ)
    os.environ["TZ"] = name
    time.tzset()
    try:
        yield
    finally:
        del os.environ["TZ"]
        os.environ.update(before)
        time.tzset()


@Builder.Dag(id=named("values"))
class Values:
    @Builder.Task
    def echo(self, value: Any) -> Any:
        return value

    @Builder.Task
    async def order(self) -> Order:
        await asyncio.sleep(0)
        return Order("a", 2)

    @Builder.Task
    def nothing(self) -> int | None:
        return None

    @Builder.Task
    def show(self, params: Any, ds: int | None, start_date: float, extra: str = "default") -> str:
        return repr((params, ds, start_date, extra))

    @Builder.Task
    def collect(self, amounts: list[float], orders: dict[str, Order]) -> str:
        return repr((amounts, orders))

    @Builder.Task
    def write_noon(self, client: Client) -> None:
        with local_zone("UTC"):
            client.set_xcom("noon", datetime(2026, 1, 2, 12))

    @Builder.Task
    def read_noon(self, client: Client) -> str:
        with local_zone("America/New_York"):
            return repr(client.get_xcom(key="noon", task_id="write_noon", type=datetime))

    @wiring
    def flow(f: ValuesRef) -> None:
        f.override(id="literals").echo(LITERALS)
        f.override(id="template").echo("{{ ds }}.json")
        f.override(id="lookalikes_again").echo(f.override(id="lookalikes").echo(LOOKALIKES))
        f.override(id="zero_again").echo(f.override(id="zero").echo(0))
        order = f.order()
        amount = order.get(lambda o: o.amount)
        f.show(order, f.nothing(), amount)
        f.collect(gather([amount, 1.5]), gather({"uk": order}))
        f.after(f.write_noon()).read_noon()


@Builder.Dag(id=named("bad_values"))
class BadValues:
    @Builder.Task
    def not_a_number(self) -> list[Order]:
        return [Order("a", 1), Order("b", float("nan"))]

    @Builder.Task
    def too_big(self) -> dict[str, int]:
        return {"count": 2**64}

    @Builder.Task
    def mistyped(self) -> int:
        return "3"  # type: ignore[return-value]

    @Builder.Task
    def untyped(self, value: Any) -> Any:
        return value

    @Builder.Task
    def take(self, orders: list[Order]) -> None:
        pass

    @wiring
    def flow(f: BadValuesRef) -> None:
        f.override(id="below_failure").take(f.not_a_number())
        f.too_big()
        f.mistyped()
        f.override(id="misfit").take(f.untyped([{"id": "a", "amount": "much"}]))
        f.override(id="starved").take(f.override(id="silent").untyped(None))
