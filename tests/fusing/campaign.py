"""Many random graphs, fused and not: `python -m tests.fusing.campaign [--airflow-home DIR]`."""

from __future__ import annotations

import logging
import tempfile
import uuid
from collections import Counter
from pathlib import Path

import click

from tests.fusing.comparing import held_back, in_memory, written
from tests.fusing.dags.fusable import graph
from tests.fusing.deploying import deployed
from tests.fusing.lowered import run_lowered
from tools.local_airflow import LocalAirflow

LIVE_KINDS = ("skips", "failures")


def differences_in_process(seed, kind, folder):
    """Compare a graph with its fused form, and that with Airflow's plan of it. None if refused."""
    plain, fused = graph(seed, kind, False), graph(seed, kind, True)
    if plain is None or fused is None:
        return None
    files = [folder / f"{kind}_{seed}_{name}" for name in ("plain", "fused", "lowered")]
    (plain_run, plain_values), (fused_run, values) = (
        in_memory(plain, files[0]),
        in_memory(fused, files[1]),
    )
    excused = held_back(fused, fused_run)
    found = _differences("unfused", plain_values, values, excused)
    if plain_run.state != fused_run.state and (plain_run.state, bool(excused)) == ("failed", False):
        found.append("the run fails only unfused")
    lowered = run_lowered(fused, params={"file": str(files[2])})
    found += _differences("lowered", written(files[2]), values)
    if lowered.state != fused_run.state:
        found.append(f"the run is {fused_run.state} in memory and {lowered.state} lowered")
    return found


def differences_on_airflow(airflow, target, seeds, folder, at_once=6):
    """Yield each Dag's id, with where it differs from its run in memory."""
    prefix = f"fusable_{target}_{uuid.uuid4().hex[:6]}"
    wanted = [(s, LIVE_KINDS[s % 2], fuses, prefix) for s in seeds for fuses in (True, False)]
    dags = [dag for arguments in wanted if (dag := graph(*arguments))]
    with deployed(airflow, target, folder, "fusable", f"[graph(*each) for each in {wanted}]"):
        runs = {}
        for position, dag in enumerate(dags):
            for coming in dags[position : position + at_once]:
                if coming.id not in runs:
                    runs[coming.id] = airflow.trigger(coming.id, {"file": str(folder / coming.id)})
            memory, values = in_memory(dag, folder / f"{dag.id}_memory")
            state = runs[dag.id].wait(timeout=400).state
            found = _differences(target, written(folder / dag.id), values)
            yield dag.id, found + [f"the run is {state}"] * (state != memory.state)


def _differences(name, theirs, ours, excused=()):
    theirs, ours = (
        Counter(repr(v) for v in side if v[0] not in excused) for side in (theirs, ours)
    )
    return [f"only {name}: {v}" for v in theirs - ours] + [
        f"not {name}: {v}" for v in ours - theirs
    ]


@click.command()
@click.option("--first", default=0, show_default=True, help="The first seed.")
@click.option("--count", default=500, show_default=True, help="How many seeds.")
@click.option("--airflow-home", type=Path, help="Compare with this running Airflow.")
@click.option("--target", "targets", type=click.Choice(["bundle", "to_dag"]), multiple=True)
def main(first, count, airflow_home, targets):
    """Print each graph that differs. Exit 1 if any does."""
    logging.getLogger("dagwire").setLevel(logging.CRITICAL)
    seeds, tally = range(first, first + count), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if airflow_home:
            verdicts = (
                verdict
                for target in targets or ("bundle", "to_dag")
                for verdict in differences_on_airflow(
                    LocalAirflow(airflow_home), target, seeds, folder
                )
            )
        else:
            verdicts = (
                (f"{kind} {seed}", differences_in_process(seed, kind, folder))
                for seed in seeds
                for kind in (*LIVE_KINDS, "both")
            )
        for name, found in verdicts:
            tally["refused" if found is None else "different" if found else "same"] += 1
            if found:
                click.echo(f"{name}: {'; '.join(found[:4])}")
    click.echo(dict(tally))
    raise SystemExit(bool(tally["different"]))


if __name__ == "__main__":
    main()
