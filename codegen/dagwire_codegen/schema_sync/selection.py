"""Applies `rules.toml` to the serialization schema: which keys are options, and of what type."""

from __future__ import annotations

import keyword
import re
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from dagwire._problems import DagError, Problem
from dagwire._sites import Span

_KIND_OF_TYPE = {
    "string": "str",
    "boolean": "bool",
    "integer": "int",
    "number": "int",
    "#/definitions/timedelta": "duration",
    "#/definitions/datetime": "datetime",
}
_ANNOTATION_OF_KIND = {
    "duration": "timedelta | str",
    "datetime": "datetime | str",
    # Not Sequence[str], which would let one bare string in.
    "strings": "list[str] | tuple[str, ...] | set[str] | frozenset[str]",
}


class Option(NamedTuple):
    """One keyword of `Builder.Dag` or `Builder.Task`."""

    name: str
    kind: str
    annotation: str
    choices: tuple[str, ...] = ()
    default: object = None
    key: str | None = None
    """The key in the schema, where it differs from the name."""


def select_options(
    schema: dict[str, Any], choices: dict[str, list[str]], rules_path: Path
) -> dict[str, list[Option]]:
    """Return the options of "dag" and "task". Raises DagError if rules and schema disagree."""
    text = rules_path.read_text("utf-8")
    rules = tomllib.loads(text)
    selected: dict[str, list[Option]] = {}
    problems = []
    for section in ("dag", "task"):
        definition = schema["definitions"][rules[section]["definition"]]
        selected[section] = list(_options(definition, rules[section], rules["skip"], choices))
        faults = [
            *_stale_entries(definition, rules[section]),
            *_name_clashes(selected[section], rules["structural"]),
        ]
        for key, message, fix in faults:
            place = Span(str(rules_path), _line_of(key, section, text))
            problems.append(Problem(f"{section}: {message}", place, fix=fix))
    if problems:
        raise DagError(problems)
    return selected


def _options(
    definition: dict[str, Any],
    rules: dict[str, Any],
    skipped: dict[str, str],
    choices: dict[str, list[str]],
) -> Iterator[Option]:
    for name, annotation in rules["virtual"].items():
        yield Option(name, "virtual", annotation)
    for key, shape in definition["properties"].items():
        if key in definition["required"] or key in rules["exclude"]:
            continue
        name = rules["renamed"].get(key, key)
        if any(fnmatchcase(name, pattern) for pattern in skipped):
            continue
        default = shape.get("default")
        if key in rules["choices"]:
            alias = key.title().replace("_", "")
            yield Option(key, "choice", alias, tuple(choices[rules["choices"][key]]), default)
        elif kind := _kind(key, shape, rules):
            annotation = _ANNOTATION_OF_KIND.get(kind, kind)
            if kind in ("duration", "datetime") and default is None:
                annotation += " | None"
            yield Option(name, kind, annotation, default=default, key=key)


def _kind(key: str, shape: dict[str, Any], rules: dict[str, Any]) -> str | None:
    """Return the kind of option that a key is, or None if it holds no single scalar type."""
    if key in rules["strings"]:
        return "strings"
    if key in rules["floats"]:
        return "float"
    types: set[str] = set()
    for branch in shape.get("anyOf", [shape]):
        named = branch.get("$ref") or branch.get("type", "any")
        types.update([named] if isinstance(named, str) else named)
    types.discard("null")
    return _KIND_OF_TYPE.get(types.pop()) if len(types) == 1 else None


def _stale_entries(
    definition: dict[str, Any], rules: dict[str, Any]
) -> Iterator[tuple[str, str, str]]:
    for table in ("exclude", "floats", "strings", "choices", "renamed"):
        for key in rules[table]:
            if key not in definition["properties"]:
                yield key, f"{table} names {key!r}, which the schema no longer has", "remove it"


def _name_clashes(options: list[Option], structural: list[str]) -> Iterator[tuple[str, str, str]]:
    taken = set(structural)
    for name in (option.name for option in options):
        fix = "list the key under `exclude`, with the reason"
        if name in taken:
            yield name, f"the schema key {name!r} collides with the decorator's own {name}=", fix
        elif not name.isidentifier() or keyword.iskeyword(name):
            yield name, f"the schema key {name!r} cannot be a keyword argument", fix
        taken.add(name)


def _line_of(key: str, section: str, text: str) -> int:
    """Return the line that names `key` in its section, or else the section's first line."""
    start = text.index(f"[{section}]")
    found = re.compile(rf'^{re.escape(key)} =|"{re.escape(key)}"', re.M).search(text, start)
    return text.count("\n", 0, found.start() if found else start) + 1
