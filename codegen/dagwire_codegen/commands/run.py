"""`dagwire run`."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from dagwire._gc import importing_dagwire
from dagwire_codegen.commands import dag_option, path_argument

_EXAMPLES = """\b
Examples:
  dagwire run --param region=uk --var bucket=/tmp/out
  dagwire run --dag sales --task total --logical-date 2026-03-01
  dagwire run --mock extract='[{"id": "A-1", "amount": 9.5}]' --pdb
  dagwire run --resume
  dagwire run --only load --replay scheduled__2026-03-01 --airflow https://airflow.example.com
  dagwire run --operators --conn shop=postgresql://localhost/shop
  AIRFLOW_CONN_DB=sqlite:///sales.db dagwire run --json | jq .tasks.total.value
"""


def _pairs_option(name: str, metavar: str, help: str) -> Callable[[Callable[..., None]], Any]:
    def as_dict(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
        split = [pair.partition("=") for pair in pairs]
        if not all(key and equals for key, equals, _ in split):
            raise click.BadParameter(f"write it as {metavar}")  # Not quoted: it may be a secret.
        return {key: value for key, _, value in split}

    return click.option(
        f"--{name}", f"{name}s", metavar=metavar, multiple=True, callback=as_dict, help=help
    )


def _as_date(_: click.Context, __: click.Parameter, text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter("write it as 2026-03-01 or 2026-03-01T06:00+01:00") from None


def _refuse_conflicts(options: dict[str, Any]) -> None:
    if options["only"] and (options["task"] or options["resume"]):
        raise click.UsageError("--only runs one task alone, so it takes no --task or --resume")
    if options["replay"] and not (options["only"] and options["airflow"]):
        raise click.UsageError("--replay needs --only TASK and --airflow URL")
    if options["airflow"] and not options["replay"]:
        raise click.UsageError("--airflow is only for --replay RUN_ID")
    if options["replay"] and any(options[n] for n in ("params", "logical_date", "partition_key")):
        message = "--replay uses that run's params, dates and partition key, so it takes no others"
        raise click.UsageError(message)


@click.command("run", epilog=_EXAMPLES)
@path_argument
@dag_option("The Dag to run, when there is more than one.")
@click.option("--task", metavar="ID", help="Run only this task and its upstreams.")
@click.option("--resume", is_flag=True, help="Reuse the last run's results, and run the rest.")
@click.option("--only", metavar="TASK", help="Run this one task, on the last run's results.")
@click.option(
    "--replay",
    metavar="RUN_ID",
    help="With --only: take the inputs, params and dates of this run on Airflow.",
)
@click.option(
    "--airflow", metavar="URL", help="The Airflow for --replay. AIRFLOW_CLI_TOKEN gives the token."
)
@_pairs_option("param", "NAME=VALUE", "Set one of the Dag's params.")
@_pairs_option("var", "KEY=VALUE", "Set a Variable. AIRFLOW_VAR_* gives the others.")
@_pairs_option("conn", "ID=URI", "Set a Connection. AIRFLOW_CONN_* gives the others.")
@_pairs_option("mock", "TASK=VALUE", "Give a task's result instead of running it.")
@click.option("--operators", is_flag=True, help="Really execute the operators that have no mock.")
@_pairs_option("event", "TASK=JSON", "The event with which a task's Defer comes back.")
@_pairs_option("answer", "TASK=OPTION", "The answer to a task's Ask.")
@click.option(
    "--logical-date",
    metavar="DATE",
    callback=_as_date,
    help="ISO 8601. Without an offset, it is in the Dag's time zone.",
)
@click.option("--partition-key", metavar="KEY", help="The run's ctx.partition_key.")
@click.option("--wait", is_flag=True, help="Sleep through the delay of each Reschedule.")
@click.option("--pdb", is_flag=True, help="Open the debugger where a task fails.")
@click.option("--json", "as_json", is_flag=True, help="Print states and values as JSON, alone.")
def command(path: Path, dag_id: str | None, pdb: bool, as_json: bool, **options: Any) -> None:
    """Run a Dag in memory, with no Airflow server or database.

    Refreshes the twins under PATH first. Tasks run one at a time, and retries do not sleep. A
    VALUE is plain text where the type is a string, and JSON otherwise.
    """
    _refuse_conflicts(options)
    if options["operators"]:
        from dagwire_codegen.running.airflow_settings import keep_airflow_local

        keep_airflow_local()
    with importing_dagwire():
        from dagwire_codegen.running.arguments import RunOptions
        from dagwire_codegen.running.session import run_dag

    if not run_dag(path, dag_id, RunOptions(**options), debug=pdb, as_json=as_json):
        raise SystemExit(1)
