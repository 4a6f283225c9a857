"""Compares two parses of a Dag file, and describes the differences."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from dagwire._problems import Problem
from dagwire._rebuilding.comparing import ChangingPart, change_problems
from dagwire._rebuilding.snapshot import DAG_ID, TASK_IDS, DagPart, Snapshot, differences
from dagwire._sites import Site, Span, source_line
from dagwire_codegen.dag_files.results import DagFile

# These are compared part by part, or follow from the tasks and their options.
_DERIVED = frozenset({"tasks", "task_group", "dag_dependencies", "fileloc", "relative_fileloc"})
_WRITTEN_AS = {"timetable": "schedule", "downstream_task_ids": "what follows the task"}
_OF_THE_GROUP = " of the group "
_GROUP_OPTIONS = {
    **{
        name: name for name in ("tooltip", "doc_md", "group_display_name", "ui_color", "ui_fgcolor")
    },
    "expand_input": "the list",
    "loop": "the loop",
}
# An object's address, and the name of the parser's scratch folder.
_OF_ONE_PROCESS = re.compile(r"\bat 0x[0-9a-f]+|/dagwire-\w{8}\b")


def stored_parts(dags: Iterable[dict[str, Any]]) -> Snapshot:
    """Describe serialized Dags, part by part."""
    snapshot: Snapshot = {}
    for serialized in dags:
        for task_id, name, value in _parts(serialized["dag"]):
            part = DagPart(serialized["dag"]["dag_id"], task_id, _WRITTEN_AS.get(name, name))
            snapshot[part] = json.dumps(value, sort_keys=True)
    return snapshot


def changes_with_the_seed(file: DagFile, others: Iterable[DagFile]) -> list[ChangingPart]:
    """Compare a file with what other interpreters, under other hash seeds, have made of it."""
    first = _as_hashed(file.snapshot)
    parts = [
        part
        for other in others
        if other.is_loaded
        for part in differences(first, _as_hashed(other.snapshot), with_missing_dags=True)
        if part.name != DAG_ID or part in first
    ]
    return [ChangingPart(part, "seed", ()) for part in dict.fromkeys(parts)]


def _as_hashed(snapshot: Snapshot | None) -> Snapshot:
    """Sort each list of texts, as Airflow does before it decides whether a Dag has changed."""

    def in_order(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: in_order(item) for key, item in value.items()}
        if not isinstance(value, list):
            return value
        are_texts = all(isinstance(item, str) for item in value)
        return sorted(value) if are_texts else [*map(in_order, value)]

    return {
        part: in_order(json.loads(_OF_ONE_PROCESS.sub("", str(text))))
        for part, text in (snapshot or {}).items()
    }


def problems_of(changes: list[ChangingPart], file: DagFile) -> list[Problem]:
    """Return one problem for each line that makes the file's Dags change."""
    of_dags = {
        (change.part.dag_id, change.part.name) for change in changes if not change.part.task_id
    }
    reshaped = {dag_id for dag_id, name in of_dags if name == TASK_IDS}
    problems: dict[object, Problem] = {}
    for change in changes:
        dag_id, task_id, name = change.part
        is_inherited = task_id is not None and (dag_id, name) in of_dags
        is_in_the_graph = task_id is not None or _OF_THE_GROUP in name
        if not (is_inherited or (is_in_the_graph and dag_id in reshaped)):
            (problem,) = change_problems([change], {change.part: _site(file, change)})
            fix = _fix(change) or problem.fix
            # Each machine keeps its zone, so such a Dag changes only between machines.
            # Airflow's own tutorial fills a param's form with today's date.
            is_warning = change.cause == "zone" or (name, change.cause) == ("params", "clock")
            problem = problem._replace(fix=fix, is_warning=is_warning)
            problems.setdefault((problem.span, name), problem)
    return list(problems.values())


def _parts(dag: dict[str, Any]) -> Iterator[tuple[str | None, str, object]]:
    tasks = {task["__var"]["task_id"]: task["__var"] for task in dag["tasks"]}
    yield None, DAG_ID, dag["dag_id"]
    yield None, TASK_IDS, sorted(tasks)
    for name, value in dag.items():
        if name == "default_args":
            defaults = value["__var"].items()
            yield from ((None, key, default) for key, default in defaults if key not in dag)
        elif name not in _DERIVED:
            yield None, name, sorted(value) if name == "tags" else value
    for task_id, task in tasks.items():
        yield from ((task_id, name, value) for name, value in task.items())
    yield from _group_parts(dag["task_group"])


def _group_parts(parent: dict[str, Any]) -> Iterator[tuple[None, str, object]]:
    for id, (kind, group) in parent["children"].items():
        if kind == "taskgroup":
            for name in sorted(group.keys() & _GROUP_OPTIONS.keys()):
                yield None, f"{_GROUP_OPTIONS[name]}{_OF_THE_GROUP}{id!r}", group[name]
            yield from _group_parts(group)


def _site(file: DagFile, change: ChangingPart) -> Site | None:
    """Return the line that names the option: in the call, or else the only one in its file."""
    dag_id, task_id, name = change.part
    dag = next((dag for dag in file.dags if dag.id == dag_id), None)
    if dag is None:
        return Span(str(file.path), 1)
    call = dag.task_sites.get(task_id or "", dag.site)
    keyword = name.partition(_OF_THE_GROUP)[0]
    written = re.compile(rf"""\b{re.escape(keyword)}(["']\s*:|=)""")
    places = []
    lines = Path(call.path).read_bytes().count(b"\n") + 1 if Path(call.path).is_file() else 0
    for number in range(1, lines + 1):
        if found := written.search(source_line(call.path, number)):
            places.append(Span(call.path, number, found.start() + 1))
    inside = [place for place in places if call.line <= place.line <= (call.end_line or 0)]
    return inside[0] if inside else places[0] if len(places) == 1 else call


def _fix(change: ChangingPart) -> str | None:
    """Return the fix for a stock Dag, where it differs from that for a dagwire Dag."""
    if change.cause not in ("clock", "zone"):
        return None
    if change.part.name.endswith("_date"):
        return 'write a fixed date, such as pendulum.datetime(2026, 1, 1, tz="UTC")'
    return 'use a template, such as "{{ ds }}", or read the date inside the task'
