"""Steps through Airflow's own timetables, as its scheduler does. It imports Airflow."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pendulum
from airflow.serialization import serialized_objects
from airflow.timetables.base import TimeRestriction

from dagwire_codegen.diffing.past_runs import MOST_COUNTED, Timing

_FIRST_WINDOW_SECONDS = 3600


def due_runs(timing: Timing, last: Any) -> int:
    """Return how many runs Airflow creates at once after the run `last`, which may be None."""
    return sum(1 for _ in islice(_due(timing, last), MOST_COUNTED + 1))


def last_run(timing: Timing) -> Any:
    """Return the latest run of a Dag that has kept to its schedule, or None if it has had none."""
    if "Continuous" in timing.timetable["__type"]:
        return next(_due(timing._replace(earliest=None), None), None)
    first, end = timing.earliest or 0, min(time.time(), timing.latest or time.time())
    delta = timing.timetable["__var"].get("delta")
    window = _FIRST_WINDOW_SECONDS
    # Walking from the start date could take millions of steps, so look back further and further.
    while True:
        start = max(first, end - window)
        if isinstance(delta, float | int):  # Its runs are counted off from the start date.
            start -= (start - first) % delta
        runs = deque(_due(timing._replace(earliest=start, catchup=True), None), maxlen=1)
        if runs or start <= first:
            return runs[0] if runs else None
        window *= 8


def _due(timing: Timing, last: Any) -> Iterator[Any]:
    timetable = vars(serialized_objects)["decode_timetable"](timing.timetable)
    earliest, latest = (
        None if moment is None else pendulum.from_timestamp(moment)
        for moment in (timing.earliest, timing.latest)
    )
    restriction = TimeRestriction(earliest, latest, timing.catchup)
    # Airflow looks for the latest run among those with a partition, or among those without.
    if bool(getattr(last, "partition_key", None)) != getattr(timetable, "partitioned", False):
        last = None
    while True:
        if hasattr(timetable, "next_dagrun_info_v2"):
            last = timetable.next_dagrun_info_v2(last_dagrun_info=last, restriction=restriction)
        else:  # Airflow 3.1.
            last = timetable.next_dagrun_info(
                last_automated_data_interval=last and last.data_interval, restriction=restriction
            )
        if last is None or last.run_after.timestamp() > time.time():
            return
        yield last
