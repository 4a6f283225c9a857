"""Works out the data interval of a run in memory from its logical date."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dagwire._model.plan import DagPlan
from dagwire._model.schedule import Intervals, cron_text


def data_interval(plan: DagPlan, start: datetime | None) -> tuple[datetime | None, datetime | None]:
    """Return the interval that a logical date starts. Only an `Intervals` Dag's has a length."""
    schedule = plan.options.get("schedule")
    if start is None or not isinstance(schedule, Intervals):
        return start, start
    return start, _end_of(schedule, start.astimezone(zone_of(plan)))


def zone_of(plan: DagPlan) -> tzinfo:
    """Return the Dag's time zone."""
    zone = plan.timezone
    return timezone(timedelta(seconds=zone)) if isinstance(zone, int) else ZoneInfo(zone)


def _end_of(schedule: Intervals, start: datetime) -> datetime:
    if isinstance(schedule.every, timedelta):
        return (start.astimezone(UTC) + schedule.every).astimezone(start.tzinfo)

    from croniter import croniter  # Only runs in memory need it, so a bundle does not carry it.

    cron = cron_text(schedule) or ""
    # An hourly schedule also runs in the hour that repeats when the clocks go back.
    if croniter.expand(cron)[0][1] == ["*"]:
        return croniter(cron, start).get_next(datetime)
    # As Airflow does, follow the wall clock, and take the later moment if the clocks change then.
    wall: datetime = croniter(cron, start.replace(tzinfo=None)).get_next(datetime)
    moments = (wall.replace(tzinfo=start.tzinfo, fold=fold).astimezone(UTC) for fold in (0, 1))
    return max(moments).astimezone(start.tzinfo)
