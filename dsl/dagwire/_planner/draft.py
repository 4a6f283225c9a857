"""A plan while it is being made."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dagwire._model.body import Body
from dagwire._model.defs import DagDef, GroupDef, TaskDef
from dagwire._model.inputs import Input, upstream_ids
from dagwire._model.options import Options
from dagwire._model.plan import ParamsPlan, TaskPlan
from dagwire._planner.options import task_defaults, with_zones
from dagwire._problems import Problem, Remark, report
from dagwire._sites import Site
from dagwire_generated.fields import TASK_FIELDS

if TYPE_CHECKING:
    from dagwire._planner.expansions import Expansions

# What an added task takes from the task that it serves: where and when it may run.
_INHERITED = ("queue", "executor", "owner", "retries", "retry_delay", "start_date", "end_date")


def inherited_options(served: TaskPlan) -> dict[str, Any]:
    """Return the options of a task that is added to serve another."""
    return {name: served.options[name] for name in _INHERITED if name in served.options}


class Draft:
    """The tasks and edges of a plan that is still being made."""

    expansions: Expansions

    def __init__(self, dag: DagDef, params: ParamsPlan | None) -> None:
        self.dag = dag
        self.params = params
        self.defaults = task_defaults(dag)
        self.plans: dict[TaskDef, TaskPlan] = {}
        self.tasks: dict[str, TaskPlan] = {}
        self.upstream: dict[str, dict[str, None]] = {}
        """Dicts as sets that keep their order."""
        self.added: dict[str, list[TaskPlan]] = {}
        """By the id of the task that they come before."""

    def add(self, task: TaskDef) -> None:
        """Start the plan of a task, with its own options over the Dag's defaults."""
        merged = Options(TASK_FIELDS)
        merged.update(self.defaults)
        merged.update(task._options)
        written = with_zones(self.dag, merged.values, merged.sites)
        self.plans[task] = plan = TaskPlan(
            dag_id=self.dag.id,
            id=task.id,
            body=task.body,
            options={name: value for name, value in written.items() if value is not None},
            role=task.role,
            group=task.group_id,
            params=self.params,
            site=task.site,
            option_sites={**merged.sites},
            own_options=frozenset(task.options),
        )
        if task._added and task.parent:
            first = self.plans[task.parent._members[0]]
            plan.options, plan.option_sites, plan.added = inherited_options(first), {}, True
        if task.role != "work" and "trigger_rule" not in task.options:
            # A role's trigger rule is more specific than a default one.
            plan.options.pop("trigger_rule", None)
        self._register(plan)

    def add_task_for(
        self, node: TaskDef | GroupDef, suffix: str, body: Body, source: Input, site: Site
    ) -> TaskPlan:
        """Add a task that returns `source`, before `node`.

        Airflow can branch or map only on a task's complete return value.
        """
        served = self.plans[node if isinstance(node, TaskDef) else node._members[0]]
        plan = TaskPlan(
            dag_id=self.dag.id,
            id=f"{node.id}__{suffix}",
            body=body,
            options=inherited_options(served),
            inputs={next(iter(body.signature.data)): source},
            group=node.group_id,
            params=self.params,
            added=True,
            site=site,
        )
        self._register(plan)
        self.link(upstream_ids(source), plan.id)
        self.added.setdefault(served.id, []).append(plan)
        return plan

    def _register(self, plan: TaskPlan) -> None:
        first = self.tasks.setdefault(plan.id, plan)
        if first is plan:
            self.upstream[plan.id] = {}
            return
        called = self.dag.source is not None and not plan.added
        fix = 'give this call its own id: f.override(id="...")' if called else "give one another id"
        remark = Remark("the first is", first.site)
        report(Problem(f"duplicate task id {plan.id!r}", plan.site, (remark,), fix))

    def plan_of(self, task: TaskDef, wanted_by: str, site: Site) -> TaskPlan | None:
        """Return the plan of an upstream task, or report that it is not in this Dag."""
        if task not in self.plans:
            other = f"belongs to Dag {task._dags[0].id!r}" if task._dags else "was never added"
            report(
                Problem(
                    f"{wanted_by!r} has the upstream {task.id!r}, which is not in Dag "
                    f"{self.dag.id!r}: it {other}",
                    site,
                    (Remark(f"{task.id!r} is made", task.site),),
                    "add it to this Dag with add_task(); to wait for another Dag, use an Asset",
                )
            )
        return self.plans.get(task)

    def link(self, upstream: list[str], downstream: str) -> None:
        """Add an edge from each of the tasks in `upstream` to the task `downstream`."""
        self.upstream[downstream].update(dict.fromkeys(upstream))
