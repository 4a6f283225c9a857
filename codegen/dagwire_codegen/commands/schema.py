"""`dagwire schema sync`."""

from __future__ import annotations

from pathlib import Path

import click

from dagwire._problems import DagError, Problem, shown_path
from dagwire._sites import Span
from dagwire_codegen.files import change_files


@click.group("schema")
def command() -> None:
    """Follow Airflow's schemas (for work on dagwire itself)."""


@command.command()
@click.option("--check", is_flag=True, help="Change nothing; fail if a file is out of date.")
def sync(check: bool) -> None:
    """Vendor the installed Airflow's schemas and regenerate generated/.

    \b
    Examples, from the root of dagwire's repository:
      dagwire schema sync
      dagwire schema sync --check
    """
    from dagwire_codegen.schema_sync import RULES, synced_files

    if not RULES.is_file():
        fix = "run it from the root of a dagwire checkout"
        raise DagError([Problem(f"`dagwire schema sync` found no {RULES} here", fix=fix)])
    changes = {
        path: data
        for path, data in synced_files(Path.cwd()).items()
        if not path.is_file() or path.read_bytes() != data
    }
    if check and changes:
        message = f"differs from what the installed Airflow and {RULES.name} give"
        raise DagError(
            Problem(f"{path.name} {message}", Span(str(path), 1), fix="run `dagwire schema sync`")
            for path in changes
        )
    change_files(changes)
    for path in changes:
        click.echo(f"wrote {shown_path(str(path))}")
    if not changes:
        click.echo("schema/ and generated/ are up to date")
