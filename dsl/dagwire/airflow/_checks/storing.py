"""Finds values that Airflow's serializer lets through and PostgreSQL refuses.

Airflow shows no import error for such a Dag. Its Dag processor exits, for every other Dag too.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from airflow import sdk

from dagwire._problems import Problem
from dagwire._values.jsonb import unstorable_part
from dagwire.airflow._checks.fields import arguments_of
from dagwire.airflow._checks.places import argument_place
from dagwire.airflow._checks.templates import SitesOf

_OF_A_DAG = ("description", "doc_md", "default_args", "tags")
_OF_A_TASK = ("doc_md", "executor_config")
_FIX = 'use another value; in a command or a query, write the escape in a raw string: r"\\0"'


def storing_problems(dag: sdk.DAG, calls: SitesOf) -> Iterator[Problem]:
    """Report each field of the Dag and of its tasks that cannot be stored."""
    for owner, name, value, is_raw in _stored_fields(dag):
        if part := unstorable_part(value, with_numbers=is_raw):
            message = f"{name} holds {part}, which PostgreSQL cannot store"
            yield Problem(message, argument_place(calls(owner)[0], name), fix=_FIX)


def _stored_fields(dag: sdk.DAG) -> Iterator[tuple[Any, str, object, bool]]:
    """Yield each owner, name and value, and whether Airflow leaves its numbers as they are."""
    yield from ((dag, name, getattr(dag, name), False) for name in _OF_A_DAG)
    for owner in (dag, *dag.tasks):
        own = [
            param for name, param in owner.params.items() if owner is dag or name not in dag.params
        ]
        yield owner, "params", [getattr(param, "value", param) for param in own], False
    for task in dag.tasks:
        yield from ((task, name, getattr(task, name, None), False) for name in _OF_A_TASK)
        if task.is_mapped:
            given = (each for each in arguments_of(task) if each[0] in task.template_fields)
            yield from ((task, name, value, False) for name, value in given)
        else:
            yield from ((task, n, getattr(task, n, None), True) for n in task.template_fields)
