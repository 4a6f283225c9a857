"""`dagwire check`."""

from __future__ import annotations

import os
from pathlib import Path

import click

from dagwire_codegen.checks.interpreters import start_early
from dagwire_codegen.commands import path_argument

_EXAMPLES = """\b
Examples:
  dagwire check
  dagwire check dags/sales.py
"""


@click.command("check", epilog=_EXAMPLES)
@path_argument
def command(path: Path) -> None:
    """Find the mistakes in Dags, without running a task.

    Checks that the twins under PATH are fresh, builds and validates every Dag, and compares the
    types at the two ends of every edge. It changes no file and needs no type checker.
    """
    start_early()
    from dagwire._problems import shown_path
    from dagwire_codegen.checks.entry_files import check_entry_files
    from dagwire_codegen.discovery.candidates import entry_sources
    from dagwire_codegen.loading import load_project
    from dagwire_codegen.terminal import counted, echo, paint

    entries = entry_sources(Path(os.path.abspath(path)))
    project = load_project(path, refresh=False, may_be_empty=bool(entries))
    plans, handlers = project.registry.plans, project.registry.handlers
    tasks = sum(len(plan.tasks) for plan in plans.values())
    found = [counted(len(plans), "Dag"), counted(tasks, "task")] if plans else []
    if handlers:
        found.append(counted(len(handlers), "stub handler"))
    entries = [entry for entry in entries if entry not in project.sources]
    if entries and check_entry_files(entries, project.importer):
        found.append(counted(len(entries), "to_dag file"))
    else:
        for entry in entries:
            name = shown_path(str(entry.path))
            echo(paint(f"note: {name} was not checked, as Airflow is not installed"), err=True)
    echo(f"{paint('ok:', 'green', bold=True)} {', '.join(found) or 'nothing was checked'}")
