"""A checked set of Dags and stub handlers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Self, TypeAlias

from msgspec.structs import replace

from dagwire._model.body import Body, body_of
from dagwire._model.defs import DagDef
from dagwire._model.options import Options, site_of
from dagwire._model.plan import CALLBACK_OPTIONS, DagPlan, TaskPlan
from dagwire._planner.asset_uses import AssetUses
from dagwire._planner.dag import plan_dag
from dagwire._planner.rules import id_problems
from dagwire._problems import DagError, Problem, Remark, collecting, report
from dagwire._sites import Site, caller
from dagwire._wiring import classes
from dagwire._wiring.methods import declaration_of, task_methods, wirings
from dagwire._wiring.pairing import class_of_twin
from dagwire._wiring.twin import Twin
from dagwire_generated.builder import Declaration
from dagwire_generated.fields import DAG_FIELDS, TASK_FIELDS

# The task's own process acts on these, and Airflow does not send a stub's to a bundle.
_HANDLER_OPTIONS = (
    *("execution_timeout", "do_xcom_push", "outlets", "retry_policy"),
    *CALLBACK_OPTIONS.values(),
)


class TaskHandler:
    """The body of one `@task.stub` task of a Python Dag."""

    def __init__(self, dag_id: str, task_id: str, function: Callable[..., Any] | Body) -> None:
        self.dag_id, self.task_id, self.site = dag_id, task_id, caller()
        if not isinstance(function, Body) and not callable(function):
            message = f"a handler must be a function, not {type(function).__name__}"
            raise DagError([Problem(message, self.site.argument("function", 2))])
        self.body = function if isinstance(function, Body) else body_of(function)


Registrable: TypeAlias = type | DagDef | TaskHandler


class Registry:
    """Checks and holds Dags and stub handlers. `Bundle` is its public form."""

    def __init__(self, *items: Registrable) -> None:
        self._items: list[Registrable] = []
        self._dags: dict[str, DagDef] = {}
        self._sites: dict[str, Site] = {}
        self._assets = AssetUses()
        self.handlers: dict[tuple[str, str], TaskPlan] = {}
        self.failures: dict[str, list[Problem]] = {}
        """The Dags that were refused, by id."""
        self.definitions: list[DagDef] = []
        """Refused ones too, so that later checks can report their mistakes in the same go."""
        self.register(*items)

    def register(self, *items: Registrable) -> Self:
        """Check and add these items. Raises DagError with every mistake in them."""
        with collecting() as problems:
            for item in items:
                self._register(item)
        report(*problems)
        return self

    @property
    def dags(self) -> dict[str, DagDef]:
        """The Dags that were accepted, by the ids that they have now."""
        if any(id != dag.id for id, dag in self._dags.items()):
            sites = {id: site for id, site in self._sites.items() if id not in self._dags}
            dags = {}
            for dag in self._dags.values():
                if _is_new(dag, sites):
                    dags[dag.id], sites[dag.id] = dag, dag.site
            self._dags, self._sites = dags, sites
        return self._dags

    @dags.setter
    def dags(self, dags: dict[str, DagDef]) -> None:
        self._dags = dags

    @property
    def plans(self) -> dict[str, DagPlan]:
        """By Dag id. A DagDef that changed after it was registered is checked again here."""
        return {id: plan for id, dag in self.dags.items() if (plan := plan_dag(dag))}

    def task_plan(self, dag_id: str, task_id: str) -> TaskPlan | None:
        """Return the task or the stub's handler that Airflow knows by these ids."""
        if dag_id in self.dags and (plan := plan_dag(self.dags[dag_id])):
            return plan.on_airflow.tasks.get(task_id)
        return self.handlers.get((dag_id, task_id))

    def get_task_handler(self, dag_id: str, task_id: str) -> Callable[..., Any] | None:
        """Return the task's function, or its method on a new instance, or None if there is none."""
        plan = plan_dag(self.dags[dag_id]) if dag_id in self.dags else None
        task = plan.tasks.get(task_id) if plan else self.handlers.get((dag_id, task_id))
        return task.body.bound() if task else None

    def _register(self, item: Registrable) -> None:
        if not isinstance(item, DagDef | TaskHandler):
            item = _dag_class(item)
        self._items.append(item)
        with collecting() as problems:
            if isinstance(item, TaskHandler):
                self._add_handler(_handler_plan(item.dag_id, item.task_id, item.body, item.site))
            elif isinstance(item, DagDef):
                self._add_dag(item, item)
            elif wirings(item):
                self._add_dag(classes.built(item, None, {}, {}), item)
            else:
                for plan in _handlers_of(item):
                    self._add_handler(plan)
        if problems:
            self.failures.setdefault(str(_dag_id(item)), []).extend(problems)
            report(*problems)

    def _add_dag(self, dag: DagDef, written: type | DagDef) -> None:
        self.definitions.append(dag)
        plan = plan_dag(dag)
        dags = self.dags  # First, as it frees the old id of a Dag that was renamed.
        if _is_new(dag, self._sites) and plan:
            report(*self._assets.add(plan))
            self._check_further(written, plan)
            dags[dag.id], self._sites[dag.id] = dag, dag.site

    def _check_further(self, dag: type | DagDef, plan: DagPlan) -> None:
        """Report more mistakes in a Dag that the planner has accepted. `Bundle` overrides this."""

    def _add_handler(self, plan: TaskPlan) -> None:
        first = self.handlers.get((plan.dag_id, plan.id))
        if first:
            message = f"duplicate handler for task {plan.id!r} of Dag {plan.dag_id!r}"
            report(Problem(message, plan.site, (Remark("the first is", first.site),)))
        elif plan.dag_id in self.dags:
            message = f"duplicate Dag id {plan.dag_id!r}: a Dag that is wired here has no stubs"
            report(
                Problem(message, plan.site, (Remark("it is defined", self._sites[plan.dag_id]),))
            )
        elif plan.site and not plan.body.signature.faults:
            self.handlers[plan.dag_id, plan.id] = plan
            self._sites.setdefault(plan.dag_id, plan.site)


def _is_new(dag: DagDef, sites: dict[str, Site]) -> bool:
    """Return whether the Dag's id is free, and report it if it is not."""
    if dag.id in sites:
        remark = Remark("the first is", sites[dag.id])
        report(Problem(f"duplicate Dag id {dag.id!r}", dag.site, (remark,), "give one another id"))
    return dag.id not in sites


def _dag_id(item: Registrable) -> str:
    if isinstance(item, type):
        return classes.dag_id_of(item)
    return item.id if isinstance(item, DagDef) else item.dag_id


def _dag_class(item: object) -> type:
    if isinstance(item, type) and issubclass(item, Twin):
        return class_of_twin(item)
    if isinstance(item, type) and classes.is_dag_class(item):
        return item
    shown = item.__name__ if isinstance(item, type) else f"a {type(item).__name__} object"
    message = f"{shown} is not a Dag: expected a class marked @Builder.Dag, or a DagDef"
    raise DagError([Problem(message, caller())])


def _handler_plan(dag_id: str, task_id: str, body: Body, site: Site | None) -> TaskPlan:
    report(*id_problems("Dag", dag_id, site), *id_problems("task", task_id, site), *body.problems())
    options = Options(TASK_FIELDS)
    if declaration := getattr(body.function, "__dagwire_task__", None):
        report(*options.set_keywords(declaration.options, site_of(declaration)))
        report(*_unread_options(declaration, _HANDLER_OPTIONS))
    written = {name: value for name, value in options.values.items() if value is not None}
    return TaskPlan(dag_id=dag_id, id=task_id, body=body, options=written, site=site)


def _unread_options(declaration: Declaration, read: tuple[str, ...]) -> Iterator[Problem]:
    for name in declaration.options:
        if name not in read:
            yield Problem(
                f"nothing would read {name}=: with no @wiring, this only supplies handlers for a "
                "Python Dag's @task.stub tasks",
                site_of(declaration).argument(name),
                fix="set the option in that Python Dag, or add a @wiring",
            )


def _handlers_of(cls: type) -> list[TaskPlan]:
    report(*classes.constructor_problems(cls), *classes.unmarked_wirings(cls))
    declaration, options = declaration_of(cls), Options(DAG_FIELDS)
    report(*_unread_options(declaration, ("store",)))
    if "store" in declaration.options:
        report(*options.set_keywords({"store": declaration.options["store"]}, site_of(declaration)))
    methods = task_methods(cls).values()
    plans = [_handler_plan(classes.dag_id_of(cls), m.id, m.body, m.body.site) for m in methods]
    return [replace(plan, store=options.values.get("store")) for plan in plans]


def plan_of(dag: type | DagDef) -> DagPlan:
    """Build and check one Dag. Raises DagError, even inside `collecting()`."""
    with collecting() as problems:
        definition = (
            dag if isinstance(dag, DagDef) else classes.built(_dag_class(dag), None, {}, {})
        )
        if plan := plan_dag(definition):
            return plan
    raise DagError(problems)


def add_once(registry: Registry, dag: DagDef) -> None:
    """Register the Dag, unless the registry has the same one from another module or Bundle."""
    first = registry.dags.get(dag.id)
    if not first or first.source is not dag.source or first.site != dag.site:
        registry.register(dag)


def absorb(merged: Registry, other: Registry) -> None:
    """Add the other registry's Dags to `merged` without building them again.

    What two Bundles both hold counts once.
    """
    for dag_id, problems in other.failures.items():
        merged.failures.setdefault(dag_id, []).extend(problems)
        report(*problems)
    merged.definitions += [dag for dag in other.definitions if dag._plan is None]
    for dag in other.dags.values():
        add_once(merged, dag)
    for key, plan in other.handlers.items():
        if key not in merged.handlers or merged.handlers[key].body.function != plan.body.function:
            merged._add_handler(plan)
