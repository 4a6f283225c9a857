"""What `dagwire gen` says about its changes."""

from dagwire._problems import shown_path
from dagwire_codegen.terminal import echo, paint, printable
from dagwire_codegen.twins.generator import Change


def print_changes(changes: list[Change]) -> None:
    for change in changes:
        verb = paint("wrote", "green") if change.content else paint("removed", "yellow")
        echo(f"{verb} {printable(shown_path(change.path))}")
