"""Says whether a new schedule would start runs for the past."""

from __future__ import annotations

import time
from math import inf
from typing import NamedTuple

from dagwire._serialization.encoding import Json
from dagwire_codegen.dag_files.loader import has_airflow
from dagwire_codegen.diffing.changes import Change, code
from dagwire_codegen.diffing.outline import DagOutline
from dagwire_codegen.terminal import counted

MOST_COUNTED = 50_000
_WITHOUT_A_CLOCK = ("NullTimetable", "AssetTriggeredTimetable", "ContinuousTimetable")


class Timing(NamedTuple):
    """All that decides when Airflow schedules a Dag. Moments are POSIX timestamps."""

    timetable: Json
    earliest: float | None
    latest: float | None
    catchup: bool


class Counts(NamedTuple):
    """How many runs are due at once."""

    after_old: int
    """If the old version has had every run up to now."""
    from_nothing: int
    """If Airflow has no scheduled run of the Dag."""


def timing_of(dag: DagOutline) -> Timing:
    """Return the Dag's timing. As in Airflow, its tasks' dates count too."""
    starts, ends = (
        [task.options.get(name, dag.options.get(name)) for task in dag.tasks.values()]
        for name in ("start_date", "end_date")
    )
    end = dag.options.get("end_date")
    earliest = min(filter(None, [*starts, dag.options.get("start_date")]), default=None)
    latest = max(filter(None, [*ends, end]), default=None) if all(ends) else end
    return Timing(dag.timetable, earliest, latest, dag.options["catchup"])


def may_start_past_runs(old: DagOutline | None, new: DagOutline) -> bool:
    """Whether the timing has changed in a way that makes it worth counting."""
    timing = timing_of(new)
    if new.schedule["type"] in _WITHOUT_A_CLOCK or (timing.earliest or 0) > time.time():
        return False
    if old is None:
        return timing.catchup
    before = timing_of(old)
    return (
        (old.schedule, old.options["timezone"]) != (new.schedule, new.options["timezone"])
        or (timing.catchup and not before.catchup)
        or (timing.earliest or 0) < (before.earliest or 0)
        or (timing.latest or inf) > (before.latest or inf)
    )


def count_runs(
    _: object, pairs: dict[str, tuple[Timing | None, Timing]]
) -> dict[str, Counts | str]:
    """Count each Dag's due runs with Airflow's timetables, or say why that failed.

    It imports Airflow, so it runs in a SideProcess.
    """
    if not (pairs and has_airflow()):
        return dict.fromkeys(pairs, "Airflow is not installed")
    from dagwire_codegen.diffing.timetables import due_runs, last_run

    counts: dict[str, Counts | str] = {}
    for id, (old, new) in pairs.items():
        try:
            last = last_run(old) if old else None
            from_nothing = due_runs(new, None)
            counts[id] = Counts(due_runs(new, last) if last else from_nothing, from_nothing)
        except Exception as error:
            counts[id] = f"{type(error).__name__}: {error}"
    return counts


def past_runs_change(
    id: str, old: Timing | None, new: Timing, counts: Counts | str
) -> Change | None:
    """Return the change that tells of past runs, if any would start."""
    breaking = old is not None and new.catchup
    if isinstance(counts, str):
        text = f"may start past runs, which were not counted: {code(counts)}"
        return Change(id, None, text, breaking) if new.catchup else None
    if not new.catchup:
        text = "starts 1 run at once, the latest that is due; with catchup off, no earlier one"
        return Change(id, None, text) if counts.after_old else None
    if counts.after_old:
        text = f"starts {_runs(counts.after_old)}"
        if counts.from_nothing != counts.after_old:
            text += f" after its latest one, or {_runs(counts.from_nothing)} if it has never run"
        return Change(id, None, text, breaking)
    reaches_back = old and (not old.catchup or (new.earliest or 0) < (old.earliest or 0))
    if counts.from_nothing and reaches_back:
        text = f"starts {_runs(counts.from_nothing)} if it has never run; "
        return Change(id, None, text + "otherwise every run since its latest one", breaking)
    return None


def _runs(count: int) -> str:
    return "more than " * (count > MOST_COUNTED) + counted(min(count, MOST_COUNTED), "past run")
