"""How a run in memory ended."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, TypeAlias

from dagwire._problems import did_you_mean
from dagwire._values.codec import Encoded, codec_for
from dagwire._values.notes import without_notes
from dagwire._values.types import mentioned

if TYPE_CHECKING:
    from dagwire._execution.services import RunInfo
    from dagwire._model.assets import AssetEvent
    from dagwire._model.plan import TaskPlan

Decoding: TypeAlias = Callable[[Any], AbstractContextManager[object]]

_WORST_FIRST = ("failed", "upstream_failed", "success", "skipped")


class TaskResult:
    """How one task, or one instance of a mapped task, ended. `state` has Airflow's names."""

    def __init__(self, task: TaskPlan, state: str) -> None:
        self._task = task
        self.state = state
        self.encoded: Any = None
        """The result as plain JSON. For a mapped task, a list with a place for each item."""
        self._with_notes: Any = None
        self._decoding: Decoding = nullcontext
        self.error: BaseException | None = None
        self.tries = 0
        self.seconds = 0.0
        self.reused = False
        """Whether `dagwire run` took it from an earlier run, in place of running the task."""
        self.instances: list[TaskResult] = []
        """One for each item, in order, if the task is mapped or in a `for_each`."""
        self.passes: list[TaskResult] = []
        """One for each pass, if the task is in a `repeat`. Everything else here is the last's."""

    @classmethod
    def of_instances(
        cls, task: TaskPlan, instances: list[TaskResult], if_none: str | None = None
    ) -> TaskResult:
        """Sum up a task's instances. With no instances it is skipped, or in the state given."""
        states = {instance.state for instance in instances}
        result = cls(task, next((s for s in _WORST_FIRST if s in states), if_none or "skipped"))
        result.instances = instances
        result.error = next((i.error for i in instances if i.state == result.state), None)
        result.tries = max((instance.tries for instance in instances), default=0)
        result.seconds = sum(instance.seconds for instance in instances)
        ran = any(instance.tries for instance in instances)
        result.reused = not ran and any(instance.reused for instance in instances)
        if "success" in states:
            result.encoded = [instance.encoded for instance in instances]
        return result

    def keep(self, encoded: Any, decoding: Decoding = nullcontext) -> None:
        """Record the task's result, as its codec encoded it. `value` is read inside `decoding`."""
        self._decoding = decoding
        self._with_notes, self.encoded = encoded, without_notes(encoded)

    @property
    def value(self) -> Any:
        """The result as a downstream task would get it; None if there is none."""
        if self.encoded is None:
            return None
        if self.instances:
            return [instance.value for instance in self.instances]
        returns = self._task.result_type
        if Encoded in mentioned(returns):  # A task that dagwire added has no type of its own.
            return codec_for(Any).decode(self.encoded)
        with self._decoding(self._with_notes):
            return codec_for(returns).decode(self._with_notes)

    def __repr__(self) -> str:
        return f"<{self._task.id} {self.state}{f': {self.error!r}' if self.error else ''}>"


class RunResult:
    """How a run in memory ended. `result["task_id"]` is that task's TaskResult."""

    def __init__(self, dag_id: str, run_id: str) -> None:
        self.dag_id, self.run_id = dag_id, run_id
        self.state = "queued"
        self.info: RunInfo | None = None
        self.start_date = datetime.now(UTC)
        self.tasks: dict[str, TaskResult] = {}
        self.asset_events: list[AssetEvent] = []
        """What this run's tasks emitted."""
        self.triggered: list[RunResult] = []
        """The runs that its tasks started with `trigger_dag`."""

    def __getitem__(self, task_id: str) -> TaskResult:
        if task_id not in self.tasks:
            hint = did_you_mean(task_id, self.tasks) or f"it has {', '.join(self.tasks)}"
            raise KeyError(f"this run has no task {task_id!r}; {hint}")
        return self.tasks[task_id]

    def __contains__(self, task_id: object) -> bool:
        return task_id in self.tasks

    def __repr__(self) -> str:
        failed = [task for task in self.tasks.values() if task.state == "failed"]
        return f"<run of {self.dag_id} {self.state}{f': {failed}' if failed else ''}>"
