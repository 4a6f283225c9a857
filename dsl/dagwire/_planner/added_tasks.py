"""The bodies of the tasks that the planner adds."""

from typing import Any

from dagwire._model.body import body_of


def decide(condition: bool) -> bool:
    """Added by dagwire: skips what follows unless its condition is true."""
    return condition


def items(values: list[Any]) -> list[Any]:
    """Added by dagwire: gives Airflow the list that the next task is mapped over."""
    return values


def gate(value: Any) -> Any:
    """Added by dagwire: ends a pass of the loop, and decides whether there is another."""
    return value


def item_result(value: Any) -> Any:
    """Added by dagwire: gives what the body of for_each() returns for one item."""
    return value


DECIDE, ITEMS = body_of(decide), body_of(items)
GATE, ITEM_RESULT = body_of(gate), body_of(item_result)
