"""`dagwire pack`."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from dagwire_codegen.commands import path_argument

if TYPE_CHECKING:
    from dagwire_codegen.packing.packer import Packed

T = TypeVar("T")

_EXAMPLES = """\b
Examples:
  dagwire pack
  dagwire pack --list
  dagwire pack dags/ -o ~/airflow/dags/sales
  dagwire pack --python-version 3.12 --platform aarch64-manylinux_2_28
"""
_LIMITS_OF_CARRYING = (
    "note: the cluster's Dag and task policies do not apply to a bundle, and triggers run in the "
    "cluster's triggerer, which must have their providers"
)
_MOST_NAMED = 5
_COORDINATOR = "airflow.sdk.coordinators.executable.ExecutableCoordinator"


@click.command("pack", epilog=_EXAMPLES)
@path_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The bundle's file, with no suffix.  [default: dist/bundle]",
)
@click.option(
    "--outdir", type=click.Path(file_okay=False, path_type=Path), help="Write DIRECTORY/bundle."
)
@click.option("--source", metavar="NAME", help="The main file's name in the bundle's manifest.")
@click.option(
    "--queue",
    metavar="NAME",
    default="dagwire",
    show_default=True,
    help="The queue of tasks that name none.",
)
@click.option("--dynamic", is_flag=True, help="Build the Dags where the bundle runs, not now.")
@click.option(
    "--with-airflow",
    is_flag=True,
    help="Run every Dag on the project's own Airflow, not only those that need it.",
)
@click.option("--python-version", metavar="X.Y", help="The worker's Python.  [default: this one]")
@click.option(
    "--platform",
    metavar="TRIPLE",
    help="The worker's platform, as uv names it.  [default: this machine's]",
)
@click.option(
    "--libraries",
    metavar="URL",
    help="Keep the dependencies in this folder or store (s3, gs, abfs, https) for workers.",
)
@click.option(
    "--list",
    "only_list",
    is_flag=True,
    help="Print the project's files that would go in, and write nothing.",
)
def command(
    path: Path,
    output: Path | None,
    outdir: Path | None,
    source: str | None,
    queue: str,
    dynamic: bool,
    with_airflow: bool,
    python_version: str | None,
    platform: str | None,
    libraries: str | None,
    only_list: bool,
) -> None:
    """Build one executable file that Airflow parses and runs.

    It holds the Dags under PATH, the project's files and dependencies, and dagwire's runtime. The
    worker needs only a matching Python.
    """
    if output and outdir:
        raise click.UsageError("give -o or --outdir, not both")
    if output and output.suffix:
        message = f"Airflow ignores a bundle whose name has a suffix: leave out {output.suffix}"
        raise click.BadParameter(message, param_hint="-o")
    for option, name in (("--queue", queue), ("--source", source)):
        if name is not None and not (name.strip() and name.isprintable()):
            raise click.BadParameter(f"{name!a} is not a name", param_hint=option)
    if only_list:
        _list_contents(path)
        return

    from dagwire_codegen.packing.packer import PackOptions, pack
    from dagwire_codegen.packing.publishing import parse_store
    from dagwire_codegen.packing.worker import WorkerSpec, parse_platform, parse_python
    from dagwire_codegen.terminal import echo, paint, printable

    def progress(line: str) -> None:
        echo(paint(printable(line, one_line=True), dim=not line.startswith("note:")), err=True)

    worker = WorkerSpec(
        _parsed(parse_python, python_version, "--python-version") or WorkerSpec().python,
        _parsed(parse_platform, platform, "--platform"),
    )
    output = output or (outdir or Path("dist")) / "bundle"
    store = _parsed(parse_store, libraries, "--libraries")
    options = PackOptions(queue, dynamic, source, worker, store, with_airflow)
    packed = pack(path, output, options, progress)
    _describe(packed, output, dynamic)


def _list_contents(path: Path) -> None:
    """Print what goes in to stdout, for scripts to read, and what stays out to stderr."""
    from dagwire_codegen.packing.packer import list_contents
    from dagwire_codegen.terminal import echo, printable

    contents = list_contents(path)
    for name in contents.files:
        echo(printable(name, one_line=True))
    for name, reason in contents.left_out.items():
        echo(printable(f"left out ({reason.value}): {name}", one_line=True), err=True)


def _parsed(parse: Callable[[str], T], text: str | None, option: str) -> T | None:
    try:
        return None if text is None else parse(text)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint=option) from None


def _describe(packed: Packed, output: Path, dynamic: bool) -> None:
    from dagwire._problems import shown_path
    from dagwire_codegen.terminal.text import counted, echo, first_of, paint, printable

    for place, what in packed.readings:
        line = f"note: a library reads {what}, and the Dags may depend on it"
        if place:
            line = f"{shown_path(place.path)}:{place.line}:{place.column}: note: this reads {what}"
        echo(printable(line, one_line=True))
    counts = {"Dag": packed.dags, "stub handler": packed.handlers}
    contents = ", ".join(counted(number, noun) for noun, number in counts.items() if number)
    size = f"{packed.size / 1e6:.1f} MB"
    echo(f"{paint('packed:', 'green', bold=True)} {printable(str(output))} ({size}): {contents}")
    if dynamic or packed.readings:
        echo("It builds its Dags where it runs, so every parse imports the project.")
    if packed.on_airflow:
        echo(f"The project's own Airflow runs {first_of(packed.on_airflow, _MOST_NAMED)}.")
        echo(_LIMITS_OF_CARRYING)
    echo("\nCopy it into Airflow's Dags folder, and add to airflow.cfg:\n")
    coordinators = json.dumps({"dagwire": {"classpath": _COORDINATOR}})
    routes = json.dumps(dict.fromkeys(packed.queues, "dagwire"))
    settings = f"[sdk]\ncoordinators = {coordinators}\nqueue_to_coordinator = {routes}"
    echo(settings.replace("%", "%%"))  # As airflow.cfg spells a percent sign.
