"""`dagwire init`."""

from __future__ import annotations

import re
import shlex
from pathlib import Path

import click

_EXAMPLES = """\b
Examples:
  dagwire init sales
  dagwire init . --dagwire git+ssh://git@example.com/data/dagwire.git@v0.1.0
"""


def _as_url(context: click.Context, option: click.Parameter, source: str | None) -> str | None:
    if source is None or re.fullmatch(r"(git\+\w+|file|https?)://\S+", source):
        return re.sub(r"^(?=https?://.*\.git(@|$))", "git+", source) if source else None
    if not Path(source).exists():
        raise click.BadParameter(f"{source!r} is neither a path that exists nor a git+... URL")
    return Path(source).resolve().as_uri()


@click.command("init", epilog=_EXAMPLES)
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--dagwire",
    "url",
    metavar="PATH|URL",
    callback=_as_url,
    help="Where the project gets dagwire from.  [default: where this one came from]",
)
def command(folder: Path, url: str | None) -> None:
    """Start a project with a Dag, a test and a pre-commit hook."""
    from dagwire_codegen.scaffold import create_project, installed_from
    from dagwire_codegen.terminal import echo, paint

    url = url or installed_from()
    if url is None:
        raise click.UsageError(
            "this dagwire has no record of where it came from, and it is not on PyPI;"
            " give its path or git URL with --dagwire"
        )
    for path in create_project(folder, url):
        echo(f"{paint('created', 'green')} {paint(str(path))}")
    steps = [] if folder.samefile(".") else [f"cd {shlex.quote(str(folder))}"]
    echo("\nNext:")
    for step in (*steps, "dagwire run", "dagwire graph"):
        echo(f"  {paint(step, bold=True)}")
