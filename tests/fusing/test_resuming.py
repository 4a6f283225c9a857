"""When a fused task that has failed may use what it remembers, and what it must never store."""

import pytest

from dagwire import Client, Context, DagDef, Defer, each, for_each, testing
from tests.fusing.building import add, numbers, task, total
from tests.fusing.lowered import run_lowered


def clear(dag, world, *cleared, keeps_state=False):
    if not keeps_state:
        world.state.clear()
    return run_lowered(dag, world, run_id="r", earlier_tries=1, cleared=cleared)


def positive(value: int) -> int:
    if value < 0:
        raise ValueError(f"{value} is negative")
    return value


@pytest.mark.parametrize("keeps_state", [False, True])
@pytest.mark.parametrize("cleared", [["one"], ["two"], ["one", "two"]], ids="+".join)
def test_an_upstream_that_ran_again_with_the_same_result_starts_it_over(cleared, keeps_state):
    table = [-1]

    def export() -> None: ...

    def read() -> int:
        return table[0]

    dag, world = DagDef("d"), testing.World()
    group = dag.group("g", fused=True)
    value = task(group, read).depends_on(task(dag, export, id="one"), task(dag, export, id="two"))
    task(dag, add, task(group, positive, value))
    assert run_lowered(dag, world, run_id="r").state == "failed"
    table[0] = 5
    assert clear(dag, world, "g", *cleared, keeps_state=keeps_state)["add"].value == 6


@pytest.mark.parametrize("keeps_state", [False, True])
def test_a_mended_step_gives_a_new_result_and_the_one_that_failed_keeps_its_items(keeps_state):
    calls = []

    def parse(value: int) -> int:
        return value - 1

    def mended_parse(value: int) -> int:
        return value + 1

    def load(value: int) -> int:
        calls.append(value)
        return positive(value)

    def mended_load(value: int) -> int:
        calls.append(value)
        return abs(value)

    def dag_of(parse, load):
        def body(g, value):
            return task(g, load, task(g, parse, value))

        parse.__name__, load.__name__, dag = "parse", "load", DagDef("d")
        task(dag, total, for_each(dag.group("g", fused=True), task(dag, numbers), body, batch=3))
        return dag

    for steps, again in ((mended_parse, load), [1, 2, 3]), ((parse, mended_load), [-1]):
        world = testing.World()
        assert run_lowered(dag_of(parse, load), world, run_id="r").state == "failed"
        calls.clear()
        assert clear(dag_of(*steps), world, "g", keeps_state=keeps_state).state == "success"
        assert calls == again


def test_a_step_whose_default_argument_was_mended_gives_a_new_result():
    def dag_with(default):
        def shift(value: int, by: int = default) -> int:
            return value + by

        dag = DagDef("d")
        group = dag.group("g", fused=True)
        task(dag, add, task(group, positive, task(group, shift, task(dag, add, 0, id="start"))))
        return dag

    world = testing.World()
    assert run_lowered(dag_with(-5), world, run_id="r").state == "failed"
    assert clear(dag_with(5), world, "g")["add"].value == 7


def test_a_step_that_is_wired_to_another_slice_gives_a_new_result():
    def listed() -> list[int]:
        return [-5, 1, 2]

    def dag_from(start):
        dag = DagDef("d")
        group, values = dag.group("g", fused=True), task(dag, listed).result
        part = values.get(lambda values: values[start:])
        task(dag, add, task(group, positive, task(group, total, part)))
        return dag

    world = testing.World()
    assert run_lowered(dag_from(0), world, run_id="r").state == "failed"
    assert clear(dag_from(1), world, "g")["add"].value == 4


def test_a_task_with_nothing_before_it_leaves_no_result_outside_its_run():
    dag, world = DagDef("d"), testing.World()
    group = dag.group("g", fused=True)
    task(group, positive, task(group, add, -5))
    assert run_lowered(dag, world).state == "failed"
    assert world.variables == {}


@pytest.mark.parametrize("concurrency", [1, 3])
def test_the_secret_in_a_defer_is_not_stored(concurrency):
    submitted, stored, world = [], [], testing.World({"api_token": "hunter2hunter2"})

    def job(ctx: Context, client: Client, value: int) -> int:
        stored.append(repr(world.state))
        if ctx.event is None:
            submitted.append(value)
            raise Defer("a.Trigger", {"token": client.get_variable("api_token")})
        return value

    dag = DagDef("d")
    task(dag, total, task(dag, job, each([1, 2, 3], batch=3, concurrency=concurrency)))
    assert run_lowered(dag, world, events={"job": "done"})["total"].value == 6
    assert "dagwire.progress" in stored[-1] and "hunter2" not in "".join(stored)
    assert concurrency > 1 or submitted == [1, 2, 3]


@pytest.mark.parametrize("run", [testing.run, run_lowered])
def test_an_error_shows_no_part_of_a_secret_that_an_earlier_step_read(run):
    errors = []

    def log_in(client: Client) -> str:
        return client.get_variable("api_token")

    def call(token: str) -> None:
        raise ValueError(f"bad input '{token[:8]}...{token[-8:]}'")

    def look(ctx: Context) -> None:
        errors.extend(failure.error for failure in ctx.failures)

    dag = DagDef("d")
    group = dag.group("g", fused=True)
    failing = task(group, call, task(group, log_in))
    task(dag, look, trigger_rule="all_done").depends_on(failing)
    run(dag, world=testing.World({"api_token": "HIDDEN-0123456789-HIDDEN"}))
    assert errors == ["ValueError: bad input '***...***'"]


@pytest.mark.parametrize("run", [testing.run, run_lowered])
def test_failures_are_those_of_the_steps_and_items(run):
    seen = {}

    def look(ctx: Context) -> None:
        seen[ctx.task_id] = [(each.task_id, each.map_index, each.error) for each in ctx.failures]

    dag = DagDef("d")
    items = task(dag, positive, each([0, 1, -2, -3], batch=2))
    group = dag.group("g", fused=True)
    step = task(group, positive, -9, trigger_rule="all_done").depends_on(items)
    inside = task(group, look, trigger_rule="all_done").depends_on(step)
    task(dag, look, trigger_rule="all_done").depends_on(inside)
    run(dag)
    failed = [("g.positive", -1, -9), ("positive", 2, -2), ("positive", 3, -3)]
    expected = [(id, index, f"ValueError: {value} is negative") for id, index, value in failed]
    assert seen == {"g.look": expected, "look": expected}


def test_an_item_of_another_batch_is_not_taken_for_one_with_no_xcom():
    def look(client: Client, value: int) -> int:
        return client.get_xcom(task_id="g.add", map_index=0, type=int, default=0)

    def body(g, value):
        return task(g, look, task(g, add, value))

    dag = DagDef("d")
    for_each(dag.group("g", fused=True), [1, 2, 3], body, batch=2)
    first, second = run_lowered(dag)["g"].instances
    assert first.state == "success" and "runs in another task instance" in str(second.error)
