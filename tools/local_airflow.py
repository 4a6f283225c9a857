"""A real Airflow on loopback, with the examples deployed: `python -m tools.local_airflow`."""

from __future__ import annotations

import contextlib
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from tools import airflow_server
from tools.airflow_client import Deployment, LocalAirflow, Run, wait_for
from tools.airflow_server import HANDLER_QUEUE, QUEUE, ROOT
from tools.processes import AirflowError

__all__ = [
    "EXAMPLES",
    "HANDLER_QUEUE",
    "QUEUE",
    "ROOT",
    "AirflowError",
    "Deployment",
    "LocalAirflow",
    "Run",
    "deploy_example",
    "pack",
    "wait_for",
]

EXAMPLES = ROOT / "examples"

_IMPORTS_AIRFLOW = re.compile(r"^(from|import) (dagwire\.)?airflow\b", re.MULTILINE)


def pack(project: Path, bundle: Path, *options: str) -> Path:
    """Run `dagwire pack` on the project, and return the bundle's path."""
    command = [sys.executable, "-m", "dagwire_codegen", "pack", project, "-o", bundle, *options]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise AirflowError(f"cannot pack {project}:\n{done.stdout}{done.stderr}")
    return bundle


def deploy_example(airflow: LocalAirflow, folder: Path) -> list[Deployment]:
    """Deploy an example, as a bundle unless it uses `to_dag`, and wait for its Dags."""
    sources = {path: path.read_text() for path in sorted(folder.glob("*.py"))}
    dag_files = {path: text for path, text in sources.items() if _IMPORTS_AIRFLOW.search(text)}
    helpers: list[Deployment] = []
    parsed: list[Deployment] = []
    if any("to_dag(" in text for text in dag_files.values()):
        helpers = [airflow.deploy(path.name, path) for path in sources if path not in dag_files]
    else:
        has_stubs = any(HANDLER_QUEUE in text for text in dag_files.values())
        with tempfile.TemporaryDirectory() as scratch:
            bundle = pack(folder, Path(scratch, "bundle"))
            deployed = airflow.deploy(folder.name, bundle, handlers=has_stubs)
        (helpers if has_stubs else parsed).append(deployed)
    parsed += [airflow.deploy(path.name, path) for path in dag_files]
    return helpers + [deployment.wait() for deployment in parsed]


@click.command()
@click.option("--home", type=click.Path(file_okay=False, path_type=Path), default=ROOT / ".airflow")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, help="0 picks a free one.")
@click.option("--examples/--no-examples", default=True, help="Pack and deploy the examples.")
@click.option("--celery", is_flag=True, help="Run tasks on a Celery worker, through Redis.")
@click.option("--detach", is_flag=True, help="Return, and leave Airflow running.")
@click.option("--stop", is_flag=True, help="Stop an Airflow that was left running.")
def main(home: Path, port: int, examples: bool, celery: bool, detach: bool, stop: bool) -> None:
    """Start Airflow on 127.0.0.1, with its files in --home (default: .airflow)."""
    for hang_up in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(hang_up, signal.default_int_handler)
    try:
        if stop:
            airflow_server.stop(home.resolve())
        else:
            with contextlib.suppress(KeyboardInterrupt):
                _run(home, port, examples, celery, detach)
    except AirflowError as error:
        raise click.ClickException(str(error)) from None


def _run(home: Path, port: int, examples: bool, celery: bool, detach: bool) -> None:
    click.echo("Starting Airflow ...")
    airflow = LocalAirflow.start(home, port, celery=celery)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(airflow.stop)
        if examples:
            _deploy_examples(airflow)
        click.echo(f"\nAirflow is at {airflow.url}")
        click.echo(f"Log in as admin, password {airflow_server.password(airflow.home)}")
        click.echo(f"Its Dags folder is {airflow.dags_folder}")
        if detach:
            cleanup.pop_all()
            return
        click.echo("Press Ctrl-C to stop it.")
        components = len(airflow_server.running(airflow.home))
        while len(airflow_server.running(airflow.home)) == components > 0:
            time.sleep(2)
        raise AirflowError(f"a part of Airflow stopped; see {airflow.home / 'logs'}")


def _deploy_examples(airflow: LocalAirflow) -> None:
    airflow.set_connection("shop_db", "sqlite", host=str(airflow.home / "shop.db"))
    for folder in sorted({source.parent for source in EXAMPLES.glob("*/*.py")}):
        if folder.name == "elt":  # It needs an API and a database of its own.
            continue
        try:
            deployed = deploy_example(airflow, folder)
        except AirflowError as error:
            click.echo(f"examples/{folder.name} is not deployed: {error}", err=True)
        else:
            dag_ids = ", ".join(dag_id for file in deployed for dag_id in file.dag_ids())
            click.echo(f"Deployed examples/{folder.name}: {dag_ids}")


if __name__ == "__main__":
    main()
