"""Each line that ends in `# wrong` must be flagged, and no other."""

from pipeline import Order, Pipeline, Settings
from pipeline_ref import PipelineRef
from shared_ref import SharedRef

from dagwire import Asset, Builder, Client, Context, each, for_each, gather, repeat, variable


def plain_calls(f: PipelineRef) -> None:
    f.repeat("a", f.name())  # wrong
    f.repeat("a", "2")  # wrong
    f.repeat("a", f.price(Order(1.0)))  # wrong
    f.repeat("a", f.maybe())  # wrong
    f.repeat("a", f.tabulate({}))  # wrong
    f.repeat("a", f.count)  # wrong
    f.repeat("a")  # wrong
    f.repeat("a", 1, time=2)  # wrong
    f.name(object())  # wrong
    f.price(Order(1.0), 0.5)  # wrong
    f.summarize(f.refunds())  # wrong
    f.nmae()  # wrong
    f.repeat("a", f.count() + 1)  # wrong


def modifiers(f: PipelineRef) -> None:
    f.after("name").count()  # wrong
    f.override(retires=3).count()  # wrong
    f.override(retries="3").count()  # wrong
    f.group("g").teardown.repeat(f.count(), 1)  # wrong


def gathering(f: PipelineRef) -> None:
    f.join([f.name()])  # wrong
    f.join(gather([f.count()]))  # wrong
    f.join(gather([f.name(), f.count()]))  # wrong
    f.join(gather([f.name(), 1]))  # wrong
    f.join(gather({"uk": f.name()}))  # wrong
    f.tabulate(gather({"uk": f.count(), "us": f.name()}))  # wrong


def parts(f: PipelineRef) -> None:
    summary = f.summarize([])
    summary.get(lambda s: s.row)  # wrong
    f.notify(summary.get(lambda s: s.rows))  # wrong
    f.repeat("a", summary.rows)  # wrong


def mapping(f: PipelineRef) -> None:
    f.expand.notify(each(f.refunds()))  # wrong
    f.expand.notify(each([1, 2]))  # wrong
    f.expand.notify(each(f.name()))  # wrong
    f.expand.notify(each("letters"))  # wrong
    f.notify(each(["a"]))  # wrong
    f.notify(f.expand.repeat(each(["a"]), 1))  # wrong
    f.expand.after(f.name())  # wrong


def branching(f: PipelineRef) -> None:
    f.when(f.count()).name()  # wrong
    f.when(True).name()  # wrong
    f.when(f.mode().equals("full")).name()  # wrong


def params_and_variables(f: PipelineRef) -> None:
    f.params.get(lambda p: p.regoin)  # wrong
    f.repeat("a", f.params.get(lambda p: p.region))  # wrong
    f.repeat("a", variable("limit"))  # wrong
    f.repeat("a", variable("limit", int, default="ten"))  # wrong
    f.repeat("a", variable("limit", int, default=None))  # wrong


def helper(f: SharedRef) -> None:
    f.name()  # wrong
    f.params.get(lambda p: p.region)  # wrong
    plain_calls(f)  # wrong


def operators(f: PipelineRef) -> None:
    f.repeat("a", f.operator(lambda: object(), returns=str))  # wrong
    f.notify(f.operator(lambda: object()))  # wrong
    f.operator(lambda name: range(name), f.name())  # wrong for pyright


Pipeline().repeat("a", "2")  # wrong
PipelineRef.build()  # wrong
PipelineRef.build("acme", schedul="@daily")  # wrong
Builder.Dag(catchup="no")  # wrong
Builder.Dag(tags="one")  # wrong
Builder.Dag(schedule=60)  # wrong
Builder.Task(trigger_rule="all_sucess")  # wrong
Builder.Task(retries=1.5)  # wrong
Builder.Task(retry_delay=60)  # wrong
Builder.Task(to="Ref")  # wrong
Builder.Task(on_failure_callback=lambda ctx: ctx.task)  # wrong


def expanded_groups(f: PipelineRef) -> None:
    group, names = f.group("g"), f.expand.repeat("a", each([1]))
    for_each(group, names, lambda g, name: g.price(name))  # wrong
    for_each(group, f.name(), lambda g, name: g.repeat(name, 1))  # wrong
    for_each(group, names, lambda g, name: g.nmae())  # wrong
    for_each(group, names, lambda g, name: g.name(), batch="9")  # wrong
    f.join(for_each(group, names, lambda g, name: g.count()))  # wrong
    repeat(group, f.name(), lambda g, text: g.price(text), max_iterations=2)  # wrong
    repeat(group, f.name(), lambda g, text: g.repeat("a", text), max_iterations=2)  # wrong
    repeat(group, "a", lambda g, text: g.repeat("a", text), max_iterations=2)  # wrong
    repeat(group, f.name(), lambda g, s: s, until=lambda s: s, max_iterations=2)  # wrong
    repeat(group, f.name(), lambda g, text: g.repeat(text, 2))  # wrong
    f.price(repeat(group, "a", lambda g, text: g.repeat(text, 2), max_iterations=2))  # wrong
    f.group("g", fused="yes")  # wrong


def between_dags(client: Client, ctx: Context) -> None:
    client.trigger_dag(PipelineRef, Order(1.0))  # wrong
    client.trigger_dag(PipelineRef, {"region": "fr"})  # wrong
    client.trigger_dag(Pipeline, Settings())  # wrong
    client.trigger_dag("stock", Settings())  # wrong
    orders = Asset[Order]("orders")
    ctx.emit(orders, Settings())  # wrong
    ctx.emit(orders, {"amount": 1.0})  # wrong
    ctx.emit(Asset[Order].ref("orders"), Settings())  # wrong
    print(ctx.events_of(orders)[0].extra.region)  # wrong
