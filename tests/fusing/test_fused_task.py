"""One Airflow task with many steps and items: what it fetches, remembers, logs and waits for."""

import logging
import threading
import time
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any
from unittest import mock

import pytest

from dagwire import Client, Context, DagDef, Defer, TaskCancelledError, each, for_each, testing
from dagwire._execution.services import Outcome
from dagwire._fusing import journal, step_log
from dagwire._fusing.attempt import FusedAttempt
from dagwire._fusing.waits import request_in, retry_seconds, wait_details
from dagwire._memory import services
from tests.fusing.building import add, numbers, task, total
from tests.fusing.lowered import run_lowered
from tests.timeouts import run_out_of_time


def spy(cls, method):
    return mock.patch.object(cls, method, autospec=True, side_effect=getattr(cls, method))


def test_a_batch_fetches_its_own_items_and_makes_no_request_for_each():
    def priced(client: Client, value: int) -> int:
        return value * int(client.get_variable("rate"))

    dag = DagDef("d")
    task(dag, total, task(dag, priced, each(task(dag, numbers, 1000), batch=400)))
    with (
        spy(services.MemoryXComs, "get") as gets,
        spy(services.MemoryXComs, "set") as sets,
        spy(services._Secrets, "get_variable") as variables,
    ):
        result = run_lowered(dag, testing.World({"rate": 2}))
    assert (result["total"].value, len(result["priced"].instances)) == (999_000, 3)
    read = {call.args[1] for call in gets.call_args_list if call.args[0].run.map_index >= 0}
    assert {key.removeprefix("dagwire_exact_") for key in read} == {
        f"dagwire_batch_{index}" for index in range(3)
    }
    assert sets.call_count < 20 and variables.call_count < 10


@pytest.mark.parametrize("run", [testing.run, run_lowered])
def test_concurrency_runs_that_many_items_at_once_and_keeps_their_order(run):
    barrier, running, most = threading.Barrier(4, timeout=20), set(), []

    def meet(ctx: Context, value: int) -> int:
        running.add(value)
        barrier.wait()
        most.append(len(running))
        time.sleep(0.01 * (4 - value % 4))
        running.discard(value)
        return ctx.map_index

    def collect(values: list[int]) -> list[int]:
        return values

    dag = DagDef("d")
    task(dag, collect, task(dag, meet, each(task(dag, numbers, 8), batch=4, concurrency=4)))
    assert (run(dag)["collect"].value, max(most)) == (list(range(8)), 4)


@pytest.mark.parametrize("run", [testing.run, run_lowered])
def test_each_item_has_its_own_retries_timeout_and_callbacks(run):
    heard = []

    def uneven(ctx: Context, value: int) -> int:
        if value == 1 and ctx.try_number == 1:
            run_out_of_time()
            time.sleep(30)
        if value == 2:
            raise ValueError("never")
        return value

    def note(kind):
        return lambda ctx: heard.append((kind, ctx.task_id, ctx.map_index, ctx.try_number))

    callbacks = {f"on_{kind}_callback": note(kind) for kind in ("success", "retry", "failure")}
    limits = {"retries": 1, "retry_delay": "PT0S", "execution_timeout": "PT1H"}
    dag = DagDef("d")
    results = task(dag, uneven, each([0, 1, 2, 3], batch=4), **limits, **callbacks)
    task(dag, total, results, trigger_rule="all_done")
    result = run(dag)
    assert (result["uneven"].state, result["total"].value) == ("failed", 4)
    assert [(kind, index, tries) for kind, _, index, tries in heard] == [
        *[("success", 0, 1), ("retry", 1, 1), ("success", 1, 2)],
        *[("retry", 2, 1), ("failure", 2, 2), ("success", 3, 1)],
    ]


def test_items_wait_out_their_short_retry_delays_together():
    def flaky(ctx: Context, value: int) -> int:
        if ctx.try_number == 1:
            raise ConnectionError
        return value

    dag = DagDef("d")
    items = each(list(range(100)), batch=100)
    task(dag, total, task(dag, flaky, items, retries=1, retry_delay="PT0.3S"))
    began = time.monotonic()
    assert run_lowered(dag)["total"].value == 4950
    assert 0.3 <= time.monotonic() - began < 15


def test_a_finished_step_is_saved_within_moments_while_the_next_one_runs():
    def waits_for_a_save(values: list[int]) -> None:
        deadline = time.monotonic() + 10
        while "dagwire.progress" not in repr(world.state) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert time.monotonic() < deadline

    dag, world = DagDef("d"), testing.World()
    group = dag.group("g", fused=True)
    task(group, waits_for_a_save, task(group, numbers))
    assert run_lowered(dag, world).state == "success"


def test_sigterm_stops_the_running_step_and_the_retry_resumes():
    calls = Counter()

    def work(ctx: Context, value: int) -> int:
        calls[value] += 1
        if (value, ctx.try_number) == (2, 1):
            started.call_args.args[0].cancel(TaskCancelledError("the task got SIGTERM"))
            time.sleep(30)
        return value

    dag = DagDef("d")
    task(dag, total, task(dag, work, each([0, 1, 2, 3], batch=4), retries=1))
    with spy(FusedAttempt, "run") as started:
        result = run_lowered(dag)
    assert (result["total"].value, result["work"].tries) == (6, 2)
    assert calls == {0: 1, 1: 1, 2: 2, 3: 1}


@pytest.mark.parametrize("clear_empties_the_store", [False, True])
def test_a_long_journal_is_read_back_whole_and_then_erased(monkeypatch, clear_empties_the_store):
    monkeypatch.setattr(journal, "_SMALL_CHUNK", 2_000)
    calls, broken = Counter(), {599}

    def text(value: int) -> str:
        calls[value] += 1
        return f"é\n{value}" * 20

    def length(ctx: Context, text: str) -> int:
        if ctx.map_index in broken:
            raise ValueError("broken")
        return len(text)

    def body(g, value):
        return task(g, length, task(g, text, value))

    dag, world = DagDef("d"), testing.World()
    items = task(dag, numbers, 600)
    task(dag, total, for_each(dag.group("g", fused=True), items, body, batch=600))
    failed = run_lowered(dag, world, run_id="r")["g"]
    assert "step 'g.length', item 599 failed: ValueError: broken" in str(failed.error)
    assert sum(map(len, world.state.values())) > 5
    broken.clear()
    if clear_empties_the_store:
        world.state.clear()
    again = run_lowered(dag, world, run_id="r", earlier_tries=1, cleared=["g"])
    assert again["total"].value == sum(20 * len(f"é\n{value}") for value in range(600))
    assert set(calls.values()) == {1}
    assert not any(world.state.values())


def test_a_setup_that_was_torn_down_runs_again_with_the_work_that_failed():
    calls, broken = [], [True]

    def step(ctx: Context) -> None:
        calls.append(ctx.task_id)
        if ctx.task_id == "g.work" and broken:
            raise ValueError

    dag, world = DagDef("d"), testing.World()
    group = dag.group("g", fused=True)
    task(group, step, id="aside")
    setup = task(group, step, id="open").setup()
    work = task(group, step, id="work").depends_on(setup)
    task(group, step, id="close").teardown().depends_on(setup, work)
    assert run_lowered(dag, world, run_id="r").state == "failed"
    del calls[:], broken[:]
    assert run_lowered(dag, world, run_id="r", earlier_tries=1).state == "success"
    assert calls == ["g.open", "g.work", "g.close"]


def test_the_log_has_a_section_for_each_step_and_shows_progress(caplog, monkeypatch):
    monkeypatch.setattr(step_log, "SECONDS_BETWEEN_PROGRESS_LINES", 0)
    dag = DagDef("d")
    group = dag.group("g", fused=True)
    task(group, add, each(task(group, numbers, 2)))
    with caplog.at_level(logging.INFO, "dagwire"):
        run_lowered(dag)
    assert [line.partition(" in ")[0] for line in caplog.messages] == [
        *["::group::g.numbers", "::endgroup::", "g.numbers: success"],
        *["::group::g.add", "g.add: 1 of 2 items", "g.add: 2 of 2 items"],
        *["::endgroup::", "g.add: 2 success"],
    ]


@pytest.mark.parametrize("run", [testing.run, run_lowered])
def test_a_step_can_be_looked_up_only_inside_its_own_task(run):
    def note(client: Client) -> None:
        client.set_xcom("rows", 7)

    def look(client: Client) -> int:
        return client.get_xcom("rows", task_id="g.note", type=int, default=0)

    dag = DagDef("d")
    group = dag.group("g", fused=True)
    noted = task(group, note)
    inside = task(group, look).depends_on(noted)
    task(dag, add, inside)
    task(dag, look).depends_on(inside)
    result = run(dag)
    assert result["add"].value == 8
    assert "pass its result as an argument" in str(result["look"].error)


def test_a_remembered_defer_has_the_arguments_that_the_step_gave():
    kwargs = {
        "moments": (datetime(2026, 1, 2, 3, tzinfo=UTC), date(2026, 1, 2)),
        "more": {"every": timedelta(seconds=2), "limit": Decimal("1.10"), "ids": {1}},
    }
    request = Defer("a.Trigger", kwargs, timeout="PT1M")
    again = request_in(wait_details(Outcome("deferred", request=request)))
    assert vars(again) == vars(request)


def test_a_retry_delay_grows_up_to_its_limit():
    options = {"retry_delay": timedelta(seconds=4), "retry_exponential_backoff": 2}
    options["max_retry_delay"] = timedelta(seconds=20)
    delays = [
        retry_seconds(options, Outcome("up_for_retry"), earlier) for earlier in (0, 1, 2, 999)
    ]
    assert delays == [4, 8, 16, 20]


@pytest.mark.parametrize("kind", [Any, list[int], list[Any], dict[str, Any]], ids=str)
def test_steps_share_no_values(kind):
    kept = {"rows": [1]} if kind == dict[str, Any] else [1]
    sent = repr(kept)

    def give() -> kind:
        return kept

    def spoil(value: kind) -> None:
        for held in (value, kept):
            (held["rows"] if isinstance(held, dict) else held).append(2)

    def show(value: kind) -> str:
        return repr(value)

    dag = DagDef("d")
    group = dag.group("g", fused=True)
    given = task(group, give)
    task(group, show, given).depends_on(task(group, spoil, given))
    world = testing.World()
    run_lowered(dag, world, run_id="r")
    assert world.xcoms[("d", "r", "g"), -1]["return_value"] == sent
