"""Cron schedules, read by the library that Airflow's scheduler reads them with."""

from __future__ import annotations

from dagwire._model.defs import DagDef
from dagwire._model.schedule import CRON_PRESETS, NOT_CRON, cron_text
from dagwire._problems import Problem, did_you_mean


def cron_problems(dag: DagDef) -> list[Problem]:
    text = cron_text(dag.options.get("schedule"))
    if text is None or text in CRON_PRESETS.values():
        return []

    from croniter import croniter

    try:
        # Airflow accepts 31 February, and then never starts a run; `strict` does not.
        croniter.expand(text, strict=True)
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
