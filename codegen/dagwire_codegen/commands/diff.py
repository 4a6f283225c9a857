"""`dagwire diff`."""

from __future__ import annotations

import sys

import click

_EXAMPLES = """\b
Examples:
  dagwire diff main                    the work tree against a git revision
  dagwire diff main HEAD > diff.md     two revisions, as Markdown for a pull request
  dagwire diff dags/old.py sales.py    a stock Dag against its port
"""


@click.command("diff", epilog=_EXAMPLES)
@click.argument("old")
@click.argument("new", default=".")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list of the changes.")
def command(old: str, new: str, as_json: bool) -> None:
    """Show what a deploy would change, and what it would break.

    OLD and NEW are each a path, a git revision or REVISION:PATH, with dagwire Dags or stock ones.
    NEW defaults to this folder. The exit status is 1 if a Dag or a task is gone, if a stored
    result, conf or asset event can no longer be read, if past runs would start, or if a side does
    not load.

    It changes no file, and nothing in git.
    """
    from dagwire_codegen.diffing.changes import report_lines
    from dagwire_codegen.diffing.comparing import compare
    from dagwire_codegen.terminal import echo
    from dagwire_codegen.terminal.streams import print_json

    changes, compared = compare(old, new)
    if as_json:
        print_json([change._asdict() for change in changes])
    else:
        echo("\n".join(report_lines(changes, compared, as_markdown=not sys.stdout.isatty())))
    if any(change.breaking for change in changes):
        raise SystemExit(1)
