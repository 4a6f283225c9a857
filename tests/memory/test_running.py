"""The executor and the in-memory scheduler, through dagwire.testing.run."""

import asyncio
import functools
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any, Literal

import pytest

import dagwire
from dagwire import (
    ArgName,
    Ask,
    Asset,
    Client,
    Context,
    DagDef,
    DagError,
    Defer,
    Fail,
    Reschedule,
    Retry,
    Skip,
    TaskDef,
    TaskInput,
    each,
    gather,
    variable,
)
from dagwire._execution import cancellation
from dagwire._execution.secrets import spellings
from dagwire.testing import World, run


def dag_of(*tasks, id="d", **options):
    dag = functools.reduce(DagDef.add_task, tasks, DagDef(id))
    return functools.reduce(lambda dag, pair: dag.config(*pair), options.items(), dag)


def task(function, *inputs, id=None, **options):
    made = TaskDef(id or function.__name__, function).inputs(*inputs)
    return functools.reduce(lambda made, pair: made.config(*pair), options.items(), made)


def alone(function, *inputs, given=None, **options):
    return run(dag_of(task(function, *inputs, **options)), **(given or {}))[function.__name__]


def states(result):
    return {id: task.state for id, task in result.tasks.items()}


def success() -> int:
    return 1


def failed() -> int:
    raise ValueError("boom")


def skipped() -> int:
    raise Skip("not today")


def echo(value: Any) -> Any:
    return value


# By upstream states (success, failed, skipped): runs, Skipped or Upstream_failed.
UPSTREAMS = ["ss", "sf", "sk", "ff", "fk", "kk"]
VERDICTS = {
    "all_success": "rUSUUS",
    "all_failed": "SSSrSS",
    "all_done": "rrrrrr",
    "all_done_min_one_success": "rrSUSS",
    "all_skipped": "SSSSSr",
    "one_success": "rrrUUS",
    "one_failed": "SrSrrS",
    "one_done": "rrrrrS",
    "none_failed": "rUrUUr",
    "none_failed_min_one_success": "rUrUUS",
    "none_skipped": "rrSrSS",
    "always": "rrrrrr",
    "all_done_setup_success": "rrrrrr",
}


@pytest.mark.parametrize("rule", VERDICTS)
def test_each_trigger_rule(rule):
    bodies = {"s": success, "f": failed, "k": skipped}
    letters = {"success": "r", "skipped": "S", "upstream_failed": "U"}
    seen = ""
    for pair in UPSTREAMS:
        first = [task(bodies[letter], id=f"up{n}") for n, letter in enumerate(pair)]
        last = task(success, id="last", trigger_rule=rule).depends_on(*first)
        seen += letters[run(dag_of(*first, last))["last"].state]
    assert seen == VERDICTS[rule]


def test_a_missing_result_gives_none_or_the_default_or_fails_by_name():
    def nothing() -> Any: ...
    def optional(n: int | None = 5) -> str:
        return repr(n)

    def defaulted(n: int = 5) -> int:
        return n

    def required(n: int) -> None: ...

    source = task(nothing)
    result = run(dag_of(source, *(task(f, source) for f in (optional, defaulted, required))))
    assert (result["optional"].value, result["defaulted"].value) == ("None", 5)
    assert isinstance(result["required"].error, dagwire.MissingXComError)
    assert "'n' from upstream 'nothing'" in str(result["required"].error)


def test_a_payload_that_does_not_fit_names_task_parameter_and_path():
    def total(amounts: list[int]) -> None: ...

    source = task(echo, [1, "2"])
    error = str(run(dag_of(source, task(total, source)))["total"].error)
    assert all(part in error for part in ("'total'", "'amounts'", "$[1]"))


def test_a_result_that_does_not_fit_fails_the_task_that_returned_it():
    def wrong() -> list[float]:
        return [1.0, float("nan")]

    assert "NaN cannot be stored as JSON at `$[1]`" in str(alone(wrong).error)


def test_a_task_cannot_change_what_another_receives():
    def mutate(values: Any) -> int:
        values.append(0)
        return len(values)

    source = task(echo, [1])
    result = run(dag_of(source, task(mutate, source, id="a"), task(mutate, source, id="b")))
    assert (result["a"].value, result["b"].value, result["echo"].value) == (2, 2, [1])


def test_retries_keep_state_clear_xcoms_and_do_not_sleep():
    def flaky(ctx: Context, client: Client) -> list[Any]:
        seen = [ctx.try_number, client.get_xcom("note", default=None)]
        client.set_xcom("note", "left over")
        if not client.task_state.get("tried", bool, default=False):
            client.task_state.set("tried", True)
            raise OSError
        return seen

    result = alone(flaky, retries=3, retry_delay="P1D")
    assert (result.value, result.tries, result.error) == ([2, None], 2, None)


@pytest.mark.parametrize(
    ("raised", "state", "tries"),
    [
        (ValueError(), "failed", 3),
        (SystemExit(0), "failed", 3),
        (Retry(after="PT0S"), "failed", 3),
        (Fail("no use"), "failed", 1),
        (Skip(), "skipped", 1),
    ],
)
def test_what_a_task_raises_decides_its_state(raised, state, tries):
    def body() -> None:
        raise raised

    result = alone(body, retries=2)
    assert (result.state, result.tries, result.error) == (state, tries, raised)


def test_a_retry_policy_decides_from_the_exception():
    def policy(error):
        return Fail("permanent") if isinstance(error, ValueError) else None

    result = alone(failed, retries=2, retry_policy=policy)
    assert (result.state, result.tries, str(result.error)) == ("failed", 1, "boom")


def test_callbacks_follow_each_attempt_and_one_that_raises_changes_nothing(caplog):
    seen = []

    def note(kind):
        return lambda ctx: (seen.append((kind, ctx.try_number, str(ctx.error))), 1 / 0)

    hooks = {f"on_{kind}_callback": note(kind) for kind in ("success", "retry", "failure")}
    assert alone(failed, retries=1, **hooks).state == "failed"
    assert alone(success, **hooks).state == "success"
    assert seen == [("retry", 1, "boom"), ("failure", 2, "boom"), ("success", 1, "None")]
    assert caplog.text.count("ZeroDivisionError") == 3


def sleeps() -> None:
    time.sleep(60)


async def awaits() -> None:
    await asyncio.sleep(60)


def watches(ctx: Context) -> None:
    assert ctx.cancelled.wait(60)


def swallows_everything() -> None:
    while True:
        try:
            time.sleep(60)
        except BaseException:
            continue


def ignores_alarms() -> None:
    previous = signal.signal(signal.SIGALRM, signal.SIG_IGN)
    try:
        time.sleep(60)
    finally:
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.timeout(30, method="thread")
@pytest.mark.parametrize("body", [sleeps, awaits, watches, swallows_everything, ignores_alarms])
def test_execution_timeout_stops_any_body(body, monkeypatch):
    monkeypatch.setattr(cancellation, "_SECONDS_TO_CLEAN_UP", 0.1)
    result = alone(body, execution_timeout=timedelta(milliseconds=100))
    assert (result.state, type(result.error)) == ("failed", dagwire.TaskTimeoutError)


def test_a_run_off_the_main_thread_times_out_too():
    def spins() -> None:
        while True:
            time.sleep(0.01)

    with ThreadPoolExecutor() as pool:
        result = pool.submit(alone, spins, execution_timeout="PT0.1S").result(30)
    assert isinstance(result.error, dagwire.TaskTimeoutError)


def test_an_async_task_runs_from_inside_an_event_loop():
    async def body() -> str:
        return dagwire.get_context().task_id

    async def notebook():
        return alone(body)

    assert asyncio.run(notebook()).value == "body"


def test_client_and_context_are_reachable_from_the_bodys_threads():
    def body(client: Client, ctx: Context) -> list[bool]:
        def same(_):
            return dagwire.get_client() is client and dagwire.get_context() is ctx

        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(same, range(8)))

    assert alone(body).value == [True] * 8
    with pytest.raises(RuntimeError, match="only while a task is running"):
        dagwire.get_client()


def test_the_context_describes_the_task_and_a_manual_run():
    def body(ctx: Context) -> list[Any]:
        return [ctx.task_def.id, ctx.task_def.options, ctx.logical_date, ctx.map_index]

    assert alone(body, retries=2).value == ["body", {"retries": 2}, None, -1]


def test_variables_connections_and_misses():
    def body(client: Client) -> list[Any]:
        client.set_variable("made", {"a": 1})
        client.delete_variable("gone")
        for miss in (client.get_variable, client.get_connection, client.task_state.get):
            with pytest.raises(dagwire.NotFoundError):
                miss("gone")
        db = client.get_connection("db")
        return [client.get_variable("made"), db.conn_type, db.password, db.port, db.extra_dejson]

    world = World({"gone": "x"}, {"db": "postgresql://me:p%40ss!@host:5432/shop?token=abcdef"})
    result = alone(body, given={"world": world})
    assert result.value == ['{"a":1}', "postgres", "p@ss!", 5432, {"token": "abcdef"}]
    assert world.masked("p@ss! p%40ss%21 abcdef host") == "*** *** *** host"
    assert json.dumps('sé"cret')[1:-1] in spellings('sé"cret')


@pytest.mark.parametrize(
    "start",
    [
        "https://lake.invalid/a.csv?X-Amz-Expires=60&X-Amz-Signature=",
        "https://lake.invalid/a.csv?X-Amz-Security-Token=",
        "https://lake.invalid/a.csv?sv=2024&sig=",
        "https://hooks.slack.com/services/",
    ],
)
def test_the_key_in_a_variables_url_is_masked(start):
    def body(client: Client) -> None:
        client.get_variable("address")

    world = World({"address": f"{start}hunter2hunter2"})
    assert alone(body, given={"world": world}).state == "success"
    assert world.masked(f"cannot reach {start}hunter2hunter2") == f"cannot reach {start}***"


@pytest.mark.parametrize(
    ("value", "retention", "days", "message"),
    [
        (1, timedelta(0), "30", "above zero"),
        (1, None, "soon", "default_retention_days"),
        (None, None, "30", "cannot hold None"),
        (float("nan"), dagwire.NEVER_EXPIRE, "30", "NaN"),
    ],
)
def test_bad_state_fails_before_anything_is_stored(monkeypatch, value, retention, days, message):
    def body(client: Client) -> None:
        client.task_state.set("key", value, retention)

    monkeypatch.setenv("AIRFLOW__STATE_STORE__DEFAULT_RETENTION_DAYS", days)
    world = World()
    assert message in str(alone(body, given={"world": world}).error)
    assert not any(world.state.values())


@pytest.mark.parametrize("key", ["a?b", "a#b", "%41", "a/../b"])
def test_a_key_that_airflow_would_mangle_is_refused(key):
    def body(client: Client) -> None:
        client.set_xcom(key, 1)

    assert "key cannot hold" in str(alone(body).error)


def test_mapping_gives_cross_products_chains_and_keeps_none_in_place():
    def label(letter: str, n: int) -> str | None:
        return None if n == 2 else f"{letter}{n}"

    letters = task(echo, ["a", "b"], id="letters")
    labels = task(label, each(letters.result), each([1, 2, 3]))
    again = task(echo, each(labels.result), id="again")
    result = run(dag_of(letters, labels, again, task(echo, again)))
    assert result["echo"].value == result["label"].value == ["a1", None, "a3", "b1", None, "b3"]


def test_mapping_over_nothing_skips_the_task_and_its_reducer():
    mapped = task(echo, each([]), id="mapped")
    result = run(dag_of(mapped, task(echo, mapped)))
    assert (result.state, states(result)) == ("success", {"mapped": "skipped", "echo": "skipped"})


def test_what_all_items_share_is_decoded_once():
    built = []

    @dataclass
    class Batch:
        items: list[int]
        scale: int

        def __post_init__(self):
            built.append(self)

    def times(n: int, scale: int) -> int:
        return n * scale

    dag = dag_of(params=Batch(list(range(100)), 2))
    dag.add_task(
        task(times, each(dag.params.get(lambda p: p.items)), dag.params.get(lambda p: p.scale))
    )
    assert run(dag)["times"].value[-1] == 198
    assert len(built) < 10


def test_each_item_has_its_own_retries():
    def flaky(ctx: Context, needs: int) -> int:
        assert ctx.try_number >= needs
        return ctx.map_index

    result = alone(flaky, each([1, 2, 3]), retries=1)
    assert [(i.state, i.tries) for i in result.instances] == [
        ("success", 1),
        ("success", 2),
        ("failed", 2),
    ]
    assert result.state == "failed"


def test_a_branch_skips_one_side_and_the_join_gets_none_for_it():
    def join(sides: list[int | None]) -> list[int | None]:
        return sides

    mode = task(echo, "full", id="mode")
    full = task(success, id="full").when(mode.result.equals("full"))
    quick = task(success, id="quick").when(mode.result.equals("quick"))
    both = task(join, gather([full, quick]), trigger_rule="none_failed_min_one_success")
    assert run(dag_of(mode, full, quick, both))["join"].value == [1, None]


def test_a_condition_that_was_never_decided_does_not_let_its_task_run():
    def decide() -> bool:
        raise Skip

    decider = task(decide)
    guarded = task(success, trigger_rule="none_failed").when(decider)
    assert run(dag_of(decider, guarded))["success"].state == "skipped"


def test_a_variable_is_read_after_the_upstream_that_sets_it():
    def enable(client: Client) -> None:
        client.set_variable("on", True)

    guarded = task(echo, variable("limit", int, default=10)).when(variable("on", bool))
    first = task(enable)
    assert run(dag_of(guarded.depends_on(first), first))["echo"].value == 10


@dataclass
class Params:
    day: date
    mode: Literal["full", "quick"] = "quick"


def test_params_are_typed_and_a_bad_one_is_refused_before_any_body_runs():
    ran = []

    def body(day: date) -> None:
        ran.append(day)

    dag = dag_of(params=Params)
    dag.add_task(task(body, dag.params.get(lambda p: p.day)))
    for bad, message in [
        ({}, "missing required field `day`"),
        ({"day": "2026-01-02", "mode": "slow"}, "'mode' does not fit"),
        ({"dya": "2026-01-02"}, "did you mean 'day'"),
    ]:
        with pytest.raises(DagError, match=message):
            run(dag, params=bad)
    run(dag, params=Params(date(2026, 1, 2)))
    assert ran == [date(2026, 1, 2)]


def test_teardown_and_alert_run_after_a_failure_and_the_run_stays_failed():
    up = task(success, id="up").setup()
    work = task(failed).depends_on(up)
    down = task(echo, up, id="down").depends_on(work).teardown()
    result = run(dag_of(task(success, id="alert").on_failure(), up, work, down))
    assert (result.state, result["down"].value, result["alert"].state) == ("failed", 1, "success")


def test_a_failed_setup_stops_its_work_and_teardown_and_alerts():
    up = task(failed).setup()
    work = task(success, id="work").depends_on(up)
    later = task(success, id="later", trigger_rule="all_done").depends_on(work)
    down = task(success, id="down").depends_on(up, later).teardown()
    result = run(dag_of(up, work, later, down, task(success, id="alert").on_failure()))
    assert list(states(result).values()) == ["failed", *["upstream_failed"] * 3, "success"]


def test_fail_fast_and_dagrun_timeout_skip_what_is_left():
    def slow() -> None:
        time.sleep(0.05)

    for first, options in [(failed, {"fail_fast": True}), (slow, {"dagrun_timeout": "PT0.01S"})]:
        result = run(dag_of(task(first), task(success), **options))
        assert (result.state, result["success"].state) == ("failed", "skipped")


def test_mocks_stand_in_for_bodies_and_are_checked():
    def double(client: Client, n: int) -> int: ...

    source = task(failed)
    dag = dag_of(source, task(double, source))
    for mock in (lambda n: n * 2, lambda value: value * 2, lambda client, n: n * 2, 6):
        assert run(dag, mocks={"failed": 3, "double": mock})["double"].value == 6
    assert "does not fit int" in str(run(dag, mocks={"failed": "3"})["failed"].error)
    assert isinstance(run(dag, mocks={"failed": OSError})["failed"].error, OSError)
    with pytest.raises(DagError, match="did you mean 'double'"):
        run(dag, mocks={"duble": 1})


def waits(ctx: Context) -> Any:
    if ctx.event is None:
        raise Defer("some.Trigger", {"moment": datetime(2026, 1, 1, tzinfo=UTC)})
    return ctx.event


def asks(ctx: Context) -> str:
    if ctx.answer is None:
        raise Ask("Ship it?", options=["yes", "no"])
    return ctx.answer


def test_a_test_supplies_the_event_or_the_answer_and_nothing_waits_without_one():
    assert alone(waits, given={"events": {"waits": {"ok": 1}}}).value == {"ok": 1}
    assert alone(asks, given={"answers": {"asks": "yes"}}).value == "yes"
    assert "events=" in str(alone(waits).error)
    assert "answers=" in str(alone(asks).error)
    assert "not one of" in str(alone(asks, given={"answers": {"asks": "maybe"}}).error)


@pytest.mark.parametrize("timeout", [timedelta(hours=2), None])
def test_a_task_that_is_never_ready_ends(timeout):
    def poll() -> None:
        raise Reschedule(timedelta(hours=1), timeout=timeout)

    result = alone(poll)
    assert (type(result.error), result.tries) == (dagwire.TaskTimeoutError, 1)


def test_a_triggered_dag_runs_while_its_caller_is_rescheduled():
    def start(client: Client) -> list[str]:
        state = client.get_dag_run_state("other", client.trigger_dag("other", run_id="once"))
        if state == "queued":
            raise Reschedule(timedelta(minutes=1))
        return [state]

    result = run(dag_of(task(start)), dags=[dag_of(task(failed), id="other")])
    assert (result["start"].value, len(result.triggered)) == (["failed"], 1)
    assert isinstance(alone(start).error, dagwire.DagNotFoundError)


def test_runs_that_share_a_world_share_asset_events_and_state():
    orders = Asset("orders")

    def advance(client: Client, ctx: Context) -> list[Any]:
        mark = client.asset_state(orders).get("mark", int, default=0) + 1
        client.asset_state(orders).set("mark", mark)
        ctx.emit(orders, {"mark": mark})
        return [event.extra for event in client.asset_events(orders)]

    given = {"world": World()}
    seen = [alone(advance, outlets=[orders], given=given).value for _ in range(3)]
    assert seen[-1] == [{"mark": 1}, {"mark": 2}]
    assert "is not an outlet" in str(alone(advance).error)


class Job(TaskInput):
    label: Annotated[str, ArgName("run_label")]
    max_rows: int = 10


def test_a_task_input_is_decoded_whole_from_its_one_wired_input():
    def body(client: Client, job: Job) -> list[Any]:
        return [job.label, job.max_rows, client.has_arg("job"), client.has_arg(1)]

    assert alone(body, Job("a", 3)).value == ["a", 3, True, False]
    assert alone(body, {"runLabel": "b"}).value == ["b", 10, True, False]


def test_a_ref_to_an_asset_reads_the_state_of_that_asset():
    def remember(client: Client) -> None:
        client.asset_state(Asset("orders", "s3://lake/orders")).set("cursor", 7)

    def recall(client: Client) -> int:
        return client.asset_state(Asset.ref("orders")).get("cursor", int, default=0)

    world = dagwire.testing.World()
    dagwire.testing.run_task(remember, world=world)
    assert dagwire.testing.run_task(recall, world=world).value == 7


def test_a_retry_starts_the_timeout_of_a_reschedule_again():
    tries = []

    def poll(ctx: Context) -> None:
        tries.append(ctx.try_number)
        if tries.count(ctx.try_number) < 3:
            raise Reschedule(timedelta(minutes=1), timeout=timedelta(minutes=3))
        if ctx.try_number == 1:
            raise ConnectionError

    dag = DagDef("d").add_task(TaskDef("poll", poll).config("retries", 1))
    assert dagwire.testing.run(dag).state == "success"


@pytest.mark.parametrize("fused", [False, True])
def test_a_task_of_a_for_each_may_leave_every_parameter_to_its_default(fused):
    def ping(seconds: int = 5) -> int:
        return seconds

    def body(group, item):
        group.add_task(task := TaskDef("ping", ping))
        return task

    dag = DagDef("d")
    dagwire.for_each(dag.group("g", fused=fused), ["a", "b"], body)
    assert dagwire.testing.run(dag)["g.ping"].value == [5, 5]


class Paging(dagwire.TaskInput):
    limit: int = 100


FEW = Paging(limit=5)


def test_a_task_input_that_is_not_wired_keeps_the_default_of_its_parameter():
    def fetch(paging: Paging = FEW) -> int:
        return paging.limit

    assert dagwire.testing.run_task(fetch).value == 5


class Price(dagwire.TaskInput):
    cents: int

    def __post_init__(self):
        self.cents *= 100


class LongPaging(Paging):
    pages: int = 3


def test_a_task_input_arrives_as_it_was_sent():
    def charge(price: Price) -> int:
        return price.cents

    def fetch(paging: Paging) -> str:
        return repr(paging)

    assert dagwire.testing.run_task(charge, {"price": Price(2)}).value == 200
    assert dagwire.testing.run_task(fetch, {"paging": LongPaging()}).value == repr(LongPaging())


def test_a_mock_for_a_group_of_our_own_tasks_is_refused_and_not_ignored():
    def charge() -> None:
        pytest.fail("the real task has run")

    dag = DagDef("d")
    dag.group("billing", fused=True).add_task(TaskDef("charge", charge))
    with pytest.raises(DagError, match="'billing' is a group"):
        dagwire.testing.run(dag, mocks={"billing": None})


def test_a_runs_dates_are_in_utc_as_on_airflow():
    def days(ctx: Context) -> list[date]:
        return [each.date() for each in (ctx.logical_date, ctx.data_interval_end)]

    dag = DagDef("d").config("schedule", dagwire.Intervals("@daily")).add_task(TaskDef("t", days))
    midnight = datetime.fromisoformat("2026-01-01T00:00:00+09:00")
    result = dagwire.testing.run(dag.config("timezone", "Asia/Tokyo"), logical_date=midnight)
    assert result["t"].value == [date(2025, 12, 31), date(2026, 1, 1)]
