"""A real Airflow on loopback, with the examples deployed: `python -m tools.local_airflow`."""

from __future__ import annotations

import signal
import sys
from pathlib import Path

import click

from tools import airflow_server
from tools.airflow_client import Deployment, LocalAirflow, Run, wait_for
from tools.airflow_server import HANDLER_QUEUE, QUEUE, AirflowError

__all__ = [
    "HANDLER_QUEUE",
    "QUEUE",
    "AirflowError",
    "Deployment",
    "LocalAirflow",
    "Run",
    "wait_for",
]

ROOT = Path(__file__).resolve().parent.parent


@click.command()
@click.option("--home", type=click.Path(file_okay=False, path_type=Path), default=ROOT / ".airflow")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, help="0 picks a free one.")
@click.option("--examples/--no-examples", default=True, help="Pack and deploy the examples.")
@click.option("--detach", is_flag=True, help="Return, and leave Airflow running.")
@click.option("--stop", is_flag=True, help="Stop an Airflow that was left running.")
def main(home: Path, port: int, examples: bool, detach: bool, stop: bool) -> None:
    """Start Airflow on 127.0.0.1, with its files in --home (default: .airflow)."""
    try:
        if stop:
            LocalAirflow(home).stop()
            return
        click.echo("Starting Airflow ...")
        airflow = LocalAirflow.start(home, port)
        print(airflow.url, airflow_server.running(airflow.home))
    except AirflowError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
