"""Provider operators fed by every kind of reference."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger
from airflow.sdk import BaseOperator

from dagwire import Builder, Context, each, gather, get_client, variable, wiring
from dagwire.airflow import to_dag
from team.providers_ref import ProvidersRef


@dataclass
class Settings:
    region: str = "uk"


@dataclass
class Report:
    rows: int
    files: list[str]
    at: datetime


class Deferring(BaseOperator):
    """Comes back from the triggerer in a new process, which must read its input again."""

    template_fields = ("note",)

    def __init__(self, note, **options):
        super().__init__(**options)
        self.note = note

    def execute(self, context):
        self.defer(trigger=TimeDeltaTrigger(timedelta(seconds=3)), method_name="finish")

    def finish(self, context, event):
        return self.note


def listed(*values):
    return list(values)


def echo(*values):
    return PythonOperator(task_id="echo", python_callable=listed, op_args=list(values))


def giving(task_id, value):
    return lambda: PythonOperator(task_id=task_id, python_callable=lambda: value)


def note(ctx: Context) -> None:
    get_client().set_xcom("noted", f"{ctx.task_id}: {type(ctx.error).__name__}")


@Builder.Dag(
    id="to_dag_providers", params=Settings, task_defaults=Builder.Task(on_failure_callback=note)
)
class Providers:
    @Builder.Task
    def report(self) -> Report:
        return Report(2, ["{{ ds }}", "b.sh"], datetime(2020, 1, 1, tzinfo=UTC))

    @Builder.Task
    def command(self) -> str:
        return "echo '{{ ds }}'"

    @Builder.Task
    def double(self, number: int) -> int:
        return number * 2

    @Builder.Task
    def describe(self, pair: tuple[date, Decimal]) -> str:
        return repr(pair)

    @wiring
    def flow(f: ProvidersRef) -> None:
        report = f.report()
        doubled = f.expand.double(each(f.operator(giving("numbers", (1, 2)), returns=list[int])))
        f.operator(
            lambda a, b, c, d, e, g, h: echo(a, b, c, d, e, g, h),
            report,
            report.get(lambda r: r.files[0]),
            gather({"rows": report.get(lambda r: r.rows), "fixed": 1}),
            f.params.get(lambda p: p.region),
            variable("to_dag_limit", int, default=7),
            "{{ literal }}",
            doubled,
        )
        f.operator(
            lambda note: Deferring(task_id="deferring", note=note), report.get(lambda r: r.rows)
        )
        f.operator(
            lambda cmd: BashOperator(task_id="sh", bash_command=cmd), f.command(), returns=str
        )

        pair = (date(2026, 1, 2), Decimal("1.5"))
        f.describe(f.operator(giving("pair", pair), returns=tuple[date, Decimal]))
        f.override(id="misfit").double(f.operator(giving("text", "two"), returns=int))

        no = f.operator(giving("no", False), returns=bool)
        f.when(no).override(id="not_chosen").operator(lambda: echo())
        f.when(no).override(id="whatever", trigger_rule="all_done").operator(lambda: echo())
        f.when(no.equals(False)).override(id="chosen").operator(lambda: echo("{{ params.region }}"))

        f.operator(lambda: BashOperator(task_id="exits", bash_command="exit 3"))
        f.on_failure.override(id="alert").operator(lambda: echo("paged"))


providers = to_dag(Providers)
