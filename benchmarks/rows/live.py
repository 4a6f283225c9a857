"""On a real Airflow: a packed bundle beside the stock Dag of the same shape."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.bench import Bench, unique
from benchmarks.dags import Dags
from benchmarks.empty_bundle import empty_bundle
from benchmarks.registry import row
from benchmarks.results import Result, Sample
from tools.local_airflow import QUEUE, ROOT, LocalAirflow, wait_for

# With no room, adding an entry evicts all others but those that a running task uses.
_EMPTY_CACHE = """
import uuid
from dagwire._packed.launch.cache import Cache
Cache("unpacked").provide(f"project-{uuid.uuid4().hex}", 1, lambda folder: None)
"""

_GOOGLE = "apache-airflow-providers-google"
_GOOGLE_IMPORTS = """\
from airflow.providers.google.cloud.operators.bigquery import BigQueryInsertJobOperator
from airflow.providers.google.cloud.operators.gcs import GCSListObjectsOperator
"""


class Side(NamedTuple):
    """One side of a comparison: its Dags, and the file that is deployed for them."""

    name: str
    dags: Dags
    file: str
    content: Path | str | bytes


@row("parse", "Parsing a bundle", live=True)
def parse(bench: Bench) -> Iterator[Result]:
    """Airflow's `last_parse_duration`, for a file that has not changed.

    The empty bundle only replays a stored answer, so its time is Airflow's own share of a parse.
    """
    cases = [
        Dags("", "chain", 10),
        Dags("", "chain", 10, imports_pandas=True),
        Dags("", "random", 1000),
    ]
    for dags in bench.pick(cases, cases[:1]):
        sides = [*_bundle_and_stock(bench, dags), _empty(bench, dags)]
        with _deployed(bench.airflow, sides):
            ours, stock, empty = _parses(bench, sides, 15)
        yield Result(str(dags), ours, stock)
        yield Result(str(dags), ours, empty)


@row("task", "One task in a bundle", live=True)
def task(bench: Bench) -> Iterator[Result]:
    """From queued to ended, because a task's own `duration` starts after a bundle has launched.

    The empty bundle runs no task. It only fetches an input, stores the rendered fields and a
    result, and succeeds, so its time is Airflow's own share of any bundle's task.
    """
    _warm_workers(bench)
    cases = [Dags("", "chain", 10), Dags("", "fan-out", 200), Dags("", "chain", 1000)]
    for dags in bench.pick(cases, cases[:1]):
        sides = [*_bundle_and_stock(bench, dags), _empty(bench, dags)]
        with _deployed(bench.airflow, sides):
            times, peaks = _tasks(bench, sides, 8, bench.pick(5, 3))
        yield Result(str(dags), times[0], times[1])
        yield Result(str(dags), times[0], times[2])
        yield Result(f"{dags}, memory", peaks[0], peaks[1], "MB")


@row("cold", "A bundle's first task on a worker", live=True)
def cold(bench: Bench) -> Iterator[Result]:
    """The first task unpacks the bundle into the worker's cache. Later ones find it there."""
    no_room = {"XDG_CACHE_HOME": str(bench.airflow.home / "cache"), "DAGWIRE_CACHE_MB": "0"}
    for pandas in bench.pick((False, True), (False,)):
        dags = Dags(unique("cold"), "chain", 2, imports_pandas=pandas)
        side = Side("bundle", dags, f"benchmarks/{dags.id}", bench.packed(dags.dagwire()))
        first, second = Sample("cold", []), Sample("warm", [])
        with _deployed(bench.airflow, [side]):
            for _ in range(bench.repeats(3)):
                bench.run(bench.folder(), "python", "-c", _EMPTY_CACHE, environment=no_room)
                durations, _peak = _first_tasks(bench.airflow, side, 2)
                first.values.append(durations[0])
                second.values.append(durations[1])
        yield Result(f"first task on a worker{', pandas' * pandas}", first)
        yield Result(f"next task on that worker{', pandas' * pandas}", second)


@row("carried", "A bundle that carries Airflow", live=True, needs=_GOOGLE)
def carried(bench: Bench) -> Iterator[Result]:
    """A Dag whose module imports two of the Google provider's operator modules.

    The bundle has its own Airflow and provider, packed with `--libraries`. A parse and a task are
    timed as for any other bundle, once the worker has unpacked the libraries. By default the Dag
    processor keeps the providers' modules that a stock Dag file itself imports, so only its first
    parse pays for them. Every parse pays for those that a helper module imports.
    """
    ours, stock = (Dags(unique(name), "chain", 3) for name in ("ours", "stock"))
    needed = [f"{name}=={version(name)}" for name in ("apache-airflow", _GOOGLE)]
    files = {name: _GOOGLE_IMPORTS + text for name, text in ours.dagwire().items()}
    files["pyproject.toml"] = f'[project]\nname = "bench"\nversion = "1"\ndependencies = {needed}\n'
    files["requirements.lock"] = (ROOT / "tools/providers.lock").read_text()
    folder = bench.project(files)
    # The user's own cache keeps the compiled libraries, 2 GB of them, for the next run.
    cache = {"XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")}
    bench.run(folder, "dagwire", "pack", "--libraries", str(bench.folder()), environment=cache)
    bundle = Side("bundle", ours, f"benchmarks/{ours.id}", folder / "dist/bundle")
    direct = Side("stock", stock, f"benchmarks/{stock.id}.py", _GOOGLE_IMPORTS + stock.stock())
    helper, helped = unique("helper"), stock._replace(id=unique("stock"))
    bench.airflow.deploy(f"{helper}.py", _GOOGLE_IMPORTS)
    indirect = Side("stock", helped, f"{helped.id}.py", f"import {helper}\n{helped.stock()}")
    with _deployed(bench.airflow, [bundle]):
        with _deployed(bench.airflow, [indirect]):  # First, before the processor has the provider.
            through_helper = _parses(bench, [bundle, indirect], 6)
        with _deployed(bench.airflow, [direct]):
            parses = _parses(bench, [bundle, direct], 6)
            _warm_workers(bench)
            times, peaks = _tasks(bench, [bundle, direct], 6, 3)
    yield Result("parse, imports in a helper module", through_helper[0], through_helper[1])
    yield Result("parse, imports in the Dag file", parses[0], parses[1])
    yield Result("one task", times[0], times[1])
    yield Result("one task, memory", peaks[0], peaks[1], "MB")


def _warm_workers(bench: Bench) -> None:
    """Give each of Airflow's workers its first task of either kind, at which it is slow."""
    with _deployed(bench.airflow, sides := _bundle_and_stock(bench, Dags("", "chain", 10))):
        for side in sides:
            _first_tasks(bench.airflow, side, bench.pick(10, 1))


def _parses(bench: Bench, sides: list[Side], rounds: int) -> list[Sample]:
    """Return each deployed side's parse times."""
    samples = [Sample(side.name, []) for side in sides]
    for _ in range(bench.repeats(rounds)):
        for side, sample in zip(sides, samples, strict=True):
            sample.values.append(_parse_again(bench.airflow, side))
    return samples


def _tasks(
    bench: Bench, sides: list[Side], rounds: int, count: int
) -> tuple[list[Sample], list[Sample]]:
    """Run each deployed side's first `count` tasks in each round. Return times and memory."""
    times, peaks = ([Sample(side.name, []) for side in sides] for _ in range(2))
    # The sides take turns, so that a slow spell of the machine falls on both.
    for _ in range(bench.repeats(rounds)):
        for side, time, memory in zip(sides, times, peaks, strict=True):
            durations, peak = _first_tasks(bench.airflow, side, count)
            time.values.extend(durations[1:])  # The first may be a cold start.
            memory.values.append(peak)
    return times, peaks


def _bundle_and_stock(bench: Bench, case: Dags) -> list[Side]:
    ours, stock = (case._replace(id=unique(name)) for name in ("ours", "stock"))
    return [
        Side("bundle", ours, f"benchmarks/{ours.id}", bench.packed(ours.dagwire())),
        Side("stock", stock, f"benchmarks/{stock.id}.py", stock.stock()),
    ]


def _empty(bench: Bench, case: Dags) -> Side:
    dags = case._replace(id=unique("empty"))
    file = f"benchmarks/{dags.id}"
    folder = bench.project(dags.dagwire(queue=QUEUE))
    serialized = json.loads(bench.run(folder, "dagwire", "serialize"))
    content = empty_bundle(serialized, str(bench.airflow.dags_folder / file), file)
    return Side("empty bundle", dags, file, content)


@contextmanager
def _deployed(airflow: LocalAirflow, sides: list[Side]) -> Iterator[None]:
    try:
        for deployment in [airflow.deploy(side.file, side.content) for side in sides]:
            deployment.wait()
        yield
    finally:
        for side in sides:
            (airflow.dags_folder / side.file).unlink(missing_ok=True)


def _parse_again(airflow: LocalAirflow, side: Side) -> float:
    """Have Airflow parse the unchanged file again, and return the milliseconds that it took."""
    dag_id = side.dags.ids[0]
    sql = "SELECT last_parse_duration AS seconds, last_parsed_time FROM dag WHERE dag_id = ?"
    before = airflow.query(sql, dag_id)
    airflow.api("PUT", f"/parseDagFile/{airflow.api('GET', f'/dags/{dag_id}')['file_token']}")
    wait_for(lambda: airflow.query(sql, dag_id) != before, f"another parse of {side.file}")
    return 1000 * float(airflow.query(sql, dag_id)[0]["seconds"])


def _first_tasks(airflow: LocalAirflow, side: Side, count: int) -> tuple[list[float], float]:
    """Start a run, and return its first tasks' milliseconds and the very first's peak MB."""
    dag_id = side.dags.id
    airflow.api("PATCH", f"/dags/{dag_id}", {"is_paused": False})
    run = airflow.trigger(dag_id)
    sql = (
        "SELECT state, queued_dttm, end_date FROM task_instance "
        "WHERE dag_id = ? AND run_id = ? AND state IN ('success', 'failed') ORDER BY end_date"
    )

    def ended() -> list[dict[str, Any]]:
        rows = airflow.query(sql, dag_id, run.run_id)
        if any(row["state"] == "failed" for row in rows):
            raise RuntimeError(f"a task of {dag_id} failed:\n{run.log('t0')}")
        return rows[:count] if len(rows) >= count else []

    rows = wait_for(ended, f"{count} tasks of {dag_id}")
    airflow.api("PATCH", f"/dags/{dag_id}", {"is_paused": True})
    busy = "SELECT 1 FROM task_instance WHERE dag_id = ? AND state IN ('queued', 'running')"
    wait_for(lambda: not airflow.query(busy, dag_id), f"{dag_id} to come to rest")
    # Or it would go on beside the next round's run.
    airflow.api("PATCH", f"/dags/{dag_id}/dagRuns/{run.run_id}", {"state": "failed"})
    times = [row["end_date"] - row["queued_dttm"] for row in rows]
    return [1000 * time.total_seconds() for time in times], run.value("t0") / 1024
