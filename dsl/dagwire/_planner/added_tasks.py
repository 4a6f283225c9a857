"""The bodies of the tasks that the planner adds."""

import itertools
from typing import Any

from dagwire._execution.client import Client
from dagwire._execution.signals import Fail
from dagwire._model.body import body_of
from dagwire._values.codec import Encoded


def decide(condition: bool) -> bool:
    """Added by dagwire: skips what follows unless its condition is true."""
    return condition


def items(values: list[Encoded]) -> list[Encoded]:
    """Added by dagwire: gives Airflow the list that the next task is mapped over."""
    return values


def gate(value: Encoded) -> Encoded:
    """Added by dagwire: ends a pass of the loop, and decides whether there is another."""
    return value


def item_result(value: Encoded) -> Encoded:
    """Added by dagwire: gives what the body of for_each() returns for one item."""
    return value


def cross_product(lists: list[list[Any]]) -> list[list[Any]]:
    """Added by dagwire: gives every combination of the lists' items, to be cut into batches."""
    return [list(row) for row in itertools.product(*lists)]


def survivors(client: Client, task_id: str, values: list[Any] | None) -> list[Any]:
    """Added by dagwire: gives the results of the items that succeeded, for the next task."""
    services = client._services
    if values is None and "upstream_failed" in services.other_runs.task_states(
        services.run, task_id, None
    ):
        raise Fail(f"{task_id!r} could not run, so there is nothing to map over")
    return values or []


def outcome() -> None:
    """Added by dagwire: makes the run fail if the task before it does."""


def steps() -> Any:
    """Added by dagwire: runs the steps of a fused group."""
    raise NotImplementedError("a fused task is run by its steps")


DECIDE, ITEMS = body_of(decide), body_of(items)
GATE, ITEM_RESULT = body_of(gate), body_of(item_result)
CROSS_PRODUCT, SURVIVORS, STEPS = body_of(cross_product), body_of(survivors), body_of(steps)
OUTCOME = body_of(outcome)
