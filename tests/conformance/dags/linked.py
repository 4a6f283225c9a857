"""Dags that meet through assets, or start one another."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from dagwire import Asset, Builder, Client, Context, Reschedule, wiring

from . import named
from .linked_ref import ChildRef, ConsumerRef, ParentRef, ProducerRef, PublisherRef

# Not in normal form, which both sides must reach by themselves.
ORDERS = Asset(named("orders"), uri=f"S3://lake/{named('orders')}/?b=2&a=1")
SHARDS = Asset(named("shards"))
RATES = Asset(named("rates"), uri=f"s3://lake/{named('rates')}/")
UK, US = Asset(named("uk")), Asset(named("us"))


class Publishing:
    @Builder.Task(outlets=[ORDERS, SHARDS])
    def publish(self, ctx: Context) -> None:
        ctx.emit(ORDERS, extra={"rows": 3, "day": date(2026, 1, 2)})


@Builder.Dag(id=named("publisher"))
class Publisher(Publishing):
    @wiring
    def flow(f: PublisherRef) -> None:
        f.publish()


@Builder.Dag(id=named("producer"))
class Producer(Publishing):
    @Builder.Task(outlets=[ORDERS])
    def publish_in_vain(self, ctx: Context) -> None:
        ctx.emit(ORDERS, extra={"rows": -1})
        raise RuntimeError("broken on purpose")

    @Builder.Task
    def undeclared(self, ctx: Context) -> None:
        ctx.emit(ORDERS)

    @Builder.Task(inlets=[ORDERS, SHARDS], trigger_rule="all_done")
    def history(self, client: Client) -> dict[str, Any]:
        (event,) = client.asset_events(ORDERS)
        assert event.timestamp
        return {
            "event": [event.asset == ORDERS, event.extra, event.source_task_id],
            "without emit": [event.extra for event in client.asset_events(SHARDS)],
            "later": client.asset_events(ORDERS, after=event.timestamp + timedelta(seconds=1)),
        }

    @Builder.Task(inlets=[ORDERS])
    def remember(self, client: Client) -> None:
        client.asset_state(ORDERS).set("watermark", date(2026, 1, 2))
        client.asset_state(ORDERS).set("cursor", 7)

    @Builder.Task(inlets=[ORDERS, SHARDS])
    def watermark(self, client: Client) -> list[str]:
        state = client.asset_state(ORDERS)
        seen = [
            state.get("watermark", type=date),
            client.asset_state(SHARDS).get("cursor", default="-"),
        ]
        state.delete("watermark")
        seen += [state.get("watermark", default="-"), state.get("cursor")]
        state.clear()
        return [repr(value) for value in (*seen, state.get("cursor", default="-"))]

    @wiring
    def flow(f: ProducerRef) -> None:
        f.after(f.publish(), f.publish_in_vain(), f.undeclared()).history()
        f.after(f.remember()).watermark()


@Builder.Dag(id=named("consumer"), schedule=RATES & (UK | US))
class Consumer:
    @Builder.Task
    def woken(self, ctx: Context) -> dict[str, Any]:
        known = {RATES: "rates", UK: "uk", US: "us"}
        return {
            "events": {known[event.asset]: event.extra for event in ctx.triggering_events},
            "dates": [ctx.logical_date, ctx.data_interval_start, ctx.data_interval_end],
        }

    @wiring
    def flow(f: ConsumerRef) -> None:
        f.woken()


@dataclass
class Request:
    day: date | None = None


@Builder.Dag(id=named("child"), params=Request)
class Child:
    @Builder.Task
    def work(self, client: Client, request: Request) -> None:
        client.set_variable(named("child_saw"), repr(request.day))

    @wiring
    def flow(f: ChildRef) -> None:
        f.work(f.params)


@Builder.Dag(id=named("parent"))
class Parent:
    @Builder.Task
    def start(self, client: Client, ctx: Context, dag_id: str) -> str:
        run_id = f"child-of-{ctx.run_id}"
        client.trigger_dag(dag_id, {"day": date(2026, 1, 2)}, run_id=run_id)
        return client.trigger_dag(dag_id, {"day": date(1999, 1, 1)}, run_id=run_id)

    @Builder.Task
    def wait(self, client: Client, run_id: str) -> list[str]:
        state = client.get_dag_run_state(named("child"), run_id)
        if state in ("queued", "running"):
            raise Reschedule(after=timedelta(seconds=3))
        return [state, client.get_variable(named("child_saw"))]

    @wiring
    def flow(f: ParentRef) -> None:
        f.wait(f.start(named("child")))
        f.override(id="unknown_dag").start(named("absent"))
        f.override(id="unknown_run").wait("no-such-run")
