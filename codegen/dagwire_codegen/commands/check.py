"""`dagwire check`."""

from __future__ import annotations

import os
from pathlib import Path

import click

from dagwire._gc import importing_dagwire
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
    types at the two ends of every edge. If Airflow is installed, it also loads Airflow's own Dag
    files, with no database, and checks the templates and inputs of every operator.

    It changes no file and needs no type checker. A warning does not fail it.
    """
    start_early()
    with importing_dagwire():
        from dagwire_codegen.checks.checker import run_checks
        from dagwire_codegen.terminal import echo, paint
        from dagwire_codegen.terminal.diagnostics import print_problems

    report = run_checks(Path(os.path.abspath(path)))
    for remark in report.remarks:
        echo(paint(f"note: {remark}"), err=True)
    print_problems(report.problems)
    if not all(problem.is_warning for problem in report.problems):
        raise SystemExit(1)
    echo(f"{paint('ok:', 'green', bold=True)} {', '.join(report.counts) or 'nothing was checked'}")
