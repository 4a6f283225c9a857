"""What the tasks of a fusable graph wrote down, and which of it fusing must leave alone."""

import json

from dagwire import testing
from dagwire._planner.order import reachable
from dagwire._registry import plan_of


def written(file):
    """Return each success as (task id, map index, value), in a fixed order."""
    lines = file.read_text().splitlines() if file.exists() else []
    return sorted(map(json.loads, lines), key=repr)


def in_memory(dag, file):
    return testing.run(dag, params={"file": str(file)}), written(file)


def held_back(dag, result):
    """Return the tasks after a fused group that has failed. To them, all of its steps have."""
    plan = plan_of(dag)
    broken = {
        plan.tasks[id].fused
        for id, task in result.tasks.items()
        for ran in task.passes or [task]
        if ran.state in ("failed", "upstream_failed")
    }
    followers = {
        follower
        for task in plan.tasks.values()
        if task.fused and task.fused in broken
        for follower in plan.downstream[task.id]
        if plan.tasks[follower].fused != task.fused
    }
    next_pass = {
        id: [*ids, *(t.id for t in plan.tasks.values() if t.loop and t.loop.gate == id)]
        for id, ids in plan.downstream.items()
    }
    return reachable(followers, next_pass)
