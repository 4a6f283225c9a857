"""Options have one home: every target reads `default_args`, `airflow=` and the rest from it."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from airflow import sdk
from airflow.sdk import DAG, BaseNotifier, TaskGroup

from dagwire import Builder, Context, DagDef, DagError, Skip, TaskDef, each, testing
from dagwire._packed.refusals import refusals
from dagwire._registry import plan_of
from dagwire.airflow import to_dag
from tests.serialization.compare import Step, assert_same, ours


class Pager(BaseNotifier):
    def notify(self, context):
        pass


def stock_alert(context):
    print(context["ti"].task_id)


def annotated_alert(context: sdk.Context):
    print(context)


def our_alert(ctx: Context):
    print(ctx.task_id)


def fails() -> None:
    raise ValueError("no")


def skips() -> None:
    raise Skip("not today")


def dag_of(*tasks, **options):
    dag = DagDef("options")
    for name, value in options.items():
        dag.config(name, value)
    for task in tasks:
        dag.add_task(task)
    return dag


def test_default_args_are_stored_as_airflow_stores_them():
    defaults = {"retries": 2, "owner": "data", "retry_delay": timedelta(seconds=30)}
    defaults["start_date"] = datetime(2026, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo"))
    with DAG("oracle", default_args=defaults, catchup=True) as stock:
        Step(task_id="number") >> Step(task_id="add", retries=0)
    dag = ours(
        lambda f: f.after(f.number()).override(retries=0).add(), default_args=defaults, catchup=True
    )
    assert_same(dag, stock)


def test_default_args_act_in_memory_in_airflows_spellings_under_task_defaults():
    defaults = {"retries": 2, "retry_delay": 1, "retry_exponential_backoff": True, "conn_id": "db"}
    assert testing.run(dag_of(TaskDef("t", fails), default_args=defaults))["t"].tries == 3
    dag = dag_of(TaskDef("t", fails), default_args=defaults, task_defaults=Builder.Task(retries=1))
    assert testing.run(dag)["t"].tries == 2
    assert to_dag(dag).get_task("t").retries == 1


@pytest.mark.parametrize("written_in", ["dag", "to_dag"])
def test_a_tasks_own_callback_or_none_replaces_the_one_in_default_args(written_in):
    defaults = {"default_args": {"on_failure_callback": stock_alert}}
    pager = Pager()

    def wire(f):
        f.override(id="plain").number()
        f.override(id="ours", on_failure_callback=our_alert).number()
        f.override(id="none", on_failure_callback=None).number()
        f.override(id="mapped", on_failure_callback=None).expand.add(each([1]))
        f.override(id="pager", airflow={"on_failure_callback": pager}).number()

    dag = to_dag(ours(wire, **defaults)) if written_in == "dag" else to_dag(ours(wire), **defaults)
    found = {task.task_id: task.on_failure_callback for task in dag.tasks}
    assert found == {"plain": [stock_alert], "ours": [], "none": [], "mapped": [], "pager": [pager]}


def test_airflow_arguments_are_merged_key_by_key_and_replace_a_default_callback():
    defaults = Builder.Task(on_failure_callback=our_alert, airflow={"run_as_user": "etl"})
    task = TaskDef("t", fails).config("airflow", {"on_failure_callback": stock_alert})
    dag = dag_of(task, task_defaults=defaults)
    assert "on_failure_callback" not in plan_of(dag).tasks["t"].options
    made = to_dag(dag).get_task("t")
    assert (made.run_as_user, made.on_failure_callback) == ("etl", [stock_alert])


def test_a_default_does_not_reach_a_task_that_has_no_use_for_it():
    defaults = {"do_xcom_push": False, "execution_timeout": timedelta(minutes=1)}
    dag = to_dag(
        dag_of(TaskDef("t", fails).config("execution_timeout", None), default_args=defaults)
    )
    assert (dag.get_task("t").execution_timeout, dag.get_task("t").do_xcom_push) == (None, False)


@pytest.mark.parametrize(
    "callback",
    [Pager(), annotated_alert, [our_alert, Pager()]],
)
def test_a_callback_written_for_airflow_is_sent_to_its_own_place(callback):
    with pytest.raises(DagError, match=r'write airflow=\{"on_failure_callback"'):
        TaskDef("t", fails).config("on_failure_callback", callback)


@pytest.mark.parametrize(
    "callback", [stock_alert, lambda context: print(context.task_id), lambda c: our_alert(c), print]
)
def test_an_unannotated_callback_that_could_take_our_context_is_accepted(callback):
    task = TaskDef("t", fails).config("on_failure_callback", callback)
    assert task.options["on_failure_callback"] is callback


def test_each_callback_of_a_list_runs_even_after_one_that_raises():
    heard = []
    callbacks = [lambda ctx: 1 / 0, lambda ctx: heard.append((ctx.task_id, str(ctx.error)))]
    dag = dag_of(
        TaskDef("a", fails).config("on_failure_callback", callbacks),
        TaskDef("b", skips).config("on_skipped_callback", callbacks),
    )
    testing.run(dag)
    assert heard == [("a", "no"), ("b", "not today")]


def test_executor_config_and_group_options_are_stored_as_airflow_stores_them():
    config = {"image": "etl:1", "limits": {"memory": ["1Gi"]}}
    with DAG("oracle") as stock:
        outer = TaskGroup("outer", group_display_name="The outer", doc_md="Words.")
        with outer, TaskGroup("bare", prefix_group_id=False), TaskGroup("inner"):
            first = Step(task_id="number", executor_config=config)
        first >> Step.partial(task_id="add", executor_config=config).expand(a=[1])

    def wire(f):
        outer = f.group("outer", display_name="The outer", doc_md="Words.")
        first = outer.group("bare", prefix=False).group("inner")
        first = first.override(executor_config=config).number()
        assert first.id == "inner.number"
        f.after(first).override(executor_config=config).expand.add(each([1]))

    assert_same(ours(wire), stock)
    dag = to_dag(ours(wire))
    assert dag.get_task("inner.number").executor_config == config
    assert dag.task_group.children["outer"].label == "The outer"


def test_a_date_with_no_offset_is_in_the_dags_time_zone():
    task = TaskDef("t", fails).config("end_date", "2026-07-01")
    dag = to_dag(dag_of(task, start_date=datetime(2026, 1, 1), timezone="America/Chicago"))
    assert dag.start_date == datetime(2026, 1, 1, 6, tzinfo=UTC)
    assert dag.get_task("t").end_date == datetime(2026, 7, 1, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("task_options", "dag_options", "message"),
    [
        ({}, {"start_date": datetime(2026, 1, 1)}, 'timezone="UTC"'),
        ({}, {"default_args": {"start_date": datetime(2026, 1, 1)}}, 'timezone="UTC"'),
        ({}, {"default_args": {"retries": "many"}}, "in default_args, retries must be"),
        ({}, {"default_args": {"multiple_outputs": True}}, "ref.get"),
        ({"airflow": {"on_retry_callback": our_alert}}, {}, "takes dagwire's Context"),
        ({}, {"default_args": {"on_retry_callback": [our_alert, Pager()]}}, "takes dagwire's"),
        ({"airflow": {"retries": 1}}, {}, "write retries="),
        ({"airflow": {"task_id": "x"}}, {}, "write id="),
        ({"airflow": {"run_as": "x"}}, {}, "run_as"),
        ({"on_execute_callback": print}, {}, 'airflow={"on_execute_callback"'),
    ],
)
def test_an_option_that_cannot_work_is_refused(task_options, dag_options, message):
    with pytest.raises(DagError) as caught:
        task = TaskDef("t", fails)
        for name, value in task_options.items():
            task.config(name, value)
        to_dag(dag_of(task, **dag_options))
    (problem,) = caught.value.problems
    assert message in str(problem)
    assert problem.span.path == __file__


def test_a_light_bundle_refuses_what_only_airflow_can_honour():
    task = TaskDef("t", fails).config("airflow", {"run_as_user": "etl"})
    task.config("executor_config", {"pod_override": object()})
    defaults = {"retries": 1, "email": [], "on_retry_callback": stock_alert}
    refused = [p.message for p in refusals(plan_of(dag_of(task, default_args=defaults)))]
    assert len(refused) == 3
    for name in ("on_retry_callback", "run_as_user", "executor_config"):
        assert name in " ".join(refused)
