"""Makes examples of what a run was started with, its conf and its assets' events, and tries them.

A running or cleared run keeps both, so the new version of its Dag has to read them.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from dagwire._execution.conf import conf_to_store
from dagwire._execution.inputs import checked_params
from dagwire._execution.secrets import is_sensitive
from dagwire._model.plan import DagPlan
from dagwire._model.schedule import awaited_assets
from dagwire._serialization.encoding import Json
from dagwire._values.codec import codec_for, to_json
from dagwire._values.plain_json import to_equal_json
from dagwire._values.types import field_types
from dagwire_codegen.diffing.examples import Examples
from dagwire_codegen.diffing.json_schemas import complaint, values_to_try
from dagwire_codegen.diffing.stored_results import explained


class RunInputs(NamedTuple):
    """What the runs of one Dag may have been started with."""

    confs: list[Json]
    events: dict[str, list[Any]]
    """Examples of `extra`, by the asset's name."""


class Refusal(NamedTuple):
    """An example that one version of a Dag cannot read."""

    asset: str | None
    """None for a conf."""
    example: int
    path: str
    why: str
    is_absent: bool = False
    """Whether the example only lacks this param, as it does if no value could be made for it."""


def inputs_of(
    plan: DagPlan | None, schemas: dict[str, Json], sent: dict[str, list[Any]]
) -> RunInputs:
    """Return a Dag's examples. `schemas` describes its params, and `sent` is from `sent_types`."""
    confs = _typed_confs(plan) if plan and plan.params else _stock_confs(schemas)
    events = {
        name: [extra for kind in sent.get(name) or [own] for extra in _extras(kind)]
        for name, own in _awaited_types(plan).items()
    }
    return RunInputs(confs, events)


def sent_types(plans: Iterable[DagPlan]) -> dict[str, list[Any]]:
    """Return the types that these Dags' outlets give to events, by the asset's name."""
    sent: dict[str, list[Any]] = {}
    for task in (task for plan in plans for task in plan.tasks.values()):
        for asset in task.options.get("outlets", ()):
            if asset.event_type not in (None, *sent.get(asset.name, ())):
                sent.setdefault(asset.name, []).append(asset.event_type)
    return sent


def refusals(plan: DagPlan | None, schemas: dict[str, Json], given: RunInputs) -> Iterator[Refusal]:
    """Yield each example that fails, either as the Dag's types read it or as Airflow checks it."""
    for number, conf in enumerate(given.confs):
        typed = _typed_complaint(plan, conf)
        absent = {f".{name}" for name in schemas.keys() - conf.keys()}
        complaints = [typed] if typed else []
        if not typed or typed[0] in absent:
            complaints += _schema_complaints(schemas, conf)
        for path, why in complaints:
            is_secret = any(map(is_sensitive, path.split(".")))  # The reason may quote a value.
            shown = "it no longer fits" if is_secret else why
            yield Refusal(None, number, path, shown, path in absent)
    for name, kind in _awaited_types(plan).items():
        for number, extra in enumerate(given.events.get(name, ()) if kind else ()):
            try:
                codec_for(kind).decode(extra)
            except Exception as error:
                yield Refusal(name, number, *explained(error))


def _awaited_types(plan: DagPlan | None) -> dict[str, Any]:
    condition = awaited_assets(plan.options.get("schedule")) if plan else None
    return {asset.name: asset.event_type for asset in condition.assets()} if condition else {}


def _extras(kind: Any) -> list[Any]:
    if kind is None:  # Nothing says what its events hold, and by default they hold nothing.
        return [{}]
    extras = []
    with suppress(Exception):  # Making and encoding a value runs the user's code.
        for value in Examples(kind).values:
            with suppress(Exception):
                extras.append(to_json(value, kind))
    return extras


def _typed_confs(plan: DagPlan) -> list[Json]:
    assert plan.params
    cls, defaults = plan.params.type, plan.params.defaults
    kinds = field_types(cls, with_marks=True)
    choices: dict[str, list[Any]] = {}
    for name in (field.name for field in dataclasses.fields(cls)):
        choices[name] = [defaults[name]] if name in defaults else []
        with suppress(Exception):
            for value in Examples(kinds[name]).values:
                with suppress(Exception):
                    choices[name].append(to_equal_json(value, kinds[name]))
    return list(map(conf_to_store, _confs(choices, choices.keys() - defaults.keys())))


def _stock_confs(schemas: dict[str, Json]) -> list[Json]:
    choices = {name: values_to_try(schema) for name, schema in schemas.items()}
    required = [n for n, s in schemas.items() if "default" not in s or complaint(s, s["default"])]
    return _confs(choices, required)


def _confs(choices: dict[str, list[Any]], required: Iterable[str]) -> list[Json]:
    """Return the smallest conf, and one more for each value of each param."""
    least = {name: choices[name][0] for name in sorted(required) if choices[name]}
    return [least, *(least | {name: value} for name, own in choices.items() for value in own)]


def _typed_complaint(plan: DagPlan | None, conf: Json) -> tuple[str, str] | None:
    try:
        if plan and plan.params:
            checked_params(plan.params, conf)
    except Exception as error:
        return explained(error)
    return None


def _schema_complaints(schemas: dict[str, Json], conf: Json) -> Iterator[tuple[str, str]]:
    for name, schema in schemas.items():
        if name not in conf and "default" not in schema:
            yield f".{name}", "it has no value and no default"
        elif found := complaint(schema, conf.get(name, schema.get("default"))):
            yield f".{name}{found[0]}", found[1]
