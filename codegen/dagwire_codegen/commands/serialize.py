"""`dagwire serialize`."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dagwire_codegen.checks.interpreters import start_early
from dagwire_codegen.commands import dag_option, path_argument

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan
    from dagwire._planner.needs_airflow import Need

_EXAMPLES = """\b
Examples:
  dagwire serialize > dags.json
  dagwire serialize --dag sales | jq '.[0].dag.timetable'
"""


@click.command("serialize", epilog=_EXAMPLES)
@path_argument
@dag_option("Print only this Dag.")
def command(path: Path, dag_id: str | None) -> None:
    """Print the Dags under PATH as Airflow stores them.

    The output is a JSON list, checked against Airflow's schema. A Dag that has operators or
    Airflow's own options is given as `to_dag` gives it, by Airflow's own serializer.
    """
    start_early()
    from dagwire._planner.needs_airflow import airflow_needs
    from dagwire._problems import collecting, report
    from dagwire._serialization import serialize_dag
    from dagwire_codegen.loading import load_project
    from dagwire_codegen.schema_validation import validate
    from dagwire_codegen.terminal.streams import print_json

    project = load_project(path, refresh=False)
    serialized = []
    with collecting() as problems:
        # Stub handlers define no Dag, so a project of nothing else gives an empty list.
        for plan in project.dags(dag_id) if dag_id or project.registry.dags else ():
            if need := next(airflow_needs(plan), None):
                serialized.append(_stored_by_airflow(plan, need))
            else:
                serialized.append(serialize_dag(plan))
                report(*validate(serialized[-1], plan.site))
    report(*problems)
    print_json(serialized)


def _stored_by_airflow(plan: DagPlan, need: Need) -> dict[str, Any]:
    from dagwire._problems import DagError, Problem

    with redirect_stdout(sys.stderr):  # Airflow logs to standard output.
        try:
            from dagwire.airflow._stored import stored_dag
        except ModuleNotFoundError as error:
            message = f"only Airflow can {need.action}, and {error.name} is not installed"
            raise DagError([Problem(message, need.site, fix="install apache-airflow")]) from None
        return stored_dag(plan)
