"""`dagwire gen`."""

from pathlib import Path

import click

from dagwire_codegen.commands import path_argument

_EXAMPLES = """\b
Examples:
  dagwire gen                 write the twins of every Dag file under this folder
  dagwire gen sales.py        write sales_ref.py, and the twins of its base classes
  dagwire gen --check         in CI: fail if a twin is stale, missing or orphaned
  dagwire gen --watch         keep the twins fresh while you edit
"""


@click.command("gen", epilog=_EXAMPLES)
@path_argument
@click.option("--check", is_flag=True, help="Change nothing; fail if a twin would change.")
@click.option("--watch", is_flag=True, help="Keep running, and follow each save.")
def command(path: Path, check: bool, watch: bool) -> None:
    """Write each Dag file's twin, without importing it."""
    if check and watch:
        raise click.UsageError("--check changes nothing and --watch writes: choose one")
    from dagwire._problems import DagError, Problem
    from dagwire_codegen.terminal import counted, echo
    from dagwire_codegen.twins import twins_under, write_twins
    from dagwire_codegen.twins.progress import print_changes

    if watch:
        from dagwire_codegen.twins.watching import follow_saves

        follow_saves(path)
        return
    generated = twins_under(path)
    problems = generated.problems + (generated.outdated if check else [])
    if problems:
        raise DagError(problems)
    if not generated.sources:
        raise DagError([Problem(f"no Dags found: nothing in {path} uses dagwire")])
    write_twins(generated.files)
    print_changes(generated.files)
    if not generated.files:
        echo(f"{counted(len(generated.fresh), 'twin')} up to date")
