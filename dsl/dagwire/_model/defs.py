"""`DagDef`, `GroupDef` and `TaskDef`: a Dag as it is written, by hand or by a twin's calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias, Unpack

from dagwire._model.body import Body, body_of
from dagwire._model.definition import Configurable, Definition
from dagwire._model.operator import FactoryCall, OperatorBody, make_subgraph
from dagwire._model.options import GROUP_FIELDS, GroupOptions, Options, site_of
from dagwire._model.refs import Each, NodesRef, ParamsRef, Ref, TaskRef, literal_copy
from dagwire._problems import DagError, Problem
from dagwire._sites import CallSite, caller
from dagwire_generated.fields import DAG_FIELDS, TASK_FIELDS

if TYPE_CHECKING:
    from dagwire._model.expansions import ExpansionDef
    from dagwire._model.plan import DagPlan, Role

MAX_TASKS = 100_000

Upstream: TypeAlias = "TaskDef | GroupDef | Ref[object]"


class After(NamedTuple):
    """One `after` or `depends_on`: something that a task or a group waits for."""

    upstream: TaskDef | GroupDef | Ref[object]
    label: str | None
    site: CallSite
    members: int | None = None
    """For a group: how many tasks it had then. A task inside it waits only for those."""


class Condition(NamedTuple):
    """One `when`, with the value that it was given."""

    ref: object
    site: CallSite


class _Node(Definition):
    """A task or a group: something with a place in the graph."""

    name: str
    parent: GroupDef | None = None
    _after: tuple[After, ...] = ()
    _conditions: tuple[Condition, ...] = ()

    @property
    def id(self) -> str:
        """The name, after those of the groups around it that add a prefix."""
        prefixed = self.parent is not None and self.parent.prefix
        return f"{self.group_id}.{self.name}" if prefixed else self.name

    @property
    def group_id(self) -> str | None:
        """The id of the group around it, or None."""
        return None if self.parent is None else self.parent.id

    def depends_on(self, *upstreams: Upstream, label: str | None = None) -> Self:
        """Run after these tasks or groups, without taking their results."""
        self._after += tuple(afters(upstreams, label, self._refuse))
        return self._changed()

    def when(self, condition: Ref[bool] | TaskDef) -> Self:
        """Run only if `condition` turns out true, and be skipped otherwise."""
        self._conditions += (Condition(condition, caller().argument("condition", 0)),)
        return self._changed()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"


def afters(
    upstreams: Iterable[object], label: object, refuse: Callable[[list[Problem]], None]
) -> list[After]:
    """Return an `After` for each thing to wait for. Anything else is passed to `refuse`."""
    site = caller()
    if not isinstance(label, str | None):
        refuse([Problem("a label must be text", site.argument("label"))])
        return []
    found = []
    for position, upstream in enumerate(upstreams):
        place = site.argument(position=position)
        if isinstance(upstream, TaskDef | NodesRef):
            found += [After(node, label, place) for node in upstream._waited_for()]
        elif isinstance(upstream, GroupDef | Ref):
            found.append(After(upstream, label, place))
        else:
            message = f"only a task or a group can be waited for, not {type(upstream).__name__}"
            fix = "unpack it with *" if isinstance(upstream, list | tuple) else None
            refuse([Problem(message, place, fix=fix)])
    return found


class TaskDef(_Node, Configurable):
    """A task: an id, and a function whose parameters and result are annotated."""

    _FIELDS = TASK_FIELDS
    role: Role = "work"
    _positional: tuple[object, ...] = ()
    _added = False
    """Added by `for_each` or `repeat`, to end the group."""

    def __init__(self, id: str, function: Callable[..., Any] | Body) -> None:
        super().__init__()
        self.name = id
        self._keywords: dict[str, object] = {}
        self._inputs_site = self.site
        if not isinstance(function, Body) and not callable(function):
            message = f"task {id!r} needs a function, not {type(function).__name__}"
            raise DagError([Problem(message, self.site.argument("function", 1))])
        self.body = function if isinstance(function, Body) else body_of(function)
        if declaration := getattr(function, "__dagwire_task__", None):
            self._refuse(self._options.set_keywords(declaration.options, site_of(declaration)))

    @classmethod
    def operator(
        cls, factory: Callable[..., object], *inputs: object, returns: Any = None
    ) -> TaskDef:
        """Call `factory` now, and return its operator, `@task` call or `TaskGroup` as one task.

        Whatever else it makes joins a Dag together with that task. `each(...)` maps the operator.
        """
        made = make_subgraph(FactoryCall(factory, inputs, returns))
        return next(task for task in made.tasks if type(task) is not TaskDef)

    @property
    def result(self) -> TaskRef[Any]:
        """A reference to the task's result, for `get`, `equals`, `gather` and `each`."""
        return TaskRef(self)

    @property
    def is_mapped(self) -> bool:
        """Whether one of its inputs is an `each(...)`."""
        if isinstance(self.body, OperatorBody) and self.body.mapped_by_factory:
            return True
        return any(isinstance(v, Each) for v in (*self._positional, *self._keywords.values()))

    def inputs(self, *positional: object, **keywords: object) -> Self:
        """Give the task its arguments. A task among them becomes an upstream; `each(...)` maps."""
        if positional:
            self._positional, self._keywords = tuple(map(literal_copy, positional)), {}
        self._keywords.update({name: literal_copy(value) for name, value in keywords.items()})
        self._inputs_site = caller()
        return self._changed()

    def setup(self) -> Self:
        """Make this a setup: what follows it runs only if it succeeds."""
        return self._become("setup")

    def teardown(self) -> Self:
        """Make this a teardown: it runs whatever became of the work, if its setup succeeded."""
        return self._become("teardown")

    def on_failure(self) -> Self:
        """Make this an alert: it runs if any other task fails."""
        return self._become("alert")

    def _waited_for(self) -> Sequence[Node]:
        """Return the tasks and groups that must end for this task to count as ended."""
        return [self]

    def _bring_others(self, dag: DagDef, parent: GroupDef | None) -> bool:
        """Add to the Dag any tasks that were made together with this one."""
        return False

    def _become(self, role: Role) -> Self:
        self._refuse(role_problems(self.role, role))
        self.role = role
        return self._changed()


def _wait_for(task: TaskDef, upstreams: Iterable[Upstream]) -> None:
    if isinstance(upstreams, TaskDef | GroupDef | Ref):
        task.depends_on(upstreams)
    elif upstreams:
        task.depends_on(*upstreams)


def role_problems(old: Role, new: Role) -> list[Problem]:
    """Return a problem if a task that has the role `old` cannot also be given `new`."""
    if old in ("work", new):
        return []
    return [Problem("a task can be only one of setup, teardown and on_failure", caller())]


class GroupDef(_Node):
    """A task group, from `dag.group(...)`. Its name prefixes its tasks' ids."""

    _template: object = None
    _expansion: ExpansionDef | None = None

    def __init__(
        self, dag: DagDef, name: str, parent: GroupDef | None, options: Mapping[str, object] = {}
    ) -> None:
        super().__init__()
        self._options = Options(GROUP_FIELDS)
        self._refuse(self._options.set_keywords(options, self.site))
        self.prefix: bool = self._options.values.get("prefix", True)
        self.fused: bool = self._options.values.pop("fused", False)
        self.name, self.parent, self._dags = name, parent, [dag]
        self._members: list[TaskDef] = []
        dag._groups.append(self)
        self._changed()

    def add_task(self, task: TaskDef, upstreams: Iterable[Upstream] = ()) -> Self:
        """Add a task to this group and to its Dag, and return the group."""
        if isinstance(task, TaskDef) and task._dags:
            message = f"task {task.id!r} is already in a Dag, so it cannot join a group"
            self._refuse([Problem(message, caller(), fix="add it to the group only")])
            return self
        if isinstance(task, TaskDef) and task._bring_others(self._dags[0], self):
            _wait_for(task, upstreams)
            return self
        self._dags[0].add_task(task, upstreams)
        task.parent = self
        for group in groups_around(task):
            group._members.append(task)
        return self

    def group(self, name: str, **options: Unpack[GroupOptions]) -> GroupDef:
        """Add a task group inside this one."""
        return GroupDef(self._dags[0], name, self, options)


class DagDef(Configurable):
    """A Dag. Nothing about its graph is checked until a Bundle or a target takes it."""

    _FIELDS = DAG_FIELDS
    source: type | None = None
    """The class that it was built from."""
    _stage: object = None
    """The Airflow Dag in which its wiring's operator factories run."""

    def __init__(self, id: str) -> None:
        super().__init__()
        self._id = id
        self._dags = [self]
        self._tasks: list[TaskDef] = []
        self._groups: list[GroupDef] = []
        self._drawn: list[tuple[Node, Node, str | None]] = []
        self._plan: DagPlan | None = None

    @property
    def id(self) -> str:
        """The Dag's id. It can be changed."""
        return self._id

    @id.setter
    def id(self, id: str) -> None:
        self._id = id
        self._changed()

    @property
    def tasks(self) -> dict[str, TaskDef]:
        """The tasks added so far, by id."""
        return {task.id: task for task in self._tasks}

    @property
    def params(self) -> Ref[Any]:
        """The run's params, as the dataclass given to `config("params", ...)`."""
        return ParamsRef(self)

    def add_task(self, task: TaskDef, upstreams: Iterable[Upstream] = ()) -> Self:
        """Add a task that runs after `upstreams`, and return the Dag."""
        if not isinstance(task, TaskDef):
            message = f"add_task() takes a TaskDef, not {type(task).__name__}"
            raise DagError([Problem(message, caller().argument("task", 0))])
        if len(self._tasks) >= MAX_TASKS:
            message = f"a Dag can hold at most {MAX_TASKS:,} tasks"
            raise DagError([Problem(message, caller(), fix="map one task with each(...)")])
        _wait_for(task, upstreams)
        if task._bring_others(self, None):
            return self
        task._dags.append(self)
        self._tasks.append(task)
        return self._changed()

    def group(self, name: str, **options: Unpack[GroupOptions]) -> GroupDef:
        """Add a task group."""
        return GroupDef(self, name, None, options)

    def __repr__(self) -> str:
        return f"DagDef({self.id!r})"


Node: TypeAlias = TaskDef | GroupDef


def groups_around(node: Node) -> list[GroupDef]:
    """Return the groups that hold `node`, innermost first."""
    groups, group = [], node.parent
    while group:
        groups.append(group)
        group = group.parent
    return groups
