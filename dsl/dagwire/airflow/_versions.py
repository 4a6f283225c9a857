"""What differs between the Airflow versions that `to_dag` supports."""

from __future__ import annotations

from collections.abc import Iterator
from types import CodeType
from typing import TYPE_CHECKING, NamedTuple

import airflow.sdk

from dagwire._model.signature import underlying
from dagwire._problems import Problem

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan, TaskPlan

# Task SDK 1.N belongs to Airflow 3.N, and a worker may have nothing but the SDK.
_SDK = tuple(int(part) for part in airflow.sdk.__version__.split(".")[:2])
INSTALLED = (_SDK[0] + 2, _SDK[1])


class Feature(NamedTuple):
    name: str
    since: tuple[int, int]

    @property
    def available(self) -> bool:
        return self.since <= INSTALLED

    @property
    def absence(self) -> str:
        needed, installed = ("{}.{}".format(*version) for version in (self.since, INSTALLED))
        return f"{self.name} needs Airflow {needed} or newer, and this is {installed}"

    def require(self) -> None:
        if not self.available:
            raise NotImplementedError(self.absence)


TO_DAG = Feature("to_dag", (3, 1))
SDK_DEFINITIONS = Feature("importing timetables and exceptions from airflow.sdk", (3, 2))
FILTERED_EVENTS = Feature("asking the server for only some asset events", (3, 2))
BACKOFF_FACTOR = Feature("a retry_exponential_backoff other than 0 or 2", (3, 2))
STATE_STORES = Feature("a state store (client.task_state, client.asset_state)", (3, 3))
RETRY_DELAY = Feature("Retry(after=)", (3, 3))
SKIPPED_INSTANCES = Feature("a branch that skips a task that is already expanded", (3, 4))
AWAITING_INPUT = Feature("waiting for an answer without the triggerer", (3, 3))

if TYPE_CHECKING or SDK_DEFINITIONS.available:
    from airflow.sdk import exceptions
else:
    from airflow import exceptions

__all__ = ["exceptions"]


def missing_features(plan: DagPlan) -> Iterator[Problem]:
    if not TO_DAG.available:
        yield Problem(TO_DAG.absence, plan.site)
    elif not STATE_STORES.available:
        for task in plan.tasks.values():
            yield from _missing_for(task)


def _missing_for(task: TaskPlan) -> Iterator[Problem]:
    option = "retry_exponential_backoff"
    if not BACKOFF_FACTOR.available and task.options.get(option, 0) not in (0, 2):
        yield Problem(BACKOFF_FACTOR.absence, task.option_sites.get(option, task.site))
    for function in (task.body.function, task.options.get("retry_policy")):
        code = getattr(function and underlying(function), "__code__", None)
        for feature in _features_named_in(code) if code else ():
            yield Problem(f"{task.id!r} cannot run here: {feature.absence}", task.body.site)


def _features_named_in(code: CodeType) -> Iterator[Feature]:
    """Only what the function itself spells out. A use in a helper fails when it is reached."""
    if {"task_state", "asset_state"} & {*code.co_names}:
        yield STATE_STORES
    if "Retry" in code.co_names and ("after",) in code.co_consts:
        yield RETRY_DELAY
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _features_named_in(constant)
