"""Fetches, once, what the steps of one task instance read from the rest of the run."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from types import CodeType
from typing import TYPE_CHECKING, Any

from dagwire._execution.exact_xcoms import fetch
from dagwire._execution.inputs import Absent
from dagwire._memory.trigger_rules import States
from dagwire._model.fusion import OWN_ITEMS, Fusion, OutsideUpstream, batch_key
from dagwire._model.inputs import (
    Constant,
    GroupItem,
    Input,
    LoopState,
    Result,
    Variable,
    json_without_types,
    leaves,
)
from dagwire._model.signature import underlying
from dagwire._values.codec import ValueMismatchError, to_json
from dagwire._values.types import type_name

if TYPE_CHECKING:
    from dagwire._execution.client import Client
    from dagwire._model.plan import TaskPlan


class Outside:
    """The results, items and states that the steps read, and digests of them."""

    def __init__(self, task: TaskPlan, fusion: Fusion, client: Client) -> None:
        self._task, self._fusion, self._client, self._services = (
            task,
            fusion,
            client,
            client._services,
        )
        self._steps = {id: fusion.dag.tasks[id] for id in fusion.steps}
        self.first_index, self.items = self._own_items()
        """This instance's items, if it is mapped, and the `map_index` of the first."""
        self.states = self._upstream_states()
        self.skipped_steps = [
            id
            for branch in fusion.branches
            if self.states[branch.decider]["success"]
            and not client._resolver.is_true(branch.condition)
            for id in branch.steps
        ]
        read = [
            leaf for step in self._steps.values() for s in step.sources for leaf in self._read(s)
        ]
        results = {leaf: None for leaf in read if isinstance(leaf, Result)}
        self.results = {
            result: fetch(self._services.xcoms, result)
            for result in results
            if result.task_id not in self._steps and result != OWN_ITEMS
        }
        self._variables = sorted({leaf.key for leaf in read if isinstance(leaf, Variable)})

    def _read(self, source: Input) -> Iterator[Input]:
        """Yield the leaves of `source` that this instance can come to read."""
        for leaf in leaves(source):
            if isinstance(leaf, GroupItem):
                yield leaf.source
            elif isinstance(leaf, LoopState):
                is_later_pass = self._services.run.loop_pass > 1
                yield from self._read(leaf.previous if is_later_pass else leaf.start)
            else:
                yield leaf

    def _own_items(self) -> tuple[int, list[Any] | None]:
        source, index = self._fusion.items, self._services.run.map_index
        if source is None:
            return 0, None
        if isinstance(source, GroupItem):
            item = self._client._resolver.resolve(source)
            return index, [None if isinstance(item, Absent) else item]
        size = self._task.batch or 1
        if isinstance(source, Constant):
            return index * size, source.value[index * size : (index + 1) * size]
        batch = Result(source.task_id, key=batch_key(index), hides_changes=True)
        if (items := fetch(self._services.xcoms, batch)) is None:
            raise LookupError(
                f"{source.task_id!r} has stored no batch {index}. If batch= was added or changed "
                "after it ran, clear that task too"
            )
        return index * size, items

    def _upstream_states(self) -> dict[str, States]:
        upstreams = self._fusion.upstreams
        ids = {id for step in self._steps.values() for id in step.upstream} - self._steps.keys()
        states = {
            id: self._states_of(id, upstreams[id]) if upstreams else States(["success"])
            for id in sorted(ids)
        }
        # A list from a step of another fused task is named by that task's id.
        return {upstreams[id].task_id: states[id] for id in upstreams} | states

    def _states_of(self, id: str, upstream: OutsideUpstream) -> States:
        run, ask = self._services.run, self._services.other_runs.task_states
        if upstream.same_item:  # A task that never started has one instance for all items.
            found = ask(run, upstream.task_id, run.map_index) or ask(run, upstream.task_id, -1)
        else:
            found = ask(run, upstream.task_id, None)
        states = States(found)
        if upstream.skipped_steps and id in (
            self._services.xcoms.read(upstream.skipped_steps) or ()
        ):
            states["skipped"] += 1
        return states

    def inputs_digest(self) -> str:
        """Return a digest of the steps' wiring, and of all that they read but Variables."""
        wiring = [
            [id, step.body.name, type_name(step.body.signature.returns), step.sources]
            for id, step in self._steps.items()
        ]
        params = self._task.params and self._task.params.defaults | dict(self._services.run.conf)
        states = {id: sorted(states) for id, states in self.states.items()}
        values = [self.first_index, self.items, [*self.results.values()], self.skipped_steps]
        return _digest([wiring, params, states, values])

    def variables_digest(self) -> str:
        """Return a digest of the Variables that are wired to the steps."""
        texts = [self._client.get_variable(key, None) for key in self._variables]
        return _digest([self._services.run.run_id, texts])

    @cached_property
    def upstreams_digest(self) -> str:
        """A digest that changes when a task that this one waits for has run again.

        Such a task may give the same result, a path or None, and yet have changed the data. Airflow
        does not tell us its try, but two tries never take exactly the same time.
        """
        run, task = self._services.run, self._task
        rows = self._services.other_runs.ended_instances(run) if task.upstream else []
        same_item = task.for_each.members if task.for_each else ()
        tries = [
            repr((row["task_id"], row["map_index"], row.get("duration")))
            for row in rows
            if row["task_id"] in task.upstream
            and (row["task_id"] not in same_item or row["map_index"] == run.map_index)
        ]
        return _digest(sorted(tries))

    @cached_property
    def code_digests(self) -> dict[str, str]:
        """A short digest of each step's own function. What that calls is not in it."""
        return {id: _digest(_function_of(step))[:16] for id, step in self._steps.items()}


def _function_of(step: TaskPlan) -> object:
    """Return the step's compiled code, and the default values that it runs with."""
    defaults = {}
    for name, parameter in step.body.signature.data.items():
        if parameter.has_default and name not in step.inputs:
            with suppress(ValueMismatchError):  # A marker object has no value to compare.
                defaults[name] = to_json(parameter.default)
    return [_instructions(getattr(underlying(step.body.function), "__code__", None)), defaults]


def _instructions(code: object) -> object:
    """Return what compiled code does, without its file and its line numbers."""
    if isinstance(code, CodeType):
        return [code.co_code, code.co_names, [_instructions(each) for each in code.co_consts]]
    return sorted(map(repr, code)) if isinstance(code, frozenset) else repr(code)


def _digest(value: object) -> str:
    return hashlib.sha256(json_without_types(value)).hexdigest()
