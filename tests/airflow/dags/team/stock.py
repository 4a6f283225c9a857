"""Airflow's own things in a wiring: mapped operators, @task functions, groups and notifiers."""

from dataclasses import dataclass
from datetime import UTC, datetime

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import BaseNotifier, task, task_group

from dagwire import Builder, Context, each, for_each, gather, get_client, variable, wiring
from dagwire.airflow import to_dag
from team.stock_ref import StockRef


@dataclass
class Job:
    key: str
    zip: str


class Pager(BaseNotifier):
    template_fields = ("text",)

    def __init__(self, text):
        super().__init__()
        self.text = text

    def notify(self, context):
        context["ti"].xcom_push("paged", self.text)


def note(ctx: Context) -> None:
    get_client().set_xcom("noted", ctx.task_id)


def bash(task_id, command, **options):
    return BashOperator(task_id=task_id, bash_command=command, **options)


@task
def numbers():
    return (1, 0, 2)


@task
def divide(value, total=8):
    return total // value


@task(multiple_outputs=True)
def stats():
    return {"rows": 3, "at": datetime(2020, 1, 1, tzinfo=UTC)}


@task
def kind_of(value):
    return type(value).__name__


@task.branch
def choose(rows):
    return "many" if rows > 1 else "few"


@task.short_circuit
def stop():
    return False


@task.bash
def shout(text):
    return f"echo {text.upper()}"


@task.sensor(poke_interval=1)
def ready(rows):
    return rows == 3


@task_group
def per_item(value):
    return divide(divide(value), total=100)


def two_steps(word):
    first = bash("first", f"echo {word}")
    second = bash("second", f"echo {first.output} again")
    return first >> second


@Builder.Dag(id="to_dag_stock", default_args={"on_failure_callback": Pager("{{ ti.task_id }}")})
class Stock:
    @Builder.Task
    def jobs(self) -> list[Job]:
        return [Job("{{ ds }}", "N1"), Job("b", "N2")]

    @Builder.Task
    def number(self, value: int) -> int:
        return value

    @Builder.Task
    def sizes(self) -> list[int]:
        return [2, 4]

    @Builder.Task
    def fail(self) -> None:
        raise ValueError("no")

    @wiring
    def flow(f: StockRef) -> None:
        jobs = f.jobs()
        f.expand.operator(
            lambda job, suffix: bash(
                "fields", f'echo "$KEY" {job.zip}{suffix}', env={"KEY": job.key}
            ),
            each(jobs),
            variable("to_dag_suffix", default="!"),
        )
        f.operator(two_steps, jobs.get(lambda jobs: jobs[1].key))

        items = f.operator(lambda: numbers(), returns=list[int])
        shares = f.expand.operator(lambda n: divide(n), each(items), returns=int)
        f.override(id="survivors", trigger_rule="all_done").expand.number(each(shares))
        pair = gather([f.override(id="one").number(1), 5])
        f.override(id="gathered").expand.number(each(pair))
        f.expand.operator(lambda n: bash("gathered_sh", f"echo {n}"), each(pair))

        sizes = f.sizes()
        f.group("own").operator(lambda xs: divide.expand(value=xs.map(lambda x: x * 2)), sizes)
        results = f.operator(lambda xs: per_item.expand(value=xs), sizes)
        f.after(results).override(id="after_group").number(0)

        fused = f.group("fused", fused=True)
        step = fused.override(id="last").number(fused.number(7))
        f.operator(lambda n: bash("after_fused", f"echo {n}"), step)
        for_each(
            f.group("words"),
            f.operator(lambda: numbers(), returns=list[int]),
            lambda g, n: g.operator(
                lambda x: bash("last", f"echo {x} again"),
                g.operator(lambda x: bash("item", f"echo {x}"), n, returns=str),
            ),
        )

        found = f.operator(lambda: stats())
        f.operator(lambda found: kind_of(found["at"]), found)
        f.operator(lambda found: ready(found["rows"]), found)
        f.operator(lambda text: shout(text), "quiet")
        choice = f.operator(lambda found: choose(found["rows"]), found)
        for name in ("many", "few"):
            f.after(choice).override(id=name).number(1)
        f.after(f.operator(lambda: stop())).override(id="stopped").number(1)

        f.operator(
            lambda n: SQLExecuteQueryOperator(
                task_id="sql",
                conn_id="to_dag_postgres",
                sql="SELECT unnest(%(sizes)s) + 1",
                parameters={"sizes": n},
            ),
            sizes,
        )

        f.override(id="default_alert").fail()
        f.override(id="own_alert", on_failure_callback=[note]).fail()
        f.override(on_failure_callback=note).expand.operator(
            lambda code: bash("mapped_alert", f"exit {code}"), each([3])
        )


stock = to_dag(Stock)
