"""What Airflow's database would hold."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from dagwire._execution.client import variable_text
from dagwire._execution.exact_xcoms import copy_key
from dagwire._execution.secrets import masked
from dagwire._execution.tables.places import LocalStore
from dagwire._memory.supplied import connection_from
from dagwire._model.inputs import RESULT_KEY

if TYPE_CHECKING:
    from dagwire._execution.connection import Connection
    from dagwire._memory.results import RunResult, TaskResult
    from dagwire._model.assets import AssetEvent
    from dagwire._model.plan import DagPlan, TaskPlan

TaskKey = tuple[str, str, str]
"""Dag id, run id, task id."""

_RESULT_KEYS = (RESULT_KEY, copy_key(RESULT_KEY))


class World:
    """Holds what Airflow's database would, for runs in memory.

    Runs that share one see each other's Variables, XComs, asset events and asset state.
    """

    def __init__(
        self,
        variables: Mapping[str, object] | None = None,
        connections: Mapping[str, object] | None = None,
        dags: Mapping[str, DagPlan] | None = None,
    ) -> None:
        self.variables: dict[str, str] = {}
        self.connections: dict[str, Connection] = {}
        self.dags = dict(dags or {})
        self.xcoms: dict[tuple[TaskKey, int], dict[str, Any]] = {}
        self.mapped_results: dict[tuple[TaskKey, str], list[Any]] = {}
        """By task and XCom key: what its instances stored, or what the passes of a gate did."""
        self.state: dict[object, dict[str, tuple[Any, datetime | None]]] = {}
        """By the name of an asset, or by task instance and pass."""
        self.asset_events: list[AssetEvent] = []
        self.runs: dict[tuple[str, str], RunResult] = {}
        self.local_store = LocalStore()
        """Where tables and files go. By default it is a temporary folder."""
        self.secrets: set[str] = set()
        self.on_secrets: list[Callable[[], None]] = []
        """Called before a task is given a secret."""
        self.add(variables or {}, connections or {})

    def add(self, variables: Mapping[str, object], connections: Mapping[str, object]) -> None:
        """Add or replace Variables and Connections."""
        self.variables.update({key: variable_text(key, value) for key, value in variables.items()})
        self.connections.update({id: connection_from(id, v) for id, v in connections.items()})

    def list_results(self, key: TaskKey, task: TaskPlan, result: TaskResult) -> None:
        """Keep the XComs of a task that has ended in the lists that later tasks read."""
        if task.gate:
            for name, value in self.xcoms.get((key, -1), {}).items():
                self.mapped_results[key, name] = [value]
        elif result.instances and task.options.get("do_xcom_push", True):
            stored = [self.xcoms.get((key, index), {}) for index in range(len(result.instances))]
            for name in _RESULT_KEYS:
                self.mapped_results[key, name] = [each[name] for each in stored if name in each]

    def forget(self, key: TaskKey, result: TaskResult | None) -> None:
        """Drop the XComs that a task stored in one pass of its loop, before the next."""
        for name in _RESULT_KEYS:
            self.mapped_results.pop((key, name), None)
        for map_index in range(-1, len(result.instances) if result else 0):
            self.xcoms.pop((key, map_index), None)

    def masked(self, text: str) -> str:
        """Return `text` with every secret that a task has read hidden."""
        return masked(text, self.secrets)
