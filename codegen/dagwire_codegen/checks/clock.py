"""Dates made from the clock, which would give Airflow a different Dag on every parse.

The value cannot tell: `now().replace(hour=0, ...)` looks like a date that somebody wrote. So this
follows the source back from where the date is used, through the project's names and functions.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from types import ModuleType

from dagwire._model.defs import DagDef
from dagwire._model.inputs import upstream_ids
from dagwire._problems import Note, Problem
from dagwire._sites import CallSite, Site

_READINGS = ("now", "utcnow", "today", "yesterday", "tomorrow", "days_ago")
_FROM_TIME = ("time.time", "time.time_ns")
_LATER = "read the date inside the task, from Context.logical_date or the clock"
_MENTION = re.compile(rf"\b({'|'.join(_READINGS)}|time(_ns)?)\b")


def clock_problems(dags: Iterable[DagDef], modules: Mapping[str, ModuleType]) -> list[Problem]:
    """`modules` are the project's own, by name."""
    dates = {(what, site): fix for dag in dags for what, site, fix in _dates(dag)}
    if not dates:
        return []

    from dagwire_codegen.checks.origins import Origins

    origins = Origins(modules)
    if not origins.mention(_MENTION):
        return []
    problems = []
    for (what, site), fix in dates.items():
        span = site.locate()
        keyword = site.keyword if isinstance(site, CallSite) else None
        for name, place in origins.library_names(span, keyword):
            if name.rpartition(".")[2] in _READINGS or name in _FROM_TIME:
                elsewhere = place[:2] != span[:2]
                problems.append(
                    Problem(
                        f"{what} is made from the clock, so the Dag would change on every parse",
                        site,
                        (Note(f"{name}() reads the clock", place),) if elsewhere else (),
                        fix,
                    )
                )
                break
    return problems


def _dates(dag: DagDef) -> Iterator[tuple[str, Site, str]]:
    """Each date that is part of the Dag: what to call it, where it is written, and the fix."""
    yield from _date_options(dag.options, dag._options.sites)
    if dag._plan is None:  # Refused for another reason.
        return
    if dag._plan.params and dag._plan.params.defaults:
        yield "a default in params", dag._options.sites["params"], f"default to None, and {_LATER}"
    for task in dag._plan.tasks.values():
        yield from _date_options(task.options, task.option_sites)
        for name, site in task.input_sites.items():
            if not upstream_ids(task.inputs[name]):
                yield f"the argument {name!r}", site, _LATER


def _date_options(
    options: Mapping[str, object], sites: Mapping[str, Site]
) -> Iterator[tuple[str, Site, str]]:
    for name, value in options.items():
        if isinstance(value, datetime) and name in sites:
            fix = f'write a fixed date, such as {name}="2026-01-01T00:00:00+00:00"'
            yield name, sites[name], fix
