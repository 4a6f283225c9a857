"""`dagwire check`."""

from __future__ import annotations

from pathlib import Path

import click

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
    from dagwire_codegen.loading import load_project
    from dagwire_codegen.terminal import counted, echo, paint

    bundle = load_project(path, refresh=False).bundle
    tasks = sum(len(plan.tasks) for plan in bundle.plans.values())
    found = [counted(len(bundle.plans), "Dag"), counted(tasks, "task")] if bundle.plans else []
    if bundle.handlers:
        found.append(counted(len(bundle.handlers), "stub handler"))
    echo(f"{paint('ok:', 'green', bold=True)} {', '.join(found)}")
