"""Work inside a running Python, timed by the programs in `programs/`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import PROGRAMS, Bench
from benchmarks.dags import Dags
from benchmarks.registry import row
from benchmarks.results import Result, Sample

_DAG_FILE = "from dagwire.airflow import to_dag\nfrom flow0 import Flow\ndag = to_dag(Flow)\n"


@row("to-dag", "Loading a Dag file that uses `to_dag`")
def to_dag(bench: Bench) -> Iterator[Result]:
    """The file is loaded in a forked child, as Airflow does at every parse and every task."""
    cases = [("chain", 10), ("chain", 1000), ("random", 1000)]
    for shape, tasks in bench.pick(cases, cases[:1]):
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
        yield Result(str(dags), ours, stock)


@row("values", "A large value across an edge")
def values(bench: Bench) -> Iterator[Result]:
    """The value is encoded, framed, unframed and decoded, beside Airflow's own serializer."""
    size = bench.pick("10", "0.5")
    ours, stock = (
        Sample(side, _timings(bench, bench.folder(), "edge.py", side, str(bench.repeats(5)), size))
        for side in ("dagwire", "airflow")
    )
    yield Result(f"{size} MB of dataclasses, there and back", ours, stock)


@row("testing", "A Dag in a unit test")
def testing(bench: Bench) -> Iterator[Result]:
    """One call of `dagwire.testing.run`, inside a running test process."""
    for shape, tasks in bench.pick([("chain", 10), ("layers", 200)], [("chain", 10)]):
        dags = Dags("bench", shape, tasks)
        folder = bench.project(dags.dagwire())
        timings = _timings(bench, folder, "testing_run.py", str(bench.repeats(15)))
        yield Result(str(dags), Sample("testing.run", timings))


def _timings(bench: Bench, folder: Path, program: str, *arguments: str) -> list[float]:
    lines = bench.run(folder, "python", "-P", str(PROGRAMS / program), *arguments).splitlines()
    return [float(line.split()[1]) for line in lines if line.startswith("took ")]
