"""A checked Dag as plain data. Every target, `serialize` and `graph` read this and nothing else."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from msgspec import Struct

from dagwire._model.expansions import ForEach, Gate, Loop
from dagwire._model.fusion import Fusion
from dagwire._model.inputs import Input, Item

if TYPE_CHECKING:
    from dagwire._model.body import Body
    from dagwire._model.store import StorePlan
    from dagwire._sites import Site

Role: TypeAlias = Literal["work", "setup", "teardown", "alert"]
ROLE_TRIGGER_RULES: dict[Role, str] = {"teardown": "all_done_setup_success", "alert": "one_failed"}
OutcomeState: TypeAlias = Literal[
    "success",
    "failed",
    "up_for_retry",
    "skipped",
    "up_for_reschedule",
    "deferred",
    "awaiting_input",
]
CALLBACK_OPTIONS: dict[OutcomeState, str] = {
    "success": "on_success_callback",
    "up_for_retry": "on_retry_callback",
    "failed": "on_failure_callback",
    "skipped": "on_skipped_callback",
}
"""The option that holds the callback for each way in which an attempt can end."""


class ParamsPlan(Struct, frozen=True):
    """A Dag's params."""

    type: Any
    """A dataclass."""
    defaults: dict[str, Any]
    """Plain JSON by field name; a required field is absent."""
    encoded_defaults: dict[str, Any] = {}
    """The same values with their notes, which is what a task gets."""


class Branch(Struct, frozen=True):
    """The tasks that a deciding task skips when `condition`, made from its own result, is false."""

    condition: Input
    task_ids: tuple[str, ...]


class TaskPlan(Struct, kw_only=True):
    """One task, with everything that a target needs to place it and run it."""

    dag_id: str
    id: str
    """With its groups' prefix."""
    body: Body
    options: dict[str, Any] = {}
    """Only what was written, by option name, as `checked_value` gives it."""
    inputs: dict[str, Input] = {}
    """By parameter name, in parameter order. A parameter left to its default is absent."""
    upstream: tuple[str, ...] = ()
    role: Role = "work"
    group: str | None = None
    branches: tuple[Branch, ...] = ()
    guards: tuple[Input, ...] = ()
    """Conditions that the task checks itself: its trigger rule could outlive their decider."""
    feeds_mapping: bool = False
    """An unmapped task whose result is mapped over, so Airflow needs its length."""
    params: ParamsPlan | None = None
    store: StorePlan | None = None
    added: bool = False
    """Added by the planner, to decide or to count."""
    site: Site | None = None
    option_sites: dict[str, Site] = {}
    input_sites: dict[str, Site] = {}
    own_options: frozenset[str] = frozenset()
    """The names in `options` that were set on this task, not in the Dag's defaults."""
    for_each: ForEach | None = None
    """The `for_each` around it, at any depth. Such a task is not itself `is_mapped`."""
    loop: Loop | None = None
    """The `repeat` around it, at any depth."""
    gate: Gate | None = None
    passes_on: Any = None
    """For the task that is added to end a group: the type of the value that it gives."""
    fused: str | None = None
    """The id of the outermost fused group around it."""
    batch: int | None = None
    """How many of its items one task instance takes on Airflow."""
    concurrency: int = 1
    fusion: Fusion | None = None
    """Only among Airflow's tasks: the steps of a fused group, or the task that is batched."""
    splits: int | None = None
    """Only among Airflow's tasks: the size of the batches in which its result is mapped over."""
    steps_of_tasks: Mapping[str, str] = {}
    """For each step of the Dag that has no Airflow task of its own, the task that runs it."""

    @property
    def result_type(self) -> Any:
        """The type of one instance's result."""
        return self.passes_on or self.body.signature.returns

    @property
    def sources(self) -> list[Input]:
        """Everything that the task reads."""
        item = [self.for_each.item] if self.for_each else []
        until = [self.gate.until] if self.gate and self.gate.until else []
        return [*self.inputs.values(), *self.guards, *item, *until]

    @property
    def can_skip(self) -> bool:
        """Whether it may skip other tasks when it succeeds."""
        return bool(self.branches or (self.fusion and self.fusion.can_skip))

    @property
    def items(self) -> dict[str, Item]:
        """The mapped arguments. In a cross product the last one varies fastest."""
        return {name: each for name, each in self.inputs.items() if isinstance(each, Item)}

    @property
    def is_mapped(self) -> bool:
        """Whether one of its own arguments is an `each(...)`."""
        return any(isinstance(source, Item) for source in self.inputs.values())

    @property
    def is_teardown(self) -> bool:
        """Whether Airflow sees a teardown. An alert is one, so that it cannot turn a run green."""
        return self.role in ROLE_TRIGGER_RULES

    @property
    def trigger_rule(self) -> str:
        """The rule in force: its role's, the one written, or Airflow's default."""
        return ROLE_TRIGGER_RULES.get(self.role) or self.options.get("trigger_rule", "all_success")

    @property
    def timeout(self) -> timedelta | None:
        """Its `execution_timeout`, if it has one."""
        return self.options.get("execution_timeout")


class GroupPlan(Struct, frozen=True):
    """One task group. `for_each` and `loop` are set only on the group that they expand."""

    id: str
    """With its parents' prefix."""
    name: str
    parent: str | None
    options: dict[str, Any] = {}
    """Only what was written: `prefix`, `display_name` and `doc_md`."""
    template: object = None
    """The `TaskGroup` that a factory made. Only `dagwire.airflow` looks inside."""
    for_each: ForEach | None = None
    loop: Loop | None = None
    fused: bool = False
    site: Site | None = None


class Link(Struct, frozen=True):
    """An `after` that has a label or a group at either end, as it was written.

    The task-to-task edges that it stands for are already in `TaskPlan.upstream`. Tasks and groups
    never share an id.
    """

    upstream: str
    downstream: str
    label: str | None = None


class DagPlan(Struct, kw_only=True):
    """One Dag, with its tasks as they were written."""

    id: str
    options: dict[str, Any]
    """Only what was written. `params` is below; the defaults for tasks are in each task."""
    timezone: str | int
    """An IANA name, or seconds east of UTC when `start_date` has only a fixed offset."""
    params: ParamsPlan | None
    tasks: dict[str, TaskPlan]
    """Upstreams first, and otherwise in the order written."""
    downstream: dict[str, list[str]]
    groups: dict[str, GroupPlan]
    """Parents first."""
    links: list[Link]
    doc: str | None
    """The class's docstring."""
    site: Site
    option_sites: dict[str, Site]
    lowered: DagPlan | None = None

    @property
    def on_airflow(self) -> DagPlan:
        """The plan of Airflow's tasks, in which a fused group or a batched task is one task."""
        return self.lowered or self
