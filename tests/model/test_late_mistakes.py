"""Mistakes and changes that every target must treat alike."""

import inspect

import pytest

from dagwire import Bundle, DagDef, DagError, TaskDef
from dagwire._model import option_values
from dagwire.testing import run
from dagwire_generated.fields import TASK_FIELDS


def fail() -> None:
    raise ValueError("no rows")


def dag_of(id="d", **task_options):
    task = TaskDef("fail", fail)
    for name, value in task_options.items():
        task.config(name, value)
    return DagDef(id).add_task(task)


def test_a_callback_that_hands_on_its_context_to_a_helper_for_airflows_still_alerts():
    sent = []

    def send(context):
        ti = context["task_instance"]
        sent.append((context["dag"].dag_id, ti.task_id, str(context.get("exception"))))

    run(dag_of(on_failure_callback=lambda ctx: send(ctx)))
    assert sent == [("d", "fail", "no rows")]


def test_a_callback_that_hands_its_context_to_a_notifier_still_alerts():
    from airflow.sdk import BaseNotifier

    sent = []

    class Pager(BaseNotifier):
        template_fields = ("text",)
        text = "{{ dag.dag_id }}.{{ ti.task_id }}: {{ exception }}"

        def notify(self, context):
            sent.append(self.text)

    run(dag_of(on_failure_callback=lambda context: Pager()(context)))
    assert sent == ["d.fail: no rows"]


def test_such_a_helper_alerts_whatever_it_reads_from_airflows_context():
    from airflow.sdk.definitions.context import KNOWN_CONTEXT_KEYS

    sent = []

    def send(*, ti, var, dag_run, **others):
        sent.append(KNOWN_CONTEXT_KEYS - {"ti", "var", "dag_run", *others})
        sent.append(f"{var['value'].team} {ti.xcom_pull('fail')} {others['task'].retries}")
        sent.append(f"{ti.start_date:%H} {ti.duration:.1f} {others['prev_start_date_success']}")
        sent.append([each.task_id for each in dag_run.get_task_instances(state="failed")])
        sent.append(ti.log_url.rpartition("/")[2])

    run(dag_of(retries=0, on_failure_callback=lambda ctx: send(**ctx)), variables={"team": "etl"})
    lacking = ("ti.start_date", "ti.duration", "prev_start_date_success")
    text = " ".join(f"({name} is not available)" for name in lacking)
    assert sent == [set(), "etl None 0", text, [], "fail"]


def test_an_unknown_argument_for_airflow_is_refused_without_airflow():
    with pytest.raises(DagError, match=r"run_as_usr.*run_as_user"):
        run(dag_of(airflow={"run_as_usr": "etl"}))


def test_every_argument_of_airflows_operator_is_known():
    from airflow.sdk import BaseOperator

    theirs = set(inspect.signature(BaseOperator.__init__).parameters) - {"self", "kwargs"}
    assert theirs <= {
        *TASK_FIELDS,
        *option_values._SET_BY_THE_WIRING,
        *option_values._ONLY_IN_AIRFLOW,
    }


def test_a_bundle_follows_a_dag_that_is_renamed():
    first, second = dag_of("a"), dag_of("b")
    bundle = Bundle(first, second)
    first.id = "c"
    assert {id: plan.id for id, plan in bundle.plans.items()} == {"c": "c", "b": "b"}
    assert bundle.get_task_handler("c", "fail")
    assert not bundle.get_task_handler("a", "fail")
    second.id = "c"
    with pytest.raises(DagError, match="duplicate Dag id 'c'"):
        bundle.get_task_handler("c", "fail")
