"""`dagwire graph`."""

from __future__ import annotations

from pathlib import Path

import click

from dagwire_codegen.checks.interpreters import start_early
from dagwire_codegen.commands import dag_option, path_argument

_FORMATS = {
    ".svg": "svg",
    ".dot": "dot",
    ".gv": "dot",
    ".txt": "text",
    ".mmd": "mermaid",
    ".mermaid": "mermaid",
    ".md": "markdown",
}
_EXAMPLES = """\b
Examples:
  dagwire graph
  dagwire graph --dag sales -o sales.svg
  dagwire graph --format dot | dot -Tpdf > dags.pdf
"""


@click.command("graph", epilog=_EXAMPLES)
@path_argument
@dag_option("Draw only this Dag.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"Write to this file, in the format of its suffix: {' '.join(_FORMATS)}",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(sorted(set(_FORMATS.values()))),
    help="The format, whatever the suffix.  [default: text]",
)
def command(path: Path, dag_id: str | None, output: Path | None, form: str | None) -> None:
    """Draw the Dags under PATH, with the type on each edge."""
    form = form or (_FORMATS.get(output.suffix.lower()) if output else "text")
    if form is None:
        raise click.BadParameter(f"its suffix must be one of {' '.join(_FORMATS)}", param_hint="-o")

    start_early()
    from dagwire_codegen.graph.output import draw, save
    from dagwire_codegen.loading import load_project
    from dagwire_codegen.terminal import echo, paint

    target = output and output.absolute()  # Now: a module may change folder as it is imported.
    drawing = draw(load_project(path, refresh=False).dags(dag_id), form)
    if target:
        save(drawing, target)
        echo(f"{paint('wrote', 'green')} {paint(str(output))}")
    else:
        echo(drawing)
