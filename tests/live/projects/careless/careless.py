"""A Dag that lets every secret that it reads reach each place that dagwire writes."""

import json
import logging
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

from careless_ref import CarelessRef

from dagwire import Builder, Client, Context, Fail, Skip, each, variable, wiring

TEXT_KEYS = ("UNIQUE_api_token", "UNIQUE_house_pin")


@dataclass
class Login:
    password: int
    house_pin: int

    def __post_init__(self) -> None:
        raise ValueError(f"read {self.password} and {self.house_pin}.")


def everything(client: Client) -> str:
    text, number = (client.get_connection(f"UNIQUE_{kind}") for kind in ("text", "number"))
    found = [text.password, number.password, text.extra_dejson, number.extra_dejson]
    found += [client.get_variable(key) for key in TEXT_KEYS]
    found += [int(client.get_variable(f"{key}_number")) for key in TEXT_KEYS]
    return f"read {json.loads(client.get_variable('UNIQUE_login'))} {found}."


def fail_as_a_hook() -> None:
    """Quote a password that the Client has not seen. A light bundle has no Airflow to ask."""
    sdk = sys.modules.get("airflow.sdk")
    raise ValueError(f"hook read {sdk.Connection.get('UNIQUE_text').password if sdk else None}")


@Builder.Dag(id="UNIQUE_bundle")
class Careless:
    @Builder.Task(retries=1, retry_delay="PT0S")
    def talk(self, client: Client, ctx: Context, word: str, count: int, settings: Any) -> None:
        line = everything(client)
        print("printed", line)
        logging.getLogger("careless").warning("logged %s %d", line, count)
        subprocess.run(["echo", "echoed", line], check=True)
        raise ValueError(line) if ctx.try_number == 1 else Fail(line)

    @Builder.Task
    def validate(self, login: Login) -> None: ...

    @Builder.Task
    def give_up(self, client: Client) -> None:
        raise Skip(everything(client))

    @Builder.Task
    def step(self, client: Client, word: str) -> None:
        raise ValueError(everything(client))

    @Builder.Task
    def hook(self) -> None:
        fail_as_a_hook()

    @Builder.Task
    def fused_hook(self) -> None:
        fail_as_a_hook()

    @Builder.Task
    def use(self, item: dict[str, int]) -> None: ...

    @Builder.Task
    def page(self, ctx: Context) -> list[str | None]:
        return [failure.error for failure in ctx.failures]

    @wiring
    def flow(f: CarelessRef) -> None:
        word, count = variable(TEXT_KEYS[1]), variable(f"{TEXT_KEYS[0]}_number", int)
        f.talk(word, count, variable("UNIQUE_login", dict[str, int]))
        f.validate(variable("UNIQUE_login", Login))
        f.give_up()
        f.group("fused", fused=True).step(word)
        f.hook()
        f.group("hooks", fused=True).fused_hook()
        f.expand.use(each(variable("UNIQUE_accounts", list[dict[str, int]])))
        f.on_failure.page()
