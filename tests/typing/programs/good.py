"""No line here may be flagged. assert_type also proves that an edge is not Any."""

from datetime import timedelta
from typing import assert_type

from pipeline import Mode, Order, Pipeline, Refund, Settings, Summary
from pipeline_ref import PipelineRef
from shared_ref import SharedRef

from dagwire import (
    Asset,
    AssetEvent,
    Builder,
    Client,
    Context,
    DagDef,
    Each,
    Intervals,
    Ref,
    TaskRef,
    each,
    for_each,
    gather,
    repeat,
    variable,
)


def plain_calls(f: PipelineRef) -> None:
    assert_type(f.name(), TaskRef[str])
    assert_type(f.count(), TaskRef[int])
    assert_type(f.repeat(f.name(), f.count()), TaskRef[str])
    assert_type(f.repeat(times=2, text="literal"), TaskRef[str])
    assert_type(f.price(f.refund(), rate=f.count()), TaskRef[float])
    assert_type(f.summarize([Order(1.0), Refund(2.0, "late")]), TaskRef[Summary])
    assert_type(f.tabulate({}), TaskRef[None])


def modifiers(f: PipelineRef) -> None:
    first, group = f.name(), f.group("ingest")
    assert_type(group.group("inner"), PipelineRef)
    assert_type(f.after(first, group, label="ok").count(), TaskRef[int])
    assert_type(f.override(id="again", retries=3, retry_delay="PT1M").name(), TaskRef[str])
    assert_type(f.setup.name(), TaskRef[str])
    assert_type(f.after(first).teardown.repeat(first, 1), TaskRef[str])
    assert_type(f.on_failure.notify("failed"), TaskRef[bool])


def gathering(f: PipelineRef) -> None:
    assert_type(gather([f.name(), f.name()]), Ref[list[str]])
    assert_type(gather({"uk": f.count()}), Ref[dict[str, int]])
    names = [f.override(id=region).name() for region in ("uk", "us")]
    assert_type(gather(names), Ref[list[str]])
    f.join(gather([f.name(), "literal"]))
    f.tabulate(gather({"uk": f.count(), "us": 0}))
    f.summarize(gather([f.refund()]))


def parts(f: PipelineRef) -> None:
    summary = f.summarize([])
    assert_type(summary.get(lambda s: s.rows), Ref[int])
    assert_type(summary.get(lambda s: s.orders[0].amount), Ref[float])
    f.repeat("x", summary.get(lambda s: s.rows))


def mapping(f: PipelineRef) -> None:
    assert_type(each(f.refunds()), Each[Refund])
    assert_type(each(f.params.get(lambda p: p.sizes)), Each[int])
    assert_type(f.expand.price(each(f.refunds()), rate=0.5), TaskRef[list[float]])
    crossed = f.override(retries=1).expand.repeat(each(["a", "b"]), each([1, 2]))
    assert_type(crossed, TaskRef[list[str]])
    f.join(f.expand.repeat(each(crossed), f.count()))
    assert_type(f.expand.notify(each(crossed)), TaskRef[list[bool]])


def branching(f: PipelineRef) -> None:
    assert_type(f.when(f.notify("ready?")).name(), TaskRef[str])
    assert_type(f.mode().equals(Mode.FULL), Ref[bool])
    f.when(f.params.get(lambda p: p.region).equals("uk")).when(variable("on", bool)).count()


def params_and_variables(f: PipelineRef) -> None:
    assert_type(f.params, Ref[Settings])
    assert_type(f.params.get(lambda p: p.region), Ref[str])
    assert_type(variable("bucket"), Ref[str])
    assert_type(variable("bucket", default=None), Ref[str | None])
    assert_type(variable("limit", int, default=10), Ref[int])
    f.join(variable("names", list[str]))


def helper(f: SharedRef, text: Ref[str]) -> Ref[bool]:
    assert_type(f.params, Ref[object])
    return f.group("alerts").notify(text)


def base_twins(f: PipelineRef) -> None:
    f.when(helper(f, f.name())).count()


def operators(f: PipelineRef) -> None:
    f.operator(lambda name, times=2: name.upper() * times, f.name())
    f.operator(lambda xcoms: xcoms["key"], f.operator(lambda: object()))
    assert_type(f.operator(lambda command: object(), f.name(), returns=str), TaskRef[str])
    assert_type(f.after(f.name()).operator(lambda: object()), TaskRef[None])
    assert_type(f.operator(lambda: object(), returns=int | None), TaskRef[int | None])
    f.join(f.operator(lambda: object(), returns=list[str]))
    mapped = f.expand.operator(lambda name: object(), each(["a"]), returns=int)
    assert_type(mapped, TaskRef[list[int]])
    assert_type(f.group("g", prefix=False, display_name="G").name().id, str)
    f.override(on_skipped_callback=[print], airflow={"run_as_user": "etl"}).name()


async def methods_stay_ordinary() -> None:
    assert_type(Pipeline().repeat("a", 2), str)
    assert_type(await Pipeline().count(), int)


assert_type(PipelineRef.DAG_ID, str)
assert_type(PipelineRef.dag(), DagDef)
assert_type(PipelineRef.build("acme", id="acme", schedule="@daily"), DagDef)
Builder.Dag(schedule=Asset("a") & (Asset("b") | Asset("c")), tags=["a"], catchup=False)
Builder.Dag(schedule=Intervals(timedelta(hours=1)), start_date="2026-01-01T00:00:00Z")
Builder.Task(trigger_rule="all_done", outlets=[Asset("a")], execution_timeout=timedelta(1))
Builder.Task(on_failure_callback=lambda ctx: print(ctx.task_id))


def expanded_groups(f: PipelineRef) -> None:
    prices = for_each(f.group("a"), f.refunds(), lambda g, refund: g.price(refund))
    assert_type(prices, Ref[list[float]])
    fused = f.group("b", fused=True)
    texts = for_each(fused, [1, 2], lambda g, n: g.repeat(g.name(), n), batch=9, concurrency=2)
    assert_type(texts, Ref[list[str]])
    sizes = f.params.get(lambda settings: settings.sizes)
    assert_type(for_each(f.group("c"), sizes, lambda g, n: g.repeat("a", n)), Ref[list[str]])
    assert_type(f.expand.repeat("a", each([1, 2], batch=9, concurrency=2)), TaskRef[list[str]])

    longer = repeat(
        f.group("d"),
        f.name(),
        lambda g, text: g.repeat(text, 2),
        until=lambda text: text.equals("aaaa"),
        max_iterations=3,
    )
    assert_type(longer, Ref[str])
    start = str(1)
    literal = repeat(f.group("e"), start, lambda g, text: g.repeat(text, 2), max_iterations=3)
    assert_type(literal, Ref[str])
    assert_type(repeat(f.group("f"), "a", lambda g, s: g.repeat(s, 2), max_iterations=3), Ref[str])


def between_dags(client: Client, ctx: Context) -> None:
    assert_type(client.trigger_dag(PipelineRef, Settings(region="fr")), str)
    client.trigger_dag(PipelineRef, run_id="once")
    client.trigger_dag("stock", {"region": "fr"})
    orders = Asset[Order]("orders")
    ctx.emit(orders, Order(1.0))
    ctx.emit(orders, extra=Refund(2.0, "late"))
    ctx.emit(Asset("untyped"), {"rows": 1})
    assert_type(ctx.events_of(orders), list[AssetEvent[Order]])
    assert_type(ctx.events_of(Asset[Order].ref("orders"))[0].extra, Order)
    Builder.Task(outlets=[orders, Asset("untyped")])
