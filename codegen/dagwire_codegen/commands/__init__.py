"""One module per command. They import the rest of dagwire only when they run."""

from pathlib import Path

import click

path_argument = click.argument("path", default=".", type=click.Path(exists=True, path_type=Path))
