"""Builds small graphs, and reads their plans."""

import pytest

from dagwire import DagError, TaskDef
from dagwire._registry import plan_of


def work(a: int = 0, b: int = 0) -> int:
    return 1


def flag(value: bool) -> bool:
    return value


def add(place, id, *after, inputs=(), **options):
    task = TaskDef(id, work).inputs(*inputs).depends_on(*after)
    for name, value in options.items():
        task.config(name, value)
    place.add_task(task)
    return task


def decide(dag, value):
    dag.add_task(task := TaskDef("decide", flag).inputs(value))
    return task


def upstream(dag, id):
    return set(plan_of(dag).tasks[id].upstream)


def refused(dag, text):
    with pytest.raises(DagError, match=text):
        plan_of(dag)
