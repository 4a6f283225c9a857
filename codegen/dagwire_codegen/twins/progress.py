"""Prints which twins `dagwire gen` has changed."""

from dagwire._problems import shown_path
from dagwire_codegen.terminal import echo, paint, printable


def print_changes(files: dict[str, bytes | None]) -> None:
    """Print a line for each twin that was written or removed."""
    for path, content in files.items():
        verb = paint("wrote", "green") if content else paint("removed", "yellow")
        echo(f"{verb} {printable(shown_path(path))}")
