"""Lists the values that Airflow would render for a task, without rendering or changing any."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from airflow import sdk
from airflow.sdk.definitions._internal.expandinput import ListOfDictsExpandInput

_CALLBACKS = tuple(
    f"on_{event}_callback" for event in ("execute", "success", "retry", "failure", "skipped")
)
_RENDERING = ("render_template_fields", "render_template", "get_template_env")


class Template(NamedTuple):
    """One text that Airflow gives to Jinja."""

    owner: Any
    """The task, or the Dag for one of its own notifiers."""
    field: str
    text: str
    is_file: bool
    """Whether Airflow takes the text for the name of a file."""
    moment: Literal["before", "after"] = "before"
    """A notifier and `map_index_template` are rendered after the task has run."""
    is_customised: bool = False
    """Its class renders in a way of its own, and may bring its own names and filters."""
    is_reshaped: bool = False
    """Its class may parse the file, and render only the values in it."""


def templates_of(dag: sdk.DAG, tasks: Iterable[Any]) -> list[Template]:
    """Return the templates of these tasks and of the Dag's notifiers.

    Call it before Airflow replaces the names of template files with their content.
    """
    found = list(_of_notifiers(dag, {name: getattr(dag, name, None) for name in _CALLBACKS}))
    for task in tasks:
        if task.is_mapped:
            cls, settings = task.operator_class, task.partial_kwargs
            values = [each for each in arguments_of(task) if each[0] in task.template_fields]
        else:
            cls, settings = type(task), vars(task)
            values = [(name, getattr(task, name, None)) for name in task.template_fields]
        found += _of_fields(task, cls, values, tuple(task.template_ext))
        found += _of_notifiers(task, settings)
        if isinstance(label := task.map_index_template, str):
            # The task may add any name to its context for this one.
            found.append(Template(task, "map_index_template", label, False, "after", True))
    return found


def arguments_of(task: Any) -> Iterator[tuple[str, Any]]:
    """Yield what the task's constructor gets. A mapped task's argument comes once for each item."""
    if not task.is_mapped:
        yield from getattr(task, "_BaseOperator__init_kwargs", {}).items()
        return
    yield from task.partial_kwargs.items()
    expansion = task._get_specified_expand_input()
    # This is dagwire's own expansion, whose items are never rendered.
    if hasattr(expansion, "arguments"):
        pairs = list(expansion.arguments.items())
    elif isinstance(expansion, ListOfDictsExpandInput):
        rows = expansion.value if isinstance(expansion.value, list | tuple) else ()
        pairs = [pair for row in rows if isinstance(row, Mapping) for pair in row.items()]
    else:
        lists = [(k, v) for k, v in expansion.value.items() if isinstance(v, list | tuple)]
        pairs = [(name, item) for name, items in lists for item in items]
    is_function = hasattr(task, "op_kwargs_expand_input")
    yield from (("op_kwargs", {k: v}) if is_function else (k, v) for k, v in pairs)


def rendered_parts(task: Any) -> list[Any]:
    """Return each text that Airflow would render for an unmapped task, and what it resolves."""
    values = [getattr(task, name, None) for name in task.template_fields]
    return values if _is_customised(type(task)) else [*_Walk(type(task)).leaves(values)]


def _of_notifiers(owner: Any, settings: Mapping[str, Any]) -> Iterator[Template]:
    for name in _CALLBACKS:
        given = settings.get(name)
        for notifier in given if isinstance(given, list | tuple) else [given]:
            if isinstance(notifier, sdk.BaseNotifier):
                values = [(f, getattr(notifier, f, None)) for f in notifier.template_fields]
                extensions = tuple(notifier.template_ext)
                for template in _of_fields(owner, type(notifier), values, extensions):
                    # A notifier adds its own fields to the context, and may add more.
                    yield template._replace(moment="after", is_customised=True)


def _of_fields(
    owner: Any, cls: type, values: Iterable[tuple[str, Any]], extensions: tuple[str, ...]
) -> Iterator[Template]:
    is_customised = _is_customised(cls)
    is_reshaped = _overrides(cls, "prepare_template")
    for field, value in values:
        for text in (leaf for leaf in _Walk(cls).leaves(value) if isinstance(leaf, str)):
            is_file = text.endswith(extensions)
            if is_file or "{" in text:
                reshaped = is_file and is_reshaped and not text.endswith(".sql")
                yield Template(owner, field, text, is_file, "before", is_customised, reshaped)


def _is_customised(cls: type) -> bool:
    return any(_overrides(cls, method) for method in _RENDERING)


def _overrides(cls: type, method: str) -> bool:
    return not getattr(cls, method).__module__.startswith("airflow.sdk.")


class _Walk:
    """Goes through a value as `render_template` does."""

    def __init__(self, cls: type) -> None:
        self._cls = cls
        self._seen: dict[int, object] = {}

    def leaves(self, value: Any) -> Iterator[Any]:
        """Yield each text, and each object that resolves itself, as an XComArg does."""
        if isinstance(value, str):
            yield value
        elif isinstance(value, int | float | None) or id(value) in self._seen:
            return
        elif isinstance(value, sdk.ObjectStoragePath):
            yield str(value)
        elif isinstance(value, os.PathLike) or not hasattr(type(value), "resolve"):
            self._seen[id(value)] = value
            for part in self._parts(value):
                yield from self.leaves(part)
        else:
            yield value

    def _parts(self, value: Any) -> Iterable[Any]:
        if isinstance(value, dict | list | tuple | set):
            return value.values() if isinstance(value, dict) else value
        parts: list[Any] = []

        def note(parent: Any, template_fields: Iterable[str], *_: Any, **__: Any) -> None:
            parts.extend(getattr(parent, name, None) for name in template_fields)

        # The class knows which objects have fields, as the pod operator knows Kubernetes's.
        blank: Any = object.__new__(self._cls)
        vars(blank)["_do_render_template_fields"] = note
        try:
            blank._render_nested_template_fields(value, {}, None, set())
        except Exception:  # It needs a real operator or a real context.
            return ()
        return parts
