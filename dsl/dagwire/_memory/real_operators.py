"""What a run in memory needs in order to execute operators. Nothing here imports Airflow."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from dagwire._memory.stopping import Stoppable
from dagwire._model.operator import OperatorBody

if TYPE_CHECKING:
    from dagwire._execution.services import RunInfo
    from dagwire._memory.run import Run
    from dagwire._model.plan import DagPlan, TaskPlan


class OperatorInstance(Protocol):
    """One instance of an operator, from its first try to its last."""

    retries: int

    def attempt(self, info: RunInfo) -> Stoppable:
        """Return its next attempt. After a deferral, that first waits for the trigger."""


class RealOperators(Protocol):
    """The operators of one run that have no mock."""

    def scheduled(self, plan: DagPlan) -> DagPlan:
        """Return the plan with the lists that factories have mapped their operators over."""

    def sensors_last(self, ids: Sequence[str]) -> list[str]:
        """Return the tasks in an order that runs what a sensor may wait for before the sensor."""

    def count(self, task: TaskPlan) -> int | None:
        """Return the number of instances, if this is an operator that its factory mapped."""

    def instance(self, task: TaskPlan) -> OperatorInstance | None:
        """Return a new instance of the task, if it is one of these operators."""

    def spread_mock(self, task: TaskPlan, map_index: int) -> None:
        """Store each key of a mock's result as an XCom, if its operator has `multiple_outputs`."""


def real_operators(run: Run, plan: DagPlan) -> RealOperators | None:
    """Return the operators that the run is asked to execute, if any. Raises DagError."""
    ids = frozenset(
        task.id
        for task in plan.tasks.values()
        if isinstance(task.body, OperatorBody) and task.id not in run.request.mocks
    )
    if not (run.request.operators and ids):
        return None
    # Airflow is optional, and a Dag that has an operator has already imported it.
    module = import_module("dagwire.airflow._in_memory.operators")
    operators: RealOperators = module.Operators(run, plan, ids)
    return operators
