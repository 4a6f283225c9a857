"""When a Dag runs."""

from __future__ import annotations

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


Schedule: TypeAlias = str | timedelta | Intervals | AssetCondition | None


def cron_text(schedule: object) -> str | None:
    """The schedule's cron expression, with a preset expanded; None if it has none."""
    text = schedule.every if isinstance(schedule, Intervals) else schedule
    if not isinstance(text, str) or text in NOT_CRON:
        return None
    return CRON_PRESETS.get(text, text)
