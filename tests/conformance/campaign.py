"""Many random graphs, in memory and on a real Airflow: `python -m tests.conformance.campaign`."""

from __future__ import annotations

import contextlib
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from dagwire._registry import plan_of
from tests.conformance.agreement import Verdict, compare
from tests.conformance.dags.random_graphs import random_graph
from tests.conformance.targets import Memory, OnAirflow, Start
from tools.local_airflow import LocalAirflow

GRAPHS_IN_A_FILE = 20


def verdicts(
    target: OnAirflow, seeds: Sequence[int], at_once: int
) -> Iterator[tuple[int, Verdict]]:
    starts = [Start("random_graphs", f"random_{seed}") for seed in seeds]
    try:
        target.deploy(["random_graphs"], seeds)
        for position, (seed, start) in enumerate(zip(seeds, starts, strict=True)):
            for coming in starts[position : position + at_once]:
                target.started(coming)
            dag = random_graph(seed)
            yield seed, compare(plan_of(dag), Memory().run(dag, start), target.finished(start))
    finally:
        target.remove()


@click.command()
@click.option("--first", default=0, show_default=True, help="The first seed.")
@click.option("--count", default=200, show_default=True, help="How many graphs.")
@click.option("--target", "names", type=click.Choice(["bundle", "to_dag"]), multiple=True)
@click.option("--at-once", default=6, show_default=True, help="How many runs overlap.")
@click.option(
    "--airflow-home",
    type=click.Path(exists=True, path_type=Path),
    envvar="DAGWIRE_TEST_AIRFLOW",
    help="Use this running Airflow, and start none.",
)
def main(
    first: int, count: int, names: Sequence[str], at_once: int, airflow_home: Path | None
) -> None:
    """Compare each graph's task states, values and run state. Exit 1 on any difference."""
    tally: Counter[tuple[str, str]] = Counter()
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if airflow_home:
            airflow = LocalAirflow(airflow_home)
        else:
            airflow = LocalAirflow.start(scratch / "airflow")
            stack.callback(airflow.stop)
        for low in range(first, first + count, GRAPHS_IN_A_FILE):
            seeds = range(low, min(low + GRAPHS_IN_A_FILE, first + count))
            for name in names or ("bundle", "to_dag"):
                for seed, verdict in verdicts(OnAirflow(name, airflow, scratch), seeds, at_once):
                    word = (
                        "DIFFERENT" if verdict.differences else "raced" if verdict.raced else "same"
                    )
                    tally[name, word] += 1
                    click.echo(
                        f"{name} {seed} {word} {'; '.join(verdict.differences or verdict.raced)}"
                    )
    for (name, word), graphs in sorted(tally.items()):
        click.echo(f"{name}: {graphs} {word}")
    if any(word == "DIFFERENT" for _, word in tally):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
