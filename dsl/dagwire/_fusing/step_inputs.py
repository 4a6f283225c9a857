"""Shows the inputs of a fused or batched task in Airflow's UI, and names its instance."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from dagwire._execution.display import InputsView, ResolvedArguments
from dagwire._execution.previews import item_label, preview
from dagwire._execution.secrets import is_sensitive
from dagwire._model.inputs import GroupItem, leaves

if TYPE_CHECKING:
    from dagwire._execution.services import Display
    from dagwire._fusing.journal import InstanceKey
    from dagwire._fusing.outside import Outside
    from dagwire._model.plan import TaskPlan

_MOST_STEPS = 50


class _Instance(NamedTuple):
    key: InstanceKey
    has_failed: bool
    arguments: ResolvedArguments


class StepInputs(InputsView):
    """Keeps one item or pass of each step: the first that failed, or else the last that ran."""

    def __init__(
        self, display: Display, secrets: Collection[str], task: TaskPlan, outside: Outside
    ) -> None:
        super().__init__(display, ResolvedArguments(), secrets)
        self._task, self._first_index, self._items = task, outside.first_index, outside.items
        self._instances: dict[str, _Instance] = {}

    def keep(self, key: InstanceKey, arguments: ResolvedArguments, *, has_failed: bool) -> None:
        """Record the arguments of one attempt at a step."""
        kept = self._instances.get(key[0])
        if not (kept and kept.has_failed):
            self._instances[key[0]] = _Instance(key, has_failed, arguments)

    def _fields_and_label(self) -> tuple[dict[str, Any], str | None]:
        fields, label = self._own_items(self._task)
        instances = sorted(self._instances.values(), key=lambda each: not each.has_failed)
        for (step, index, loop_pass), _, arguments in instances[:_MOST_STEPS]:
            where = step + (f", item {index}" if index >= 0 else "")
            where += f", pass {loop_pass}" if loop_pass else ""
            previews = arguments.previews(self._secrets)
            fields |= {f"{where}: {name}": value for name, value in previews.items()}
        return fields, label

    def _own_items(self, task: TaskPlan) -> tuple[dict[str, Any], str | None]:
        if not (self._items and task.fusion and task.fusion.items):
            return {}, None
        # An item is as secret as the parameters that it is given to.
        takers = (
            name
            for step in task.fusion.steps
            for name, source in task.fusion.dag.tasks[step].inputs.items()
            if any(isinstance(leaf, GroupItem) for leaf in leaves(source))
        )
        name = next(filter(is_sensitive, takers), "item")
        if task.batch:
            label = f"items {self._first_index} to {self._first_index + len(self._items) - 1}"
            return {"items": preview(name, task.fusion.items, self._items, self._secrets)}, label
        fields = {"item": preview(name, task.fusion.items, self._items[0], self._secrets)}
        return fields, item_label(fields)
