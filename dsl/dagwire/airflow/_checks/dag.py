"""Runs every check of operators on one Dag."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from airflow import sdk

from dagwire._model.operator import OperatorBody
from dagwire._problems import Problem
from dagwire._sites import Site
from dagwire.airflow._checks.fields import templates_of
from dagwire.airflow._checks.finding import Certainty
from dagwire.airflow._checks.inputs import input_problems
from dagwire.airflow._checks.storing import storing_problems
from dagwire.airflow._checks.templates import SitesOf, TemplateChecker
from dagwire.airflow._task import task_plans

ALL_KNOWN: tuple[Certainty, ...] = ("sure", "as_configured", "as_loaded")


class DagChecks:
    """The checks of one Dag. Create it before Airflow reads the template files into the tasks."""

    def __init__(self, dag: sdk.DAG, calls: SitesOf) -> None:
        self._dag, self._other_calls = dag, calls
        self._plans = task_plans(dag)
        self._templates = templates_of(dag, dag.tasks)

    def problems(self, trusted: Collection[Certainty] = ALL_KNOWN) -> list[Problem]:
        """Return errors and warnings. A finding whose kind is not `trusted` is a warning."""
        found = TemplateChecker(self._dag, self._calls, trusted).problems(self._templates)
        found += storing_problems(self._dag, self._calls)
        return [*found, *input_problems(self._dag.tasks, self._plans, self._calls)]

    def _calls(self, made: Any) -> Sequence[Site]:
        plan = None if made is self._dag else self._plans.get(made.task_id)
        if plan is None or plan.site is None:
            return self._other_calls(made)
        made_at = [plan.body.made_at] if isinstance(plan.body, OperatorBody) else []
        return [*made_at, plan.site]
