"""Schedules and assets as Airflow's own objects."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from airflow import sdk

from dagwire._model.assets import AllAssets, Asset, AssetCondition, JoinedAssets
from dagwire._model.schedule import AssetOrTime, Intervals, Partitions, cron_text, cron_texts
from dagwire.airflow._versions import SDK_DEFINITIONS

if TYPE_CHECKING:
    from pendulum import FixedTimezone, Timezone


def airflow_asset(asset: Asset) -> Any:
    """Return Airflow's own asset, or its reference to one."""
    if asset.is_ref:
        return sdk.Asset.ref(name=asset.name)
    return sdk.Asset(name=asset.name, uri=asset.uri, group=asset.group, extra=asset.extra)


def airflow_schedule(schedule: Any, zone: Timezone | FixedTimezone) -> Any:
    """Return a timetable, since what bare cron text means depends on a cluster's setting."""
    if isinstance(schedule, AssetCondition):
        return _condition(schedule)
    cron = cron_text(schedule)
    if not cron_texts(schedule) and not isinstance(schedule, Intervals | timedelta):
        return schedule

    if TYPE_CHECKING or SDK_DEFINITIONS.available:
        from airflow.sdk.definitions.timetables import assets, interval, trigger
    else:
        from airflow.timetables import assets, interval, trigger

    if isinstance(schedule, AssetOrTime):
        times = airflow_schedule(schedule.cron, zone)
        return assets.AssetOrTimeSchedule(assets=_condition(schedule.assets), timetable=times)
    if isinstance(schedule, Partitions):
        return trigger.CronPartitionTimetable(cron_texts(schedule)[0], timezone=zone)
    if isinstance(schedule, list | tuple):
        return trigger.MultipleCronTriggerTimetable(*cron_texts(schedule), timezone=zone)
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
    assert isinstance(wanted, JoinedAssets)
    kind = sdk.AssetAll if isinstance(wanted, AllAssets) else sdk.AssetAny
    return kind(*map(_condition, wanted.parts))
