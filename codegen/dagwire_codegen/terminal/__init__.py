"""What the commands print."""

from dagwire_codegen.terminal.diagnostics import print_problems
from dagwire_codegen.terminal.text import counted, echo, paint, printable

__all__ = ["counted", "echo", "paint", "print_problems", "printable"]
