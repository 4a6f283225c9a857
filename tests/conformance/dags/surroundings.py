"""What a task reads from outside its Dag: params, Variables, Connections and its own run."""

import logging
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, Literal

from dagwire import (
    NEVER_EXPIRE,
    Builder,
    Client,
    Context,
    Intervals,
    NotFoundError,
    get_client,
    get_context,
    variable,
    wiring,
)

from . import named
from .surroundings_ref import DailyRef, NightlyRef, ParamsRef, SurroundingsRef


@dataclass
class Report:
    region: str
    mode: Literal["quick", "full"] = "quick"
    day: date | None = None
    budget: Decimal = Decimal("1.50")
    ids: list[int] = field(default_factory=list)


@Builder.Dag(id=named("params"), params=Report)
class Params:
    @Builder.Task
    def show(self, report: Report, region: str) -> str:
        return repr((report, region))

    @Builder.Task
    def unrelated(self) -> str:
        return "ran"

    @wiring
    def flow(f: ParamsRef) -> None:
        f.show(f.params, f.params.get(lambda p: p.region))
        f.unrelated()


def raised(call: Any, *arguments: Any, **keywords: Any) -> str:
    try:
        return f"returned {call(*arguments, **keywords)!r}"
    except (NotFoundError, ValueError, TypeError) as error:
        return type(error).__name__


@Builder.Dag(id=named("surroundings"))
class Surroundings:
    @Builder.Task
    def wired(self, text: str, number: int, fallback: int) -> str:
        return repr((text, number, fallback))

    @Builder.Task
    def variables(self, client: Client, ctx: Context) -> list[str]:
        key = named(f"scratch_{ctx.run_id}")
        client.set_variable(key, "one", description="A test's.")
        first = client.get_variable(key)
        client.set_variable(key, "two")
        second = client.get_variable(key)
        client.delete_variable(key)
        return [
            first,
            second,
            raised(client.get_variable, key),
            client.get_variable(key, default="-"),
        ]

    @Builder.Task
    def connections(self, client: Client) -> list[Any]:
        found = client.get_connection(named("warehouse"))
        print(f"printed {found.password}")
        return [
            [found.conn_type, found.host, found.port, found.login, len(found.password or "")],
            raised(client.get_connection, named("absent")),
            client.get_connection(named("absent"), default=None),
        ]

    @Builder.Task
    def arguments(self, client: Client, day: date, unwired: int = 0) -> list[Any]:
        found = [client.has_args(), client.has_arg("day"), client.has_arg(2)]
        return [*found, client.get_arg(0), client.get_arg("day", type=date) == day]

    @Builder.Task(do_xcom_push=False)
    def keep_quiet(self) -> int:
        return 7

    @Builder.Task
    def write_xcom(self, client: Client) -> int:
        client.set_xcom("day", date(2026, 1, 2))
        return 7

    @Builder.Task
    def read_xcom(self, client: Client) -> list[str]:
        return [
            repr(client.get_xcom(task_id="write_xcom")),
            repr(client.get_xcom(key="day", task_id="write_xcom")),
            repr(client.get_xcom(key="day", task_id="write_xcom", type=date)),
            raised(client.get_xcom, key="day"),
            repr(client.get_xcom(task_id="keep_quiet", default="-")),
        ]

    @Builder.Task
    def speak(self, ctx: Context, client: Client) -> dict[str, Any]:
        print("a printed line")
        logging.getLogger("pipeline").warning("a logged %s", "record")
        return {
            "ids": [ctx.dag_id, ctx.task_id, ctx.try_number, ctx.map_index],
            "dates": [ctx.logical_date, ctx.data_interval_start, ctx.data_interval_end],
            "same objects": get_context() is ctx and get_client() is client,
        }

    @Builder.Task(retries=1, retry_delay=timedelta(0))
    def remember(self, client: Client, ctx: Context) -> list[str]:
        state = client.task_state
        if ctx.try_number == 1:
            state.set("day", date(2026, 1, 2))
            state.set("job", {"id": 1}, retention=NEVER_EXPIRE)
            state.set("brief", 0, retention=timedelta(hours=1))
            raise ConnectionError("once")
        seen = [repr(state.get("day", type=date)), repr(state.get("job")), repr(state.get("brief"))]
        state.delete("day")
        seen += [raised(state.get, "day"), raised(state.get, "job")]
        state.clear()
        seen += [repr(state.get("job", default="-"))]
        return [*seen, raised(state.set, "late", 1, retention=timedelta(0))]

    @wiring
    def flow(f: SurroundingsRef) -> None:
        limit, absent = named("limit"), named("absent")
        f.wired(variable(limit), variable(limit, int), variable(absent, int, default=10))
        f.override(id="unset").wired(variable(absent), 1, 2)
        f.override(id="misfit").wired("", variable(named("switch"), int), 2)
        f.variables()
        f.connections()
        f.arguments(date(2026, 1, 2))
        f.after(f.write_xcom(), f.keep_quiet()).read_xcom()
        f.speak()
        f.remember()


class Dated:
    @Builder.Task
    def dates(self, ctx: Context) -> list[datetime | None]:
        return [ctx.logical_date, ctx.data_interval_start, ctx.data_interval_end]


# Each has one run, on the day when Chicago's clocks go from 02:00 to 03:00.
@Builder.Dag(
    id=named("nightly"),
    schedule="30 2 * * *",
    timezone="America/Chicago",
    start_date="2026-03-08T00:00:00-06:00",
    end_date="2026-03-08T12:00:00-05:00",
    catchup=True,
)
class Nightly(Dated):
    @wiring
    def flow(f: NightlyRef) -> None:
        f.dates()


@Builder.Dag(
    id=named("daily"),
    schedule=Intervals("@daily"),
    timezone="America/Chicago",
    start_date="2026-03-08T00:00:00-06:00",
    end_date="2026-03-08T12:00:00-05:00",
    catchup=True,
)
class Daily(Dated):
    @wiring
    def flow(f: DailyRef) -> None:
        f.dates()
