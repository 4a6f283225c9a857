"""What a task reads and changes apart from its arguments and its result."""

from __future__ import annotations

from collections.abc import Callable
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from dagwire._memory.services import MemoryXComs
from dagwire._problems import DagError
from dagwire_codegen.running.resuming.environment import environment_now

if TYPE_CHECKING:
    from dagwire._execution.services import RunInfo, Services
    from dagwire._memory.run import Run
    from dagwire._memory.world import World

Question = tuple[Any, ...]
"""The kind of thing, as an error names it, and then what tells one from another."""

ENVIRONMENT = "environment variable"

NOTHING = ""
"""The digest of an answer of None."""


def digest_of(value: object, salt: str = "") -> str:
    """Return a digest of plain data. The types inside a plan's inputs are left out."""
    text = msgspec.json.encode(value, enc_hook=lambda declared_type: None)
    return blake2b(text, digest_size=16, key=salt.encode()).hexdigest()


class Surroundings:
    """The Variables, Connections, asset state, XComs, environment and supplied answers of a run."""

    def __init__(self, run: Run, salt: str) -> None:
        self._run, self.world, self._salt = run, run.world, salt
        self._environment = environment_now()  # As it is before any task can change it.

    def digest(self, question: Question) -> str:
        """Return a digest of the answer that a task would get now."""
        try:
            answer = self._answer(question)
        except DagError:  # The task that reads this Connection fails.
            return "not valid"
        return NOTHING if answer is None else digest_of(answer, self._salt)

    def _answer(self, question: Question) -> object:
        world, run = self.world, self._run
        if question[0] == ENVIRONMENT:
            return self._environment.get(question[1])
        match question:
            case ("Variable", key):
                return world.variables.get(key)
            case ("Connection", id):
                return world.connections.get(id)
            case ("asset state", key, name):
                return world.state.get(name, {}).get(key, (None,))[0]
            case ("XCom", key, task_id, map_index):
                instance = (run.plan.id, run.info.run_id, task_id), map_index
                return world.xcoms.get(instance, {}).get(key)
            case ("--event for", task_id):
                return run.request.events.get(task_id)
        return run.request.answers.get(question[1])

    def write(self, question: Question, value: Any) -> None:
        """Set a Variable or an asset's state again, or with None delete it."""
        kind, key, *asset = question
        if kind != "Variable":
            self.world.state.setdefault(asset[0], {})[key] = value, None
        elif value is None:
            self.world.variables.pop(key, None)
        else:
            self.world.variables[key] = value


class Trace:
    """Records what one task instance reads and changes, in all of its attempts."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self.reads: dict[Question, str] = {}
        self.writes: dict[Question, Any] = {}
        self.must_repeat = False

    def watched(self, services: Services, wired: frozenset[str]) -> Services:
        """Return services that report each call to this trace. `wired` are the upstream ids."""
        run = services.run
        if run.resume:
            self.read("--event for", run.task_id)
            self.read("--answer for", run.task_id)

        return replace(
            services,
            xcoms=_WatchedXComs(run, self._surroundings.world, self, wired),
            secrets=_Watched(services.secrets, self._secrets_call),
            state=_Watched(services.state, self._state_call),
            other_runs=_Watched(services.other_runs, self._other_runs_call),
        )

    def read(self, *question: Any) -> None:
        """Record the answer that the task is about to get, unless it has set that itself."""
        if question not in self.reads and question not in self.writes:
            self.reads[question] = self._surroundings.digest(question)

    def _secrets_call(self, method: str, key: Any = None, value: Any = None, *_: Any) -> None:
        if method in ("get_variable", "get_connection"):
            self.read(method.removeprefix("get_").title(), key)
        elif method in ("set_variable", "delete_variable"):
            self.writes["Variable", key] = value

    def _state_call(
        self, method: str, asset: Any = None, key: Any = None, value: Any = None, *_: Any
    ) -> None:
        if asset is None:  # The task's own state ends with it.
            return
        if method == "clear":
            self.must_repeat = True
        elif method == "get":
            self.read("asset state", key, asset.name)
        else:
            self.writes["asset state", key, asset.name] = value

    def _other_runs_call(self, method: str, *_: Any) -> None:
        self.must_repeat = True


class _WatchedXComs(MemoryXComs):
    def __init__(self, run: RunInfo, world: World, trace: Trace, wired: frozenset[str]) -> None:
        super().__init__(run, world)
        self._trace, self._wired = trace, wired

    def get(self, key: str, task_id: str, dag_id: str, run_id: str, map_index: int) -> Any:
        run = self.run
        if dag_id != run.dag_id or run_id != run.run_id:
            self._trace.must_repeat = True
        elif task_id not in self._wired and task_id != run.task_id:
            self._trace.read("XCom", key, task_id, map_index)
        return super().get(key, task_id, dag_id, run_id, map_index)


class _Watched:
    """Stands for a part of the services, and tells `listener` of each call before it is made."""

    def __init__(self, part: object, listener: Callable[..., None]) -> None:
        self._part, self._listener = part, listener

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._part, name)
        if not callable(member):
            return member

        def call(*arguments: Any, **named: Any) -> Any:
            self._listener(name, *arguments, *named.values())
            return member(*arguments, **named)

        return call
