"""Tasks that wait, and tasks that use each of the supervisor's requests."""

from datetime import UTC, datetime, timedelta
from typing import Any

from waiting_ref import ConsumerRef, RequestsRef, WaitingRef

from dagwire import (
    NEVER_EXPIRE,
    Ask,
    Asset,
    Builder,
    Client,
    Context,
    Defer,
    Reschedule,
    Skip,
    each,
    wiring,
)

TRIGGERS = "airflow.providers.standard.triggers.temporal"
TABLE = Asset("UNIQUE_table", uri="file:///UNIQUE/table")
SECOND = timedelta(seconds=1)
PAST = datetime(2020, 1, 1, tzinfo=UTC)


@Builder.Dag(id="UNIQUE_waiting")
class Waiting:
    @Builder.Task
    def asks(self, ctx: Context) -> str:
        if ctx.answer is None:
            raise Ask("Which one?", options=["this", "that"])
        return ctx.answer

    @Builder.Task
    def defers(self, ctx: Context) -> Any:
        if ctx.event is None:
            raise Defer(f"{TRIGGERS}.DateTimeTrigger", {"moment": PAST})
        return ctx.event

    @Builder.Task
    def waits_too_long(self) -> None:
        raise Defer(f"{TRIGGERS}.TimeDeltaTrigger", {"delta": timedelta(days=1)}, timeout=SECOND)

    @Builder.Task
    def unanswered(self) -> None:
        raise Ask("Anyone there?", timeout=SECOND)

    @Builder.Task
    def never_ready(self) -> None:
        raise Reschedule(after=timedelta(0), timeout=SECOND)

    @Builder.Task
    def unknown_trigger(self) -> None:
        raise Defer("no.such.Trigger")

    @Builder.Task
    def wrong_arguments(self) -> None:
        raise Defer(f"{TRIGGERS}.DateTimeTrigger", {"when": PAST})

    @Builder.Task
    def unsendable_arguments(self) -> None:
        raise Defer(f"{TRIGGERS}.DateTimeTrigger", {"moment": object()})

    @Builder.Task
    def reschedules(self, client: Client) -> int:
        calls = client.task_state.get("calls", type=int, default=0) + 1
        client.task_state.set("calls", calls)
        if calls == 1:
            raise Reschedule(after=timedelta(0))
        return calls

    @Builder.Task
    def skips(self) -> None:
        raise Skip("nothing to do")

    @Builder.Task
    def triggers_nothing(self, client: Client) -> None:
        client.trigger_dag("UNIQUE_absent")

    @wiring
    def flow(f: WaitingRef) -> None:
        f.asks()
        f.defers()
        f.waits_too_long()
        f.unanswered()
        f.never_ready()
        f.unknown_trigger()
        f.wrong_arguments()
        f.unsendable_arguments()
        f.reschedules()
        f.skips()
        f.triggers_nothing()


@Builder.Dag(id="UNIQUE_requests")
class Requests:
    @Builder.Task
    def variables(self, client: Client) -> list[str | None]:
        client.set_variable("UNIQUE_note", "kept", description="by a test")
        seen = client.get_variable("UNIQUE_note")
        client.delete_variable("UNIQUE_note")
        absent = client.get_connection("UNIQUE_absent", default=None)
        return [seen, client.get_variable("UNIQUE_note", default=None), absent and "connection"]

    @Builder.Task(outlets=[TABLE])
    def stores(self, client: Client, ctx: Context) -> list[int | None]:
        seen = []
        for store in (client.task_state, client.asset_state(TABLE)):
            store.set("a", 0)
            store.set("b", 2)
            store.delete("b")
            seen += [store.get(key, type=int, default=None) for key in "ab"]
            store.clear()
            seen.append(store.get("a", type=int, default=None))
        client.task_state.set("forever", 1, retention=NEVER_EXPIRE)
        ctx.emit(TABLE, extra={"rows": 3})
        return seen

    @Builder.Task
    def numbers(self) -> list[int]:
        return [1, 2]

    @Builder.Task
    def halve(self, number: int) -> int | None:
        return None if number % 2 else number // 2

    @Builder.Task
    def describe(self, half: int | None) -> str:
        return str(half)

    @Builder.Task
    def all_odd(self, halves: list[str]) -> bool:
        assert halves == ["None", "1"]
        return False

    @Builder.Task
    def celebrate(self) -> None:
        pass

    @wiring
    def flow(f: RequestsRef) -> None:
        f.variables()
        f.stores()
        halves = f.expand.halve(each(f.numbers()))
        f.when(f.all_odd(f.expand.describe(each(halves)))).celebrate()


@Builder.Dag(id="UNIQUE_consumer", schedule=TABLE)
class Consumer:
    @Builder.Task(inlets=[TABLE])
    def read(self, client: Client, ctx: Context) -> list[Any]:
        [event] = ctx.triggering_events
        producer = str(event.source_dag_id), str(event.source_run_id)
        return [
            event.asset == TABLE,
            event.extra,
            [past.extra for past in client.asset_events(TABLE)],
            client.get_dag_run_state(*producer) in ("running", "success"),
            ctx.logical_date,
        ]

    @wiring
    def flow(f: ConsumerRef) -> None:
        f.read()
