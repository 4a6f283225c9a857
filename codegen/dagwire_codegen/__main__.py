"""Runs the `dagwire` command for `python -m dagwire_codegen`."""

from dagwire_codegen.cli import main

main(prog_name="dagwire")
