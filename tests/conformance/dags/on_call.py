"""Dags for what a person on call sees: alerts, rendered fields and labels."""

import os
import signal
import time
from dataclasses import dataclass
from typing import Any

from dagwire import Builder, Client, Context, each, repeat, variable, wiring

from . import named
from .on_call_ref import LoopingRef, NightRef


@dataclass
class Shop:
    name: str
    size: int


@dataclass
class Options:
    kill: bool = False


@Builder.Dag(id=named("night"), params=Options)
class Night:
    @Builder.Task
    def shops(self) -> list[Shop]:
        return [Shop("leeds", 1), Shop("york", 2)]

    @Builder.Task
    def close(self, shop: Shop, client: Client) -> None:
        if shop.name == "york":
            password = client.get_connection(named("warehouse")).password
            raise ValueError(f"the till refused {password}")

    @Builder.Task
    def weigh(self, grams: int) -> None: ...

    @Builder.Task
    def killed(self, kill: bool) -> None:
        if kill:
            os.kill(os.getpid(), signal.SIGKILL)

    @Builder.Task
    def shown(
        self, rows: list[int], login: dict[str, Any], key: str, code: str, client: Client
    ) -> None:
        client.mask_secret(code)

    @Builder.Task
    def page(self, ctx: Context, kill: bool) -> list[tuple[str, int, str | None, str]]:
        deadline = time.monotonic() + 60
        while len(ctx.failures) < 1 + kill and time.monotonic() < deadline:
            time.sleep(0.2)  # Airflow starts an alert at the first failure.
        return [(f.task_id, f.map_index, f.error, f.log_url) for f in ctx.failures]

    @wiring
    def flow(f: NightRef) -> None:
        kill = f.params.get(lambda p: p.kill)
        f.expand.close(each(f.shops()))
        f.expand.weigh(each([5, 6], batch=2))
        f.killed(kill)
        login = {"user": "me", "password": 12345678}
        f.shown(
            list(range(1000)), login, variable(named("api_token"), default="abc"), "masked-later"
        )
        f.on_failure.page(kill)


@Builder.Dag(id=named("looping"))
class Looping:
    @Builder.Task
    def count(self, number: int) -> int:
        if number == 1:
            raise ValueError("the second pass")
        return number + 1

    @Builder.Task
    def page(self, ctx: Context) -> list[tuple[str, int, str | None]]:
        return [(f.task_id, f.map_index, f.error) for f in ctx.failures]

    @wiring
    def flow(f: LoopingRef) -> None:
        repeat(f.group("again"), 0, lambda g, number: g.count(number), max_iterations=3)
        f.on_failure.page()
