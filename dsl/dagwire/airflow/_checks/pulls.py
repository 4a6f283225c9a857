"""Checks each `xcom_pull` in a parsed template against the Dag's graph."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any

from airflow import sdk
from jinja2 import nodes

from dagwire._problems import did_you_mean
from dagwire.airflow._checks.fields import Template
from dagwire.airflow._checks.finding import Finding
from dagwire.airflow._checks.names import TASK_INSTANCE

_POSITIONAL = ("task_ids", "dag_id", "key", "include_prior_dates")
_KEYWORDS = (*_POSITIONAL, "map_indexes", "default", "run_id")


def pull_findings(tree: nodes.Template, template: Template, dag: sdk.DAG) -> Iterator[Finding]:
    """Yield the pulls that would fail, or would silently give None."""
    for call in tree.find_all(nodes.Call):
        method = call.node
        if not (isinstance(method, nodes.Getattr) and method.attr == "xcom_pull"):
            continue
        if getattr(method.node, "name", None) not in TASK_INSTANCE or call.dyn_kwargs:
            continue
        given: dict[str, Any] = dict(zip(_POSITIONAL, call.args, strict=False))
        given |= {keyword.key: keyword.value for keyword in call.kwargs}
        for name in sorted(given.keys() - _KEYWORDS):
            message = f"xcom_pull() has no argument {name!r}"
            yield Finding(message, name, call.lineno, did_you_mean(name, _KEYWORDS))
        if _constant(given.get("dag_id"), None) not in (None, dag.dag_id):
            continue
        is_another_run = _constant(given.get("include_prior_dates"), False) or "run_id" in given
        ids = given.get("task_ids")
        for node in ids.items if isinstance(ids, nodes.List | nodes.Tuple) else [ids]:
            if isinstance(node, nodes.Const) and isinstance(node.value, str):
                if finding := _about(node.value, template, dag, bool(is_another_run)):
                    yield finding._replace(line=node.lineno)


def _constant(node: nodes.Node | None, default: object) -> object:
    return default if node is None else getattr(node, "value", node)


def _about(task_id: str, template: Template, dag: sdk.DAG, is_another_run: bool) -> Finding | None:
    if task_id not in dag.task_dict:
        message = f"xcom_pull() names the task {task_id!r}, which does not exist"
        # An earlier run may have had such a task.
        certainty: Any = "unsure" if is_another_run else "as_loaded"
        return Finding(message, task_id, 0, did_you_mean(task_id, dag.task_dict), certainty)
    if is_another_run or template.moment == "after" or _is_upstream(task_id, template.owner, dag):
        return None
    message = f"xcom_pull() names the task {task_id!r}, which is not upstream, so it may give None"
    return Finding(message, task_id, 0, f"make this task wait for {task_id!r}", "as_loaded")


def _is_upstream(task_id: str, task: Any, dag: sdk.DAG) -> bool:
    pending, seen = deque([task.task_id]), {task.task_id}
    while pending:
        above = dag.task_dict[pending.popleft()].upstream_task_ids
        if task_id in above:
            return True
        pending.extend(above - seen)
        seen |= above
    return False
