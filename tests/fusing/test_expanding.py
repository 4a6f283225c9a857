"""What `for_each` and `repeat` give, in memory and as Airflow's tasks, fused and not."""

from dataclasses import dataclass
from datetime import date

import pytest

from dagwire import Client, Context, DagDef, Skip, for_each, gather, repeat, testing, variable
from tests.fusing.building import add, numbers, task, total
from tests.fusing.lowered import run_lowered


@dataclass
class Draft:
    text: str
    good: bool = False


def improve(draft: Draft | None) -> Draft:
    text = f"{draft.text}+" if draft else ""
    return Draft(text, len(text) >= 2)


def describe(value: object) -> str:
    return repr(value)


def only_odd(value: int) -> int:
    if value % 2 == 0:
        raise Skip
    return value


@pytest.fixture(params=[False, True], ids=["plain", "fused"])
def fused(request):
    return request.param


def value_at_the_end(dag, **variables):
    """Return what the task `end` gives. Memory and Airflow's plan must agree on it."""
    ours = testing.run(dag, variables=variables)["end"]
    lowered = run_lowered(dag, testing.World(variables))["end"]
    assert (lowered.state, lowered.value) == (ours.state, ours.value)
    return ours.value if ours.state == "success" else ours.state


def test_each_item_goes_through_every_step_in_order(fused):
    dag = DagDef("d")
    more = task(dag, add, 9)

    def body(g, item):
        return task(g, add, task(g, add, item, more), item, id="again")

    results = for_each(dag.group("g", fused=fused), task(dag, numbers), body)
    task(dag, describe, results, id="end")
    assert value_at_the_end(dag) == "[10, 12, 14]"
    assert [each.value for each in testing.run(dag)["g.add"].instances] == [10, 11, 12]


def test_a_body_may_return_a_part_or_a_gather_and_take_literal_records(fused):
    def body(g, draft):
        text = task(g, improve, draft).result.get(lambda d: d.text)
        return gather({"new": text, "was_good": draft.get(lambda d: d.good)})

    dag = DagDef("d")
    results = for_each(dag.group("g", fused=fused), [Draft("a"), Draft("b", True)], body)
    task(dag, describe, results, id="end")
    assert value_at_the_end(dag) == repr(
        [{"new": "a+", "was_good": False}, {"new": "b+", "was_good": True}]
    )


def test_a_literal_item_arrives_as_the_type_that_its_task_declares(fused):
    def weekday(day: tuple[date, int]) -> int:
        return day[0].weekday() + day[1]

    dag = DagDef("d")
    days = [(date(2026, 1, 5), 10), (date(2026, 1, 7), 20)]
    results = for_each(dag.group("g", fused=fused), days, lambda g, day: task(g, weekday, day))
    task(dag, describe, results, id="end")
    assert value_at_the_end(dag) == "[10, 22]"


@pytest.mark.parametrize(("rule", "ending"), [("all_success", "skipped"), ("none_failed", 6)])
def test_a_skip_holds_back_only_its_own_item(fused, rule, ending):
    dag = DagDef("d")
    batching = {"batch": 3} if fused else {}
    body = lambda g, item: task(g, add, task(g, only_odd, item))  # noqa: E731
    results = for_each(dag.group("g", fused=fused), task(dag, numbers, 5), body, **batching)
    task(dag, total, results, id="end", trigger_rule=rule)
    assert value_at_the_end(dag) == ending


def test_no_items_skip_the_group_and_what_follows(fused):
    dag = DagDef("d")
    group = dag.group("g", fused=fused)
    task(dag, total, for_each(group, task(dag, numbers, 0), lambda g, n: task(g, add, n)), id="end")
    assert value_at_the_end(dag) == "skipped"


def test_a_mock_stands_in_for_one_step(fused):
    dag = DagDef("d")
    body = lambda g, item: task(g, add, task(g, only_odd, item))  # noqa: E731
    task(dag, total, for_each(dag.group("g", fused=fused), [1, 2], body))
    assert testing.run(dag, mocks={"g.only_odd": lambda value: value * 10})["total"].value == 32


@pytest.mark.parametrize(("limit", "ending"), [(3, "'++'"), (2, "upstream_failed")])
def test_a_loop_stops_when_until_is_true_and_fails_at_its_limit(fused, limit, ending):
    dag = DagDef("d")
    best = repeat(
        dag.group("g", fused=fused),
        None,
        lambda g, draft: task(g, improve, draft),
        until=lambda draft: draft.get(lambda d: d.good),
        max_iterations=limit,
    )

    def text(draft: Draft | None) -> str:
        return repr(draft and draft.text)

    task(dag, text, best, id="end")
    assert value_at_the_end(dag) == ending
    passes = testing.run(dag)["g.improve"].passes
    assert [each.value.text for each in passes] == ["", "+", "++"][:limit]


def test_a_loop_can_start_from_a_variable_and_map_over_its_own_value(fused):
    def body(g, values):
        return for_each(g.group("items"), values, lambda inner, value: task(inner, add, value))

    dag = DagDef("d")
    result = repeat(
        dag.group("g", fused=fused), variable("start", list[int]), body, max_iterations=3
    )
    task(dag, describe, result, id="end")
    assert value_at_the_end(dag, start=[1, 5]) == "[4, 8]"


def test_each_pass_has_its_own_tries_and_state(fused):
    def count(ctx: Context, client: Client, value: int) -> int:
        seen = client.task_state.get("seen", int, default=0) + 1
        client.task_state.set("seen", seen)
        if ctx.try_number == 1:
            raise ConnectionError
        return value * 10 + seen

    def body(g, value):
        return task(g, count, value, retries=1, retry_delay="PT0S")

    dag = DagDef("d")
    task(dag, add, repeat(dag.group("g", fused=fused), 0, body, max_iterations=3), 0, id="end")
    assert value_at_the_end(dag) == 222


@pytest.mark.parametrize("batch", [None, 2])
def test_a_failure_before_a_fused_group_with_no_items_still_fails_the_run(batch):
    def broken() -> int:
        raise ValueError

    dag = DagDef("d")
    more = task(dag, broken)

    def body(g, item):
        return task(g, add, task(g, add, item), more, id="again")

    task(dag, total, for_each(dag.group("g", fused=True), task(dag, numbers, 0), body, batch=batch))
    assert testing.run(dag).state == run_lowered(dag).state == "failed"


@pytest.mark.parametrize("run", [testing.run, run_lowered])
@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("pages", [["a", None, "b"], [None, "a", None]], ids=["between", "last"])
def test_a_pass_may_give_none(run, fused, pages):
    given = []

    def fetch(cursor: str | None) -> str | None:
        given.append(cursor)
        return pages[len(given) - 1]

    dag = DagDef("d")
    group = dag.group("g", fused=fused)
    task(dag, describe, repeat(group, None, lambda g, at: task(g, fetch, at), max_iterations=3))
    assert (run(dag)["describe"].value, given) == (repr(pages[-1]), [None, *pages[:-1]])
