"""When a Dag runs."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from typing import TypeAlias

from msgspec import Struct

from dagwire._model.assets import AssetCondition

CRON_PRESETS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
}
NOT_CRON = ("@once", "@continuous")


class Intervals(Struct, frozen=True):
    """A schedule whose runs each cover the period that has just ended."""

    every: str | timedelta


class Partitions(Struct, frozen=True):
    """A cron schedule whose runs each have a key, `ctx.partition_key`, in place of dates."""

    cron: str


class AssetOrTime(Struct, frozen=True):
    """A schedule that starts a run when the assets are updated, and also at the times of `cron`."""

    assets: AssetCondition
    cron: str | Sequence[str]


Schedule: TypeAlias = (
    str | Sequence[str] | timedelta | Intervals | Partitions | AssetOrTime | AssetCondition | None
)


def awaited_assets(schedule: object) -> AssetCondition | None:
    """Return the condition on assets that starts a run, if the schedule has one."""
    condition = schedule.assets if isinstance(schedule, AssetOrTime) else schedule
    return condition if isinstance(condition, AssetCondition) else None


def cron_texts(schedule: object) -> list[str]:
    """Return all of the schedule's cron expressions, with presets expanded."""
    times = schedule.cron if isinstance(schedule, Partitions | AssetOrTime) else schedule
    listed = times if isinstance(times, list | tuple) else [times]
    return [text for text in map(cron_text, listed) if text]


def is_made_of_crons(schedule: object) -> bool:
    """Return whether this is a well-formed list of crons, `Partitions` or `AssetOrTime`."""
    if isinstance(schedule, Partitions):
        return isinstance(schedule.cron, str) and is_made_of_crons([schedule.cron])
    if isinstance(schedule, AssetOrTime):
        crons = [schedule.cron] if isinstance(schedule.cron, str) else schedule.cron
        return awaited_assets(schedule) is not None and is_made_of_crons(crons)
    if not isinstance(schedule, list | tuple) or not schedule:
        return False
    return all(isinstance(text, str) and cron_text(text) for text in schedule)


def cron_text(schedule: object) -> str | None:
    """Return the cron expression of text or of `Intervals`, with a preset expanded, or None."""
    text = schedule.every if isinstance(schedule, Intervals) else schedule
    if not isinstance(text, str) or text in NOT_CRON:
        return None
    return CRON_PRESETS.get(text, text)
