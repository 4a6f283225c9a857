"""`dagwire serialize`."""

from __future__ import annotations

from pathlib import Path

import click

from dagwire_codegen.checks.interpreters import start_early
from dagwire_codegen.commands import dag_option, path_argument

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

    The output is a JSON list, checked against Airflow's schema.
    """
    start_early()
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
            serialized.append(serialize_dag(plan))
            report(*validate(serialized[-1], plan.site))
    report(*problems)
    print_json(serialized)
