"""Cron schedules, read by the library that Airflow's scheduler reads them with."""

from __future__ import annotations

from datetime import UTC, datetime

from dagwire._model.defs import DagDef
from dagwire._model.schedule import CRON_PRESETS, NOT_CRON, cron_texts
from dagwire._problems import Problem, did_you_mean


def cron_problems(dag: DagDef) -> list[Problem]:
    """Report a cron schedule that Airflow would refuse, or that would never start a run."""
    return [p for text in cron_texts(dag.options.get("schedule")) for p in _problems(dag, text)]


def _problems(dag: DagDef, text: str) -> list[Problem]:
    if text in CRON_PRESETS.values():
        return []

    try:
        from croniter import CroniterBadDateError, croniter
    except ModuleNotFoundError:  # In a bundle, whose schedules `pack` has checked.
        return []

    try:
        # Airflow accepts 31 February, and then never starts a run. A year field ends at 2099.
        croniter(text, datetime(1970, 1, 1, tzinfo=UTC), max_years_between_matches=130).get_next()
    except CroniterBadDateError:
        message = f"schedule {text!r} names a date that never comes"
        fix = 'choose a day that the month has; "L" is its last day'
        return [Problem(message, dag._options.sites["schedule"], fix=fix)]
    except ValueError as error:
        reason = str(error).replace(f"[{text}] is not acceptable", "").strip(" .,")
        reason = reason[:1].lower() + reason[1:]
        message = f"schedule {text!r} is not valid cron" + (f": {reason}" if reason else "")
        fix = did_you_mean(text, [*CRON_PRESETS, *NOT_CRON]) or (
            'write minute, hour, day, month and weekday, as in "30 2 * * *", or a preset such as'
            ' "@daily"'
        )
        return [Problem(message, dag._options.sites["schedule"], fix=fix)]
    return []
