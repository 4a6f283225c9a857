"""Warns of a schedule that the stock Dags of this cluster would read in another way.

A dagwire Dag has the same schedule on every cluster and in its tests, whatever these settings say.
So none of them may refuse a Dag: `check` would pass it on a machine that lacks the setting.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from dagwire._execution.airflow_config import airflow_setting, is_true
from dagwire._model.plan import DagPlan
from dagwire._model.schedule import cron_texts
from dagwire._problems import Problem


def schedule_warnings(plan: DagPlan) -> list[Problem]:
    """Compare the Dag's schedule with the Airflow settings that this machine has."""
    return [
        Problem(message, plan.option_sites["schedule"], fix=fix, is_warning=True)
        for message, fix in (*_unstated_zone(plan), *_unstated_intervals(plan))
    ]


def _unstated_zone(plan: DagPlan) -> Iterator[tuple[str, str]]:
    stated = {*plan.options, *(plan.options.get("default_args") or ())}
    if stated & {"timezone", "start_date"} or not cron_texts(plan.options.get("schedule")):
        return
    zone = airflow_setting("core", "default_timezone", "utc").strip()
    if zone.lower() not in ("", "utc", "etc/utc"):
        named = "Europe/Paris" if zone == "system" else zone
        yield (
            f"this schedule runs in UTC, although Airflow's [core] default_timezone is {zone}",
            f'write timezone="{named}" for local times, or timezone="UTC"',
        )


def _unstated_intervals(plan: DagPlan) -> Iterator[tuple[str, str]]:
    schedule = plan.options.get("schedule")
    if isinstance(schedule, timedelta):
        setting = "create_delta_data_intervals"
    elif isinstance(schedule, str) and cron_texts(schedule):
        setting = "create_cron_data_intervals"
    else:
        return
    if is_true(airflow_setting("scheduler", setting, "")):
        yield (
            f"this schedule gives an empty data interval, although [scheduler] {setting} is on",
            "write schedule=Intervals(...) if a run covers the time since the one before",
        )
