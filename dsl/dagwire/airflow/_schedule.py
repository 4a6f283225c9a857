"""Schedules and assets as Airflow's own objects."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from airflow import sdk

from dagwire._model.assets import AllAssets, Asset, AssetCondition, AssetGroup
from dagwire._model.schedule import Intervals, cron_text
from dagwire.airflow._versions import SDK_DEFINITIONS

if TYPE_CHECKING:
    from pendulum import FixedTimezone, Timezone


def airflow_asset(asset: Asset) -> sdk.Asset:
    return sdk.Asset(name=asset.name, uri=asset.uri)


def airflow_schedule(schedule: Any, zone: Timezone | FixedTimezone) -> Any:
    """Timetables are named outright: bare cron text would mean what a cluster setting says."""
    if isinstance(schedule, AssetCondition):
        return _condition(schedule)
    cron = cron_text(schedule)
    if cron is None and not isinstance(schedule, Intervals | timedelta):
        return schedule

    if TYPE_CHECKING or SDK_DEFINITIONS.available:
        from airflow.sdk.definitions.timetables import interval, trigger
    else:
        from airflow.timetables import interval, trigger

    if isinstance(schedule, Intervals) and isinstance(schedule.every, timedelta):
        return interval.DeltaDataIntervalTimetable(schedule.every)
    if cron is None:
        return trigger.DeltaTriggerTimetable(schedule)
    if isinstance(schedule, Intervals):
        return interval.CronDataIntervalTimetable(cron, zone)
    return trigger.CronTriggerTimetable(cron, timezone=zone)


def _condition(wanted: AssetCondition) -> Any:
    if isinstance(wanted, Asset):
        return airflow_asset(wanted)
    assert isinstance(wanted, AssetGroup)
    kind = sdk.AssetAll if isinstance(wanted, AllAssets) else sdk.AssetAny
    return kind(*map(_condition, wanted.parts))
