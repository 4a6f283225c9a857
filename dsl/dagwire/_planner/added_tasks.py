"""The bodies of the tasks that the planner adds."""

from typing import Any

from dagwire._model.body import body_of


def decide(condition: bool) -> bool:
    """Added by dagwire: skips what follows unless its condition is true."""
    return condition


def items(values: list[Any]) -> list[Any]:
    """Added by dagwire: gives Airflow the list that the next task is mapped over."""
    return values


DECIDE, ITEMS = body_of(decide), body_of(items)
