"""Which of Airflow's timetables a schedule stands for."""

from __future__ import annotations

from datetime import timedelta

from dagwire._model.assets import AssetCondition
from dagwire._model.schedule import (
    AssetOrTime,
    Intervals,
    Partitions,
    Schedule,
    cron_text,
    cron_texts,
)
from dagwire._serialization import assets
from dagwire._serialization.encoding import Json, tag

_WITHOUT_SETTINGS: dict[object, str] = {
    None: "simple.NullTimetable",
    "@once": "simple.OnceTimetable",
    "@continuous": "simple.ContinuousTimetable",
}


def timetable(schedule: Schedule, timezone: str | int) -> Json:
    """Return the schedule as Airflow stores the timetable that it stands for."""
    if isinstance(schedule, AssetOrTime):
        return _timetable(
            "assets.AssetOrTimeSchedule",
            asset_condition=assets.condition(schedule.assets),
            timetable=timetable(schedule.cron, timezone),
            batch_asset_events=assets.needs_several_events(schedule.assets),
        )
    if isinstance(schedule, Partitions):
        return _timetable(
            "trigger.CronPartitionTimetable",
            expression=cron_text(schedule.cron),
            timezone=timezone,
            run_immediately=False,
            run_offset=None,
            key_format="%Y-%m-%dT%H:%M:%S",
        )
    if isinstance(schedule, list | tuple):
        return _timetable(
            "trigger.MultipleCronTriggerTimetable",
            expressions=cron_texts(schedule),
            timezone=timezone,
            interval=0.0,
            run_immediately=False,
        )
    if isinstance(schedule, AssetCondition):
        return _timetable(
            "simple.AssetTriggeredTimetable",
            asset_condition=assets.condition(schedule),
            # Airflow's default: one run for each event, unless the condition needs several.
            batch_asset_events=assets.needs_several_events(schedule),
        )
    if isinstance(schedule, timedelta):
        seconds = schedule.total_seconds()
        return _timetable("trigger.DeltaTriggerTimetable", delta=seconds, interval=0.0)
    cron = cron_text(schedule)
    if isinstance(schedule, Intervals):
        if isinstance(schedule.every, timedelta):
            seconds = schedule.every.total_seconds()
            return _timetable("interval.DeltaDataIntervalTimetable", delta=seconds)
        return _timetable("interval.CronDataIntervalTimetable", expression=cron, timezone=timezone)
    if cron is None:
        return _timetable(_WITHOUT_SETTINGS[schedule])
    return _timetable(
        "trigger.CronTriggerTimetable",
        expression=cron,
        timezone=timezone,
        interval=0.0,
        run_immediately=False,
    )


def _timetable(path: str, **settings: object) -> Json:
    return tag(f"airflow.timetables.{path}", settings)
