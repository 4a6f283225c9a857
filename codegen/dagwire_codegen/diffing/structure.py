"""Lists the differences between two outlines of one Dag."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from itertools import zip_longest
from typing import Any

from dagwire._execution.secrets import is_sensitive
from dagwire._serialization.encoding import Json
from dagwire_codegen.diffing.arguments import comparable
from dagwire_codegen.diffing.changes import Change, code
from dagwire_codegen.diffing.outline import DagOutline, TaskOutline, defaults_of
from dagwire_codegen.diffing.schedules import schedule_text
from dagwire_codegen.passwords import without_passwords

_DATES = ("start_date", "end_date")
_DURATIONS = ("retry_delay", "max_retry_delay", "execution_timeout", "dagrun_timeout")
_WIDTH, _LEAD_IN = 120, 30
_UNSET = object()


def structure_changes(id: str, old: DagOutline, new: DagOutline) -> Iterator[Change]:
    """Yield what Airflow would see change in the Dag and in its tasks."""
    lines = [*_differences(old.options, new.options, defaults_of("dag"))]
    if old.schedule != new.schedule:
        texts = (code(schedule_text(_masked(dag.schedule))) for dag in (old, new))
        lines.insert(0, f"schedule: {' -> '.join(texts)}")
    lines += _asset_changes(old, new)
    lines += _members("param", old.params, new.params)
    lines += _members("group", old.groups, new.groups)
    lines += [f"label of {line}" for line in _differences(old.labels, new.labels, {})]
    yield from (Change(id, None, line) for line in lines)
    added = {name: task for name, task in new.tasks.items() if name not in old.tasks}
    for name in sorted(old.tasks.keys() | new.tasks.keys()):
        before, after = old.tasks.get(name), new.tasks.get(name)
        if before and after:
            yield from (Change(id, name, line) for line in _task_changes(name, before, after))
        elif before:
            alike = [other for other, task in added.items() if _is_alike(before, task)]
            yield Change(id, name, gone(alike), breaking=True)
        elif after:
            waits = f", after {_listed(after.upstream)}" if after.upstream else ""
            yield Change(id, name, f"added{waits}")


def gone(alike: list[str]) -> str:
    """Return the message for a Dag or a task that is gone, naming new ones that are like it."""
    what = f"removed or renamed to {code(alike[0])}" if len(alike) == 1 else "removed"
    return f"{what}, so its history is lost"


def _asset_changes(old: DagOutline, new: DagOutline) -> Iterator[str]:
    for name in sorted(old.assets.keys() & new.assets.keys()):
        lines = _differences(old.assets[name], new.assets[name], {})
        yield from (f"asset {code(name)}: {line}" for line in lines)
    if old.event_types is not None and new.event_types is not None:
        for name in sorted(old.event_types.keys() | new.event_types.keys()):
            before, after = old.event_types.get(name), new.event_types.get(name)
            if before != after:
                yield f"asset {code(name)}: the type of its events: {_pair(before, after)}"


def _is_alike(old: TaskOutline, new: TaskOutline) -> bool:
    return (old.options, old.upstream) == (new.options, new.upstream)


def _task_changes(task_id: str, old: TaskOutline, new: TaskOutline) -> Iterator[str]:
    if more := new.upstream - old.upstream:
        yield f"now waits for {_listed(more)}"
    if fewer := old.upstream - new.upstream:
        yield f"no longer waits for {_listed(fewer)}"
    yield from _differences(old.options, new.options, defaults_of("operator"))
    if old.call and new.call:
        yield from _differences(*comparable(old.call, new.call), {})
    for id in sorted(old.wiring.keys() & new.wiring.keys()):
        before, after = old.wiring[id], new.wiring[id]
        if id == task_id:  # Those of its options that Airflow stores are compared above.
            stored = old.options.keys() | new.options.keys()
            before, after = ({n: w[n] for n in w.keys() - stored} for w in (before, after))
        step = "" if id == task_id else f"step {code(id)}: "
        yield from (step + line for line in _differences(before, after, {}))


def _members(noun: str, old: Mapping[str, Json], new: Mapping[str, Json]) -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        if name in old and name in new:
            formats = old[name].get("format"), new[name].get("format")
            is_secret = is_sensitive(name) or "password" in formats
            lines = _differences(old[name], new[name], {}, is_secret=is_secret)
            yield from (f"{noun} {code(name)}: {line}" for line in lines)
        else:
            yield f"{noun} {code(name)}: {'added' if name in new else 'removed'}"


def _differences(old: Json, new: Json, defaults: Json, *, is_secret: bool = False) -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        before, after = (side.get(name, defaults.get(name, _UNSET)) for side in (old, new))
        if before == after:
            continue
        if is_secret or is_sensitive(name):  # A report may be posted where many can read it.
            yield f"{code(name)}: changed"
        elif isinstance(before, dict) and isinstance(after, dict):
            inside = ({f"{name}.{key}": v for key, v in side.items()} for side in (before, after))
            yield from _differences(next(inside), next(inside), {})
        else:
            texts = _shown(name, before), _shown(name, after)
            yield f"{code(name)}: {'changed' if texts[0] == texts[1] else _pair(*texts)}"


def _masked(value: Any) -> Any:
    if isinstance(value, str):
        return without_passwords(value)
    if isinstance(value, dict) and "value" in value and is_sensitive(str(value.get("name"))):
        value = value | {"value": "***"}  # As a pod's environment variables are written.
    if isinstance(value, dict):
        return {key: "***" if is_sensitive(key) else _masked(item) for key, item in value.items()}
    return list(map(_masked, value)) if isinstance(value, list) else value


def _shown(name: str, value: Any) -> str | None:
    if value is _UNSET:
        return None
    if name in _DATES and isinstance(value, int | float):
        return datetime.fromtimestamp(value, UTC).isoformat()
    is_duration = name in _DURATIONS or fnmatchcase(name, "deadline.*.interval")
    if is_duration and isinstance(value, int | float):
        return str(timedelta(seconds=value))
    return json.dumps(_masked(value), ensure_ascii=False)


def _pair(before: str | None, after: str | None) -> str:
    """Return "a -> b". Long texts are cut down to the place where they start to differ."""
    letters = zip_longest(before or "", after or "")
    same = next((place for place, (one, other) in enumerate(letters) if one != other), 0)
    start = max(same - _LEAD_IN, 0) if max(len(before or ""), len(after or "")) > _WIDTH else 0

    def cut(text: str | None) -> str:
        if text is None:
            return "not set"
        end = start + _WIDTH
        return code("..." * (start > 0) + text[start:end] + "..." * (len(text) > end))

    return f"{cut(before)} -> {cut(after)}"


def _listed(ids: Iterable[str]) -> str:
    return ", ".join(map(code, sorted(ids)))
