"""Loads two sides, and gathers every change between them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from dagwire._problems import DagError, Problem
from dagwire_codegen.diffing import past_runs
from dagwire_codegen.diffing.changes import Change, code
from dagwire_codegen.diffing.run_inputs import Refusal
from dagwire_codegen.diffing.side_loader import Loaded, SideLoader
from dagwire_codegen.diffing.side_process import SideProcess
from dagwire_codegen.diffing.sides import find_sides
from dagwire_codegen.diffing.stored_results import Unreadable
from dagwire_codegen.diffing.structure import gone, structure_changes
from dagwire_codegen.terminal import counted

_MOST_PATHS_PER_EDGE = 5
_WILL_FAIL = "a running or cleared run will fail at"


class Diff(NamedTuple):
    """The result of a comparison."""

    changes: list[Change]
    """By Dag, and the breaking ones first."""
    compared: int
    """How many Dags both sides have."""


def compare(old_name: str, new_name: str) -> Diff:
    """Compare two paths or git revisions."""
    with TemporaryDirectory(prefix="dagwire-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder).resolve()
        old_side, new_side = find_sides(old_name, new_name, scratch)
        with (
            closing(SideProcess(SideLoader(old_side, new_side, scratch / "old-process"))) as older,
            closing(SideProcess(SideLoader(new_side, new_side, scratch / "new-process"))) as newer,
        ):
            waits = older.start(SideLoader.load), newer.start(SideLoader.load)
            old, new = (wait() for wait in waits)
            if not (old.dags or new.dags or old.unloaded or new.unloaded):
                raise DagError([Problem(f"no Dags found in {old_name} or in {new_name}")])
            changes = [
                *_unloaded(old, new, old_name, new_name),
                *_dags(old, new),
                *_past_runs(old, new, newer),
                *_stored_results(old, new, older, newer),
                *_run_inputs(old, new, older, newer),
            ]
    changes.sort(key=lambda change: (change.dag or "", not change.breaking, change.task or ""))
    return Diff(changes, len(old.dags.keys() & new.dags.keys()))


def _unloaded(old: Loaded, new: Loaded, old_name: str, new_name: str) -> Iterator[Change]:
    for file in dict.fromkeys([*old.unloaded, *new.unloaded]):
        place = code(f"{file.file}:{file.line}" if file.line else file.file)
        side = code(old_name if file in old.unloaded else new_name)
        side = "either side" if file in old.unloaded and file in new.unloaded else side
        yield Change(
            None, None, f"{place} does not load in {side}: {code(file.why)}", file.is_error
        )


def _dags(old: Loaded, new: Loaded) -> Iterator[Change]:
    added = {id: dag for id, dag in new.dags.items() if id not in old.dags}
    for id, dag in old.dags.items():
        if id in new.dags:
            yield from structure_changes(id, dag, new.dags[id])
        elif _may_hide_dags(new, old):
            yield Change(id, None, "removed, unless it is in a new file that did not load")
        else:
            alike = [
                name for name, other in added.items() if other.tasks.keys() == dag.tasks.keys()
            ]
            yield Change(id, None, gone(alike), breaking=True)
    unsure = ", unless it was in an old file that did not load" * _may_hide_dags(old, new)
    for id, dag in added.items():
        yield Change(id, None, f"added with {counted(len(dag.tasks), 'task')}{unsure}")


def _may_hide_dags(side: Loaded, other: Loaded) -> bool:
    """Whether a Dag that loaded on the `other` side may be in a file that did not load here."""
    elsewhere = {(file.file, file.why) for file in other.unloaded}
    return any((file.file, file.why) not in elsewhere for file in side.unloaded)


def _past_runs(old: Loaded, new: Loaded, newer: SideProcess) -> Iterator[Change]:
    pairs = {
        id: (
            past_runs.timing_of(old.dags[id]) if id in old.dags else None,
            past_runs.timing_of(dag),
        )
        for id, dag in new.dags.items()
        if past_runs.may_start_past_runs(old.dags.get(id), dag)
    }
    for id, counts in newer.start(past_runs.count_runs, pairs)().items():
        if change := past_runs.past_runs_change(id, *pairs[id], counts):
            yield change


def _stored_results(
    old: Loaded, new: Loaded, older: SideProcess, newer: SideProcess
) -> Iterator[Change]:
    stored = older.start(SideLoader.stored_results, sorted(old.with_types & new.with_types))()
    now = {id: own for id, own in newer.start(SideLoader.failures, stored)().items() if own}
    before = older.start(SideLoader.failures, {id: stored[id] for id in now})()
    for id, failures in now.items():
        # If the old task could not read a value either, the change did not break it.
        known = {_example_of(failure) for failure in before[id]}
        by_edge: dict[tuple[str, str, str], dict[str, Unreadable]] = {}
        for failure in failures:
            was_read = (failure.reader, failure.parameter) in stored[id][failure.sender].readers
            if _example_of(failure) not in known and (was_read or not failure.still_sent):
                edge = failure.reader, failure.parameter, failure.sender
                by_edge.setdefault(edge, {}).setdefault(failure.path, failure)
        for paths in by_edge.values():
            sure = [failure for failure in paths.values() if failure.is_sure]
            for failure in (sure or list(paths.values()))[:_MOST_PATHS_PER_EDGE]:
                yield Change(id, failure.reader, _wording(failure), failure.is_sure)


def _run_inputs(
    old: Loaded, new: Loaded, older: SideProcess, newer: SideProcess
) -> Iterator[Change]:
    old_schemas, new_schemas = {}, {}
    for id in sorted(old.dags.keys() & new.dags.keys()):
        old_schemas[id], new_schemas[id] = old.dags[id].param_schemas, new.dags[id].param_schemas
        # Trying schemas is slow. If they are the same, only those that every conf must fill count.
        if old_schemas[id] == new_schemas[id]:
            required = {name: own for name, own in old_schemas[id].items() if "default" not in own}
            old_schemas[id] = new_schemas[id] = required
    given = older.start(SideLoader.run_inputs, old_schemas)()
    now = {
        id: own for id, own in newer.start(SideLoader.refusals, given, new_schemas)().items() if own
    }
    before = older.start(SideLoader.refusals, {id: given[id] for id in now}, old_schemas)()
    for id, refusals in now.items():
        # Ignore an example that the old Dag refused too, unless that was only for another, missing
        # param.
        known = {(was.asset, was.example) for was in before[id] if not was.is_absent}
        lacking = {(was.example, was.path) for was in before[id] if was.is_absent}
        by_place: dict[tuple[str | None, str], Refusal] = {}
        for refusal in refusals:
            is_lacking = refusal.is_absent and (refusal.example, refusal.path) in lacking
            if (refusal.asset, refusal.example) not in known and not is_lacking:
                by_place.setdefault((refusal.asset, refusal.path), refusal)
        for asset, _, path, why, _ in by_place.values():
            if asset is None:
                where = f"{code(f'params{path}')}, on the conf that it was started with"
            else:
                where = f"{code(f'extra{path}')}, on an earlier event of {code(asset)}"
            yield Change(id, None, f"{_WILL_FAIL} {where}: {code(why)}", breaking=True)


def _example_of(failure: Unreadable) -> tuple[str, str, str, int]:
    return failure.reader, failure.parameter, failure.sender, failure.example


def _wording(failure: Unreadable) -> str:
    place, sender = (
        code(f"{failure.reader}.{failure.parameter}{failure.path}"),
        code(failure.sender),
    )
    if not failure.is_sure:
        return f"check {place} yourself: {sender} no longer returns {code(failure.why)}"
    stored = f"on a result that {sender} stored before"
    return f"{_WILL_FAIL} {place}, {stored}: {code(failure.why)}"
