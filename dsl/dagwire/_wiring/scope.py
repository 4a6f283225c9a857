"""Records a wiring's calls as TaskDefs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast

from msgspec import Struct
from msgspec.structs import replace

from dagwire._model.defs import After, Condition, DagDef, GroupDef, TaskDef, afters, role_problems
from dagwire._model.operator import FactoryCall, make_subgraph
from dagwire._model.options import GroupOptions, Options
from dagwire._model.plan import Role
from dagwire._model.refs import UNKNOWN, Each, TaskRef
from dagwire._problems import DagError, Problem, did_you_mean, nearest_name, report
from dagwire._sites import CallSite, caller
from dagwire._wiring.calls import DEFAULT, Calls
from dagwire._wiring.methods import TaskMethod
from dagwire._wiring.modifiers import Modifiers
from dagwire_generated.fields import TASK_FIELDS


class Recording:
    """The Dag that one wiring is building, and which tasks and modifiers it has used."""

    def __init__(self, dag: DagDef, methods: Mapping[str, TaskMethod]) -> None:
        self.dag = dag
        self.methods = methods
        self.used: set[str] = set()
        """The task methods that were called, and those that a mistaken call was meant for."""
        self.unused_modifiers: dict[CallSite, str] = {}


class Scope(Struct, frozen=True):
    """What the modifiers so far have said about the next call."""

    recording: Recording
    group: GroupDef | None = None
    upstreams: tuple[After, ...] = ()
    conditions: tuple[Condition, ...] = ()
    role: Role = "work"
    id: str | None = None
    options: Options | None = None
    modifiers: tuple[CallSite, ...] = ()

    def after(self, upstreams: Iterable[object], label: str | None) -> Scope:
        """Return a scope whose next task also waits for these tasks or groups."""
        given = [_waited_for(value, position) for position, value in enumerate(upstreams)]
        added = [
            after._replace(members=len(after.upstream._members))
            if isinstance(after.upstream, GroupDef)
            else after
            for after in afters(given, label, lambda problems: report(*problems))
        ]
        return self._modified("after", caller(), upstreams=(*self.upstreams, *added))

    def when(self, condition: object) -> Scope:
        """Return a scope whose next task also needs this condition to be true."""
        site = caller()
        added = Condition(_value(condition, site, "condition", 0), site.argument("condition", 0))
        return self._modified("when", site, conditions=(*self.conditions, added))

    def override(self, id: str | None, written: Mapping[str, object]) -> Scope:
        """Return a scope whose next task gets this id and these options."""
        site, options = caller(), self.options
        if written:
            options, added = Options(TASK_FIELDS), Options(TASK_FIELDS)
            report(*added.set_keywords(written, site))
            if self.options:
                options.update(self.options)
            options.update(added)
        return self._modified("override", site, id=self.id if id is None else id, options=options)

    def as_role(self, role: Role) -> Scope:
        """Return a scope whose next task is a setup, a teardown or an alert."""
        report(*role_problems(self.role, role))
        return replace(self, role=role)

    def _modified(self, name: str, site: CallSite, **changes: Any) -> Scope:
        self.recording.unused_modifiers.setdefault(site, name)
        return replace(self, modifiers=(*self.modifiers, site), **changes)

    def _use_modifiers(self) -> None:
        for site in self.modifiers:
            self.recording.unused_modifiers[site] = ""

    def open_group(self, name: str, options: GroupOptions) -> Scope:
        """Add a group, and return the scope inside it. The group takes `after` and `when`."""
        if self.id is not None:
            report(
                Problem("override(id=) names one task, so it cannot come before group()", caller())
            )
        group = (self.group or self.recording.dag).group(name, **options)
        group._after, group._conditions = self.upstreams, self.conditions
        self._use_modifiers()
        return Scope(self.recording, group, role=self.role, options=self.options)

    def call(self, name: str, arguments: dict[str, object], *, expand: bool) -> TaskRef[Any]:
        """Add a task that runs the method `name`, and return the reference to its result."""
        method = self.recording.methods[name]
        self.recording.used.add(name)
        task = TaskDef(method.id, method.body)
        task._options.update(method.options)
        task.inputs(
            **{
                parameter: _value(value, task.site, parameter, position)
                for position, (parameter, value) in enumerate(arguments.items())
                if value is not DEFAULT
            }
        )
        if expand != task.is_mapped:
            report(_expand_problem(name, task.site, expand=expand))
        return self._add(task)

    def operator(
        self,
        factory: Callable[..., object],
        inputs: Iterable[object],
        returns: object,
        *,
        expand: bool,
    ) -> TaskRef[Any]:
        """Add what an operator's factory makes, and return the reference to its result."""
        site, dag = caller(), self.recording.dag
        values = [_value(value, site, None, place) for place, value in enumerate(inputs, 1)]
        if expand != any(isinstance(value, Each) for value in values):
            return self.mistake(_expand_problem("operator", site, expand=expand))
        try:
            made = make_subgraph(FactoryCall(factory, values, returns, dag, self.group, self.id))
        except DagError as error:
            report(*error.problems[1:])
            return self.mistake(error.problems[0])
        for task in made.tasks:
            if self.options:
                task._options.update(self.options)
            if self.role != "work":
                task._become(self.role)
        for node in made.entries:
            node._after += self.upstreams
            node._conditions += self.conditions
        made.add_to(dag, None)
        self._use_modifiers()
        return cast("TaskRef[Any]", made.handle)

    def _add(self, task: TaskDef) -> TaskRef[Any]:
        if self.id is not None:
            task.name = self.id
        if self.options:
            task._options.update(self.options)
        task._after, task._conditions, task.role = self.upstreams, self.conditions, self.role
        (self.group or self.recording.dag).add_task(task)
        self._use_modifiers()
        return task.result

    def no_such_task(self, name: str) -> TaskRef[Any]:
        """Report the use of a name that the twin does not have."""
        if hasattr(Modifiers, name):
            fix = f"write f.{name}(...).expand.task(...)"
            return self.mistake(Problem(f"expand must come last, after {name}", caller(), fix=fix))
        known = [*self.recording.methods, *(n for n in vars(Modifiers) if not n.startswith("_"))]
        self.recording.used.update(filter(None, [nearest_name(name, known)]))
        fix = did_you_mean(name, known) or "a task is a method marked @Builder.Task"
        return self.mistake(Problem(f"there is no task named {name!r}", caller(), fix=fix))

    def mistake(self, problem: Problem) -> TaskRef[Any]:
        """Report the problem, and return a stand-in result so that the wiring can go on."""
        report(problem)
        self._use_modifiers()
        return UNKNOWN


def _expand_problem(name: str, site: CallSite, *, expand: bool) -> Problem:
    if expand:
        fix = "wrap the list to map over in each(...), or drop .expand"
        return Problem(f"expand.{name}() has nothing to map over", site, fix=fix)
    fix = f"write f.expand.{name}(...)"
    return Problem(f"each() maps {name}(), which needs .expand", site, fix=fix)


def _value(value: object, call: CallSite, keyword: str | None, position: int) -> object:
    if not isinstance(getattr(value, "__self__", None), Calls):
        return value
    method: Any = value
    name = method.__name__
    method.__self__._scope.recording.used.add(name)
    message = f"the task {name} was not called, so it has no result"
    report(Problem(message, call.argument(keyword, position), fix=f"write f.{name}(...)"))
    return UNKNOWN


def _waited_for(value: object, position: int) -> object:
    if isinstance(value, Modifiers) and value._scope.group:
        return value._scope.group
    return value if isinstance(value, TaskRef) else _value(value, caller(), None, position)
