"""Work inside a running Python, timed by the programs in `programs/`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import PROGRAMS, Bench
from benchmarks.dags import Dags
from benchmarks.results import Result, Sample

_DAG_FILE = "from dagwire.airflow import to_dag\nfrom flow0 import Flow\ndag = to_dag(Flow)\n"


def to_dag(bench: Bench) -> Iterator[Result]:
    """Loading a Dag file that uses `to_dag`, beside one that uses `@task`."""
    cases = [("chain", 10, 1.0), ("chain", 1000, 2.0), ("random", 1000, 2.0)]
    for shape, tasks, goal in bench.pick(cases, cases[:1]):
        dags = Dags("bench", shape, tasks)
        folder = bench.project(dags.dagwire())
        (folder / "ours.py").write_text(_DAG_FILE)
        # Imported, as ours is, so that both have their bytecode.
        (folder / "taskflow.py").write_text(dags.stock())
        (folder / "stock.py").write_text("import taskflow\n")
        ours, stock = Sample("to_dag", []), Sample("@task", [])
        for _ in range(bench.repeats(4)):  # In turns, so that a slow spell falls on both.
            for sample, file in ((ours, "ours.py"), (stock, "stock.py")):
                sample.values.extend(_timings(bench, folder, "load.py", file, "4")[1:])
        yield Result(f"to_dag load, {dags}", ours, stock, times_better=goal)


def values(bench: Bench) -> Iterator[Result]:
    """A 10 MB list of dataclasses across an edge, beside Airflow's serializer."""
    size = bench.pick("10", "0.5")
    ours, stock = (
        Sample(side, _timings(bench, bench.folder(), "edge.py", side, str(bench.repeats(5)), size))
        for side in ("dagwire", "airflow")
    )
    yield Result(f"{size} MB of dataclasses, there and back", ours, stock, times_better=10)


def testing(bench: Bench) -> Iterator[Result]:
    """`dagwire.testing.run` inside a test process."""
    for shape, tasks in bench.pick([("chain", 10), ("layers", 200)], [("chain", 10)]):
        dags = Dags("bench", shape, tasks)
        folder = bench.project(dags.dagwire())
        timings = _timings(bench, folder, "testing_run.py", str(bench.repeats(15)))
        yield Result(f"testing.run, {dags}", Sample("testing.run", timings))


def _timings(bench: Bench, folder: Path, program: str, *arguments: str) -> list[float]:
    lines = bench.run(folder, "python", "-P", str(PROGRAMS / program), *arguments).splitlines()
    return [float(line.split()[1]) for line in lines if line.startswith("took ")]
