"""What a real operator can do in memory, and what it leaves alone."""

import asyncio
import logging
import os
import signal
import sys
from datetime import UTC, datetime, timedelta

import pytest
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import BaseHook, BaseNotifier, BaseOperator, Variable, task, task_group
from airflow.sdk.execution_time import task_runner
from airflow.triggers.base import BaseTrigger, TaskSuccessEvent, TriggerEvent
from airflow.utils.session import create_session
from sqlalchemy import text

from dagwire import Asset, DagDef, DagError, TaskDef, each, for_each, repeat, testing
from dagwire.airflow import to_dag
from tests.serialization.steps_ref import AnyShapeRef

ours = AnyShapeRef.build

MARCH = datetime(2026, 3, 1, tzinfo=UTC)


def bash(command, task_id="sh", **options):
    return BashOperator(task_id=task_id, bash_command=command, **options)


def run(factory, **given):
    return testing.run(ours(lambda f: f.operator(factory)), operators=True, **given)


def test_an_item_reaches_templates_through_params():
    def say(row):
        return bash("echo {{ params.table }} {{ params.n }}", params={"table": row["t"], "n": 1})

    dag = ours(lambda f: f.expand.operator(say, each([{"t": "a"}, {"t": "b"}]), returns=str))
    assert testing.run(dag, operators=True)["sh"].value == ["a 1", "b 1"]


def test_without_the_flag_nothing_runs_and_the_error_names_it(tmp_path):
    dag = ours(lambda f: f.operator(lambda: bash(f"touch {tmp_path}/ran")))
    with pytest.raises(DagError, match="operators=True, or --operators"):
        testing.run(dag)
    assert testing.run(dag, operators=True, mocks={"sh": None}).state == "success"
    assert not (tmp_path / "ran").exists()


def test_a_real_operator_reads_the_keys_of_a_mocked_one():
    def factory():
        parts = task(task_id="split", multiple_outputs=True)(lambda: 1 / 0)()
        return bash("echo $N", env={"N": parts["n"]})

    assert run(factory, mocks={"split": {"n": "7"}})["sh"].value == "7"


def test_a_missing_date_says_how_to_give_one():
    assert "--logical-date" in run(lambda: bash("echo {{ ds }}"))["sh"].error.__notes__[0]


def test_the_process_is_left_as_it_was(tmp_path):
    @task(execution_timeout=timedelta(seconds=30))
    def untidy():
        os.environ["LEFT_BEHIND"] = "1"
        os.chdir(tmp_path)

    def process():
        handlers = [signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGALRM)]
        has_alarm = signal.getitimer(signal.ITIMER_REAL)[0] > 0
        return dict(os.environ), os.getcwd(), handlers, has_alarm, set(vars(task_runner))

    before = process()
    assert run(lambda: untidy()).state == "success"
    assert process() == before


def test_the_database_is_refused():
    @task
    def query():
        with create_session() as session:
            session.execute(text("select 1"))

    assert "not allowed" in str(run(lambda: query())["query"].error)


def test_a_test_reads_the_world_and_not_the_environment(monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_A", "environment")
    monkeypatch.setenv("AIRFLOW_VAR_B", "environment")

    @task
    def copy():
        Variable.set("c", f"{Variable.get('a')} {Variable.get('b', 'none')}")

    world = testing.World({"a": "world"})
    run(lambda: copy(), world=world)
    assert world.variables["c"] == "world none"


def test_secrets_are_masked_in_prints_and_logs(capfd, caplog):
    @task
    def leak():
        password = BaseHook.get_connection("db").password
        print("printed", password)
        logging.getLogger("mine").warning("logged %s", password)

    def factory():
        return leak() >> bash("echo echoed {{ var.value.api_token }}; echo")

    run(factory, connections={"db": "x://u:pa55word@h"}, variables={"api_token": "t0ken-1"})
    output = "".join(capfd.readouterr()) + caplog.text
    assert all(f"{how} ***" in output for how in ("printed", "logged", "echoed"))
    assert "pa55word" not in output and "t0ken-1" not in output


class Pager(BaseNotifier):
    template_fields = ("text",)

    def __init__(self, text, send):
        super().__init__()
        self.text, self.send = text, send

    def notify(self, context):
        self.send(self.text)


def test_each_attempt_renders_its_templates_and_callbacks_afresh():
    paged = []
    pager = Pager("{{ ti.try_number }} {{ exception is not none }}", paged.append)
    callbacks = {"on_retry_callback": pager, "on_failure_callback": pager}
    result = run(lambda: bash("exit 1", retries=1, **callbacks))
    assert (result["sh"].tries, paged) == (2, ["1 True", "2 True"])


def test_a_template_file_is_found_on_the_search_path(tmp_path):
    (tmp_path / "job.sh").write_text("echo {{ task.task_id }} {{ params.n }}")
    dag = ours(lambda f: f.operator(lambda: bash("job.sh", params={"n": 3})))
    to_dag(dag, template_searchpath=str(tmp_path))
    assert testing.run(dag, operators=True)["sh"].value == "sh 3"


def test_a_sensor_runs_after_the_branch_that_it_waits_for(tmp_path):
    def factory():
        FileSensor(task_id="wait", filepath=f"{tmp_path}/made", timeout=0)
        bash(f"touch {tmp_path}/made")

    assert run(factory, connections={"fs_default": "fs://"}).state == "success"


class Trigger(BaseTrigger):
    def __init__(self, does):
        super().__init__()
        self.does = does

    def serialize(self):
        return f"{__name__}.Trigger", {"does": self.does}

    async def run(self):
        if self.does == "raise":
            raise OSError("no route")
        await asyncio.sleep(60 if self.does == "hang" else 0)
        ends = TaskSuccessEvent(xcoms={"return_value": "ended"})
        yield ends if self.does == "end" else TriggerEvent(MARCH)


class Waits(BaseOperator):
    def __init__(self, does, **options):
        super().__init__(**options)
        self.does = does

    def execute(self, context):
        limit = timedelta(seconds=0.05 if self.does == "hang" else 60)
        self.defer(trigger=Trigger(self.does), method_name="done", kwargs={"n": 1}, timeout=limit)

    def done(self, context, event, n):
        return f"{event} {n}"


@pytest.mark.parametrize(
    ("does", "events", "wanted"),
    [
        ("fire", {}, "2026-03-01 00:00:00+00:00 1"),
        ("end", {}, "ended"),
        ("raise", {}, "Trigger failure: no route"),
        ("hang", {}, "Trigger timeout"),
        ("raise", {"wait": "supplied"}, "supplied 1"),
    ],
)
def test_a_deferred_operator_waits_for_its_trigger(does, events, wanted):
    result = run(lambda: Waits(task_id="wait", does=does), events=events)["wait"]
    assert (result.value or str(result.error)) == wanted


@pytest.mark.parametrize(("answer", "state"), [("Approve", "success"), ("Reject", "skipped")])
def test_an_approval_takes_the_runs_answer(answer, state):
    def factory():
        return ApprovalOperator(task_id="ask", subject="Ship?") >> bash("true")

    assert run(factory, answers={"ask": answer})["sh"].state == state


def test_a_branch_in_a_mapped_group_decides_for_its_own_item():
    @task_group
    def item(name):
        task.branch(task_id="pick")(lambda n: f"item.{n}")(name) >> [
            bash("true", "a"),
            bash("true", "b"),
        ]

    def factory():
        item.expand(name=["a", "b"])

    assert [each.state for each in run(factory)["item.a"].instances] == ["success", "skipped"]


def test_outlets_emit_events_that_a_later_task_reads():
    orders = Asset("orders")

    @task
    def write(outlets, outlet_events):
        outlet_events[outlets[0]].extra = {"rows": 3}

    @task
    def read(inlets, inlet_events):
        return inlet_events[inlets[0]][-1].extra

    def wire(f):
        written = f.override(outlets=[orders]).operator(lambda: write())
        f.after(written).override(inlets=[orders]).operator(lambda: read())

    result = testing.run(ours(wire), operators=True)
    assert [(event.asset, event.extra) for event in result.asset_events] == [(orders, {"rows": 3})]
    assert result["read"].value == {"rows": 3}


def test_an_operator_starts_another_dag_and_a_sensor_sees_it():
    other = DagDef("other").add_task(TaskDef.operator(lambda: bash("echo {{ ds }}")))

    def factory():
        waiting = {"wait_for_completion": True, "poke_interval": 0, "logical_date": MARCH}
        start = TriggerDagRunOperator(task_id="start", trigger_dag_id="other", **waiting)
        watched = {"external_dag_id": "other", "external_task_id": "sh", "timeout": 0}
        return start >> ExternalTaskSensor(task_id="seen", **watched)

    result = run(factory, dags=[other], logical_date=MARCH)
    assert (result.state, result.triggered[0]["sh"].value) == ("success", "2026-03-01")


def test_ctrl_c_stops_the_run_and_is_not_retried():
    @task(retries=3)
    def interrupted():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(lambda: interrupted())


def test_only_a_dag_with_an_alert_gives_its_operators_a_callback():
    def wire(f):
        f.operator(lambda: bash("true"))

    def watched(f):
        wire(f)
        f.on_failure.number()

    assert to_dag(ours(watched)).get_task("sh").on_failure_callback
    assert not to_dag(ours(wire)).get_task("sh").on_failure_callback


def test_a_child_process_with_airflow_in_it_is_answered_too():
    @task.external_python(python=sys.executable)
    def outside():
        from airflow.sdk import Variable

        return Variable.get("region")

    assert run(lambda: outside(), variables={"region": "north"})["outside"].value == "north"


@task
def same(value):
    return value


def test_a_number_indexes_an_operators_result():
    def wire(f):
        f.override(id="last").operator(lambda v: same(v[1]), f.operator(lambda: same([5, 6])))

    assert testing.run(ours(wire), operators=True)["last"].value == 6


def test_an_operator_takes_the_untyped_results_of_a_for_each():
    def wire(f):
        items = for_each(f.group("g"), f.numbers(), lambda g, n: g.operator(lambda v: same(v), n))
        f.operator(lambda values: task(task_id="sum")(lambda v: sum(v))(values), items)

    assert testing.run(ours(wire), operators=True)["sum"].value == 3


def test_an_operator_runs_in_each_pass_of_a_loop():
    double = task(task_id="double")(lambda n: n * 2)

    def body(g, n):
        return g.operator(lambda v: double(v), n, returns=int)

    dag = ours(lambda f: f.add(repeat(f.group("g"), 1, body, max_iterations=3)))
    assert testing.run(dag, operators=True)["add"].value == 8
