"""One module per command. They import the rest of dagwire only when they run."""

from collections.abc import Callable
from pathlib import Path

import click

path_argument = click.argument("path", default=".", type=click.Path(exists=True, path_type=Path))


def dag_option(help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Return the `--dag ID` option, with this command's own help text."""
    return click.option("--dag", "dag_id", metavar="ID", help=help)
