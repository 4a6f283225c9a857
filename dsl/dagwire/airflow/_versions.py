"""What differs between the Airflow versions that `to_dag` supports."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import airflow.sdk

from dagwire._model.schedule import Partitions
from dagwire._problems import Problem

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan

# Task SDK 1.N belongs to Airflow 3.N, and a worker may have nothing but the SDK.
_SDK = tuple(int(part) for part in airflow.sdk.__version__.split(".")[:2])
INSTALLED = (_SDK[0] + 2, _SDK[1])


class Feature(NamedTuple):
    """Something that Airflow has only from one version on."""

    name: str
    since: tuple[int, int]

    @property
    def available(self) -> bool:
        """Whether the installed Airflow has it."""
        return self.since <= INSTALLED

    @property
    def absence(self) -> str:
        """The message that says which Airflow it needs."""
        needed, installed = ("{}.{}".format(*version) for version in (self.since, INSTALLED))
        return f"{self.name} needs Airflow {needed} or newer, and this is {installed}"

    def require(self) -> None:
        """Raise NotImplementedError if the installed Airflow does not have it."""
        if not self.available:
            raise NotImplementedError(self.absence)


TO_DAG = Feature("to_dag", (3, 1))
SDK_DEFINITIONS = Feature("importing timetables and exceptions from airflow.sdk", (3, 2))
FILTERED_EVENTS = Feature("asking the server for only some asset events", (3, 2))
BACKOFF_FACTOR = Feature("a retry_exponential_backoff other than 0 or 2", (3, 2))
ENDED_TASKS = Feature("listing a run's ended tasks with their durations", (3, 2))
EARLY_LABELS = Feature("naming a mapped task instance before it ends", (3, 2))
PARTITIONS = Feature("schedule=Partitions(...)", (3, 2))
STATE_STORES = Feature("a state store (client.task_state, client.asset_state)", (3, 3))
RETRY_DELAY = Feature("Retry(after=)", (3, 3))
SKIPPED_INSTANCES = Feature("a branch that skips a task that is already expanded", (3, 4))
TASK_LOOPS = Feature("repeat() on a group that is not fused", (3, 4))
AWAITING_INPUT = Feature("waiting for an answer without the triggerer", (3, 3))

if TYPE_CHECKING or SDK_DEFINITIONS.available:
    from airflow.sdk import exceptions
else:
    from airflow import exceptions

__all__ = ["exceptions"]


def missing_features(plan: DagPlan) -> Iterator[Problem]:
    """Report what the plan asks for and the installed Airflow lacks.

    What a task's body uses is known only when it runs, and `Feature.require` refuses it then.
    """
    if isinstance(plan.options.get("schedule"), Partitions) and not PARTITIONS.available:
        yield Problem(PARTITIONS.absence, plan.option_sites["schedule"])
    if not TO_DAG.available:
        yield Problem(TO_DAG.absence, plan.site)
        return
    for group in plan.on_airflow.groups.values():
        if group.loop and not TASK_LOOPS.available:
            yield Problem(TASK_LOOPS.absence, group.site, fix="write f.group(name, fused=True)")
    if not BACKOFF_FACTOR.available:
        option = "retry_exponential_backoff"
        for task in plan.tasks.values():
            if task.options.get(option, 0) not in (0, 2):
                yield Problem(BACKOFF_FACTOR.absence, task.option_sites.get(option, task.site))
