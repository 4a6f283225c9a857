"""On a real Airflow: a packed bundle, the stock Dag of the same shape, and the floor."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from benchmarks.bench import Bench, unique
from benchmarks.dags import Dags
from benchmarks.floor import floor_bundle
from benchmarks.results import Result, Sample
from tools.local_airflow import QUEUE, LocalAirflow, wait_for

_NEAR_FLOOR = 1.15
# With no room, adding an entry evicts all others but those that a running task uses.
_EMPTY_CACHE = """
import uuid
from dagwire._packed.launch.cache import Cache
Cache("unpacked").provide(f"project-{uuid.uuid4().hex}", 1, lambda folder: None)
"""


class Side(NamedTuple):
    name: str
    dags: Dags
    file: str
    content: Path | str | bytes


def parse(bench: Bench) -> Iterator[Result]:
    """`last_parse_duration` of a bundle, of the stock Dag, and of the floor."""
    cases = [
        (Dags("", "chain", 10), 1),
        (Dags("", "chain", 10, imports_pandas=True), 4),
        (Dags("", "layers", 200), 2),
        (Dags("", "chain", 1000), 4),
        (Dags("", "random", 1000), 4),
        (Dags("", "fan-out", 10, copies=20), 2),
    ]
    for dags, goal in bench.pick(cases, cases[:1]):
        with _sides(bench, dags) as sides:
            ours, stock, floor = samples = [Sample(side.name, []) for side in sides]
            for _ in range(bench.repeats(21)):
                for side, sample in zip(sides, samples, strict=True):
                    sample.values.append(_parse_again(bench.airflow, side))
        yield Result(f"parse, {dags}", ours, stock, times_better=goal)
        yield Result(f"parse, {dags}", ours, floor, at_most=_NEAR_FLOOR)


def task(bench: Bench) -> Iterator[Result]:
    """One task from queued to ended, in a bundle, in the stock Dag, and in the floor."""
    cases = [
        (Dags("", "chain", 10), 1.25),
        (Dags("", "fan-out", 200), 2),
        (Dags("", "chain", 200, in_bundle=True), 2),
        (Dags("", "chain", 1000), 5),
    ]
    # Each of Airflow's workers is slow at its first task, whichever side that comes from.
    with _sides(bench, Dags("", "chain", 20)) as sides:
        for side in sides:
            _first_tasks(bench.airflow, side, bench.pick(20, 1))
    for dags, goal in bench.pick(cases, cases[:1]):
        with _sides(bench, dags) as sides:
            times, peaks = ([Sample(side.name, []) for side in sides] for _ in range(2))
            # The sides take turns, so that a slow spell of the machine falls on all of them.
            for _ in range(bench.repeats(8)):
                for side, time, memory in zip(sides, times, peaks, strict=True):
                    durations, peak = _first_tasks(bench.airflow, side, bench.pick(7, 3))
                    time.values.extend(durations[1:])  # The first may be a cold start.
                    memory.values.append(peak)
        yield Result(f"one task of {dags}", times[0], times[1], times_better=goal)
        yield Result(f"one task of {dags}", times[0], times[2], at_most=_NEAR_FLOOR)
        yield Result(f"one task of {dags}", peaks[0], peaks[1], "MB", times_better=1)


def cold(bench: Bench) -> Iterator[Result]:
    """A bundle's first task on a worker with an empty cache, beside its next."""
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


@contextmanager
def _sides(bench: Bench, shape: Dags) -> Iterator[list[Side]]:
    ours, stock, floor = (shape._replace(id=unique(name)) for name in ("ours", "stock", "floor"))
    file = f"benchmarks/{floor.id}"
    folder = bench.project(floor.dagwire(queue=QUEUE))
    serialized = json.loads(bench.run(folder, "dagwire", "serialize"))
    canned = floor_bundle(serialized, str(bench.airflow.dags_folder / file), file)
    sides = [
        Side("bundle", ours, f"benchmarks/{ours.id}", bench.packed(ours.dagwire())),
        Side("stock", stock, f"benchmarks/{stock.id}.py", stock.stock()),
        Side("floor", floor, file, canned),
    ]
    with _deployed(bench.airflow, sides):
        yield sides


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
    """Of a file that has not changed, as nearly all of Airflow's parses are."""
    dag_id = side.dags.ids[0]
    sql = "SELECT last_parse_duration AS seconds, last_parsed_time FROM dag WHERE dag_id = ?"
    before = airflow.query(sql, dag_id)
    airflow.api("PUT", f"/parseDagFile/{airflow.api('GET', f'/dags/{dag_id}')['file_token']}")
    wait_for(lambda: airflow.query(sql, dag_id) != before, f"another parse of {side.file}")
    return 1000 * float(airflow.query(sql, dag_id)[0]["seconds"])


def _first_tasks(airflow: LocalAirflow, side: Side, count: int) -> tuple[list[float], float]:
    """The times of a run's first tasks, which go one at a time, and the very first's peak MB.

    A task's own `duration` starts after a bundle has launched, so it would flatter us.
    """
    dag_id = side.dags.id
    airflow.api("PATCH", f"/dags/{dag_id}", {"is_paused": False})
    run = airflow.trigger(dag_id)
    sql = (
        "SELECT state, queued_dttm, end_date FROM task_instance "
        "WHERE dag_id = ? AND run_id = ? AND state IN ('success', 'failed') ORDER BY end_date"
    )

    def ended() -> list[dict[str, str]]:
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
    times = [
        datetime.fromisoformat(row["end_date"]) - datetime.fromisoformat(row["queued_dttm"])
        for row in rows
    ]
    return [1000 * time.total_seconds() for time in times], run.value("t0") / 1024
