"""One Dag with each kind of operator, which runs alike in memory and on Airflow."""

import time
from datetime import timedelta

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.providers.standard.sensors.time_delta import WaitSensor
from airflow.sdk import Variable, task, task_group

from dagwire import Context, DagDef, TaskDef, each
from dagwire.airflow import to_dag


def names() -> list[str]:
    return ["a", "b"]


def nothing() -> list[str]:
    return []


def joined(lines: list[str]) -> str:
    return "+".join(lines)


def alert(ctx: Context) -> list[str]:
    return [f"{each.task_id}[{each.map_index}] {each.error}" for each in ctx.failures]


def bash(task_id, command, **options):
    return BashOperator(task_id=task_id, bash_command=command, **options)


def templates(listed):
    first = bash("dates", "echo {{ ds }} {{ macros.ds_add(ds, 1) }} {{ shout(var.value.region) }}")
    (
        listed
        >> first
        >> bash("pulled", "echo \"{{ ti.xcom_pull('dates') }} {{ ti.xcom_pull('names')[1] }}\"")
    )

    @task(multiple_outputs=True)
    def split(ti=None):
        ti.xcom_push("extra", (1, 2))
        return {"left": 1, "right": 2}

    parts = split()
    parts >> bash("keys", f"echo {parts['right']} {{{{ ti.xcom_pull('split', key='extra')[1] }}}}")


def sql():
    query = "select 6 * %(n)s, '{{ ds }}'"
    return SQLExecuteQueryOperator(
        task_id="sql", conn_id="warehouse", sql=query, parameters={"n": 7}
    )


def waits():
    def second_time(task_reschedule_count):
        return task_reschedule_count > 0

    quick = {"poke_interval": 0.05, "timeout": 0.1}
    PythonSensor(task_id="again", python_callable=second_time, mode="reschedule", poke_interval=0.1)
    PythonSensor(task_id="gives_up", python_callable=lambda: False, soft_fail=True, **quick)
    WaitSensor(task_id="deferred", time_to_wait=timedelta(0), deferrable=True)


def branches():
    left, right = bash("left", "echo left"), bash("right", "echo right")
    join = EmptyOperator(task_id="join", trigger_rule="none_failed_min_one_success")
    task.branch(lambda: "left").override(task_id="choose")() >> [left, right] >> join
    gate = task.short_circuit(lambda: False).override(task_id="gate")()
    gate >> bash("cut", "true") >> bash("also_cut", "true", trigger_rule="all_done")


def expanded(values, empty):
    @task
    def pair(name, n):
        return f"{name}{n}"

    @task
    def count(pairs):
        return len(pairs)

    count(pair.expand(name=values.map(lambda name: name.upper()), n=[1, 2]))
    pair.override(task_id="no_pair").partial(n=0).expand(name=empty)


def per_item(values):
    @task
    def check(name):
        if name == "b":
            raise ValueError(f"refused {Variable.get('api_token')}")
        return name

    @task
    def double(name):
        return name * 2

    @task_group
    def item(name):
        double(check(name))

    item.expand(name=values)


def endings():
    once = {"retries": 1, "retry_delay": timedelta(0)}
    bash("retried", "test {{ ti.try_number }} = 2 && echo second", **once)
    bash("skips", "exit 99")
    task(task_id="slow", execution_timeout=timedelta(seconds=0.2))(lambda: time.sleep(20))()


def echo(name):
    return bash("echo", "echo $NAME", env={"NAME": name})


listed, empty = TaskDef("names", names), TaskDef("nothing", nothing)
echoed = TaskDef.operator(echo, each(listed.result), returns=str)
dag = DagDef("everything").add_task(listed).add_task(empty).add_task(echoed)
dag.add_task(TaskDef("joined", joined).inputs(echoed))
dag.add_task(TaskDef.operator(templates, listed))
dag.add_task(TaskDef.operator(expanded, listed, empty))
dag.add_task(TaskDef.operator(per_item, listed))
for factory in (sql, waits, branches, endings):
    dag.add_task(TaskDef.operator(factory))
dag.add_task(TaskDef("alert", alert).on_failure())
everything = to_dag(dag, user_defined_macros={"shout": str.upper})
