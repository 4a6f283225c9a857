"""The `dagwire` command. Each subcommand is `command` in the module of its name under commands/."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import click

from dagwire_codegen.checks.interpreters import stop_waiting
from dagwire_codegen.process import ending_cleanly, prepare_streams

_COMMANDS = ("init", "gen", "check", "run", "graph", "serialize", "diff", "pack", "schema")

_EXAMPLES = """\b
Examples:
  dagwire init sales && cd sales    start a project
  dagwire gen                       write the twins of its Dag classes
  dagwire check                     find every mistake, without running a task
  dagwire run --param region=uk     run the Dag in memory
  dagwire diff main                 see what a deploy would change or break
  dagwire pack                      build one file for Airflow

\b
Exit status: 0 fine, 1 problems found or the run failed, 2 wrong usage.
Completion:  eval "$(_DAGWIRE_COMPLETE=bash_source dagwire)"    (or zsh_source)
"""


class _LazyGroup(click.Group):
    """Imports only the command that was asked for: most of a short run is imports."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        prepare_streams()
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"dagwire_codegen.commands.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in _COMMANDS and not name.startswith("-") and not ctx.resilient_parsing:
            from dagwire._problems import did_you_mean

            hint = did_you_mean(name, _COMMANDS)
            ctx.fail(f"no such command {name!r}" + (f"; {hint}" if hint else ""))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        from dagwire._problems import DagError, Problem
        from dagwire_codegen.terminal.diagnostics import print_problems

        try:
            with ending_cleanly():
                return super().invoke(ctx)
        except DagError as error:
            print_problems(error.problems)
        except BrokenPipeError:  # As in `| head`; click ends quietly.
            raise
        except OSError as error:
            about = f"{error.filename}: " if error.filename else ""
            print_problems([Problem(f"{about}{error.strerror or error}")])
        finally:
            stop_waiting()
        raise SystemExit(1)


@click.group(
    "dagwire",
    cls=_LazyGroup,
    epilog=_EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="dagwire", message="dagwire %(version)s")
def main() -> None:
    """Typed Airflow Dags, checked before they run."""
