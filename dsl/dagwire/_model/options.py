"""The options that were written for a Dag, a task or a group."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict

from dagwire._model.callbacks import CALLBACKS
from dagwire._model.option_values import (
    OTHER_DAG_ARGUMENTS,
    OTHER_OPERATOR_ARGUMENTS,
    OptionError,
    checked_value,
)
from dagwire._problems import Problem, did_you_mean
from dagwire._sites import CallSite
from dagwire_generated.builder import Declaration
from dagwire_generated.fields import DAG_FIELDS, TASK_FIELDS, Field

_OUR_SPELLINGS: dict[object, str] = {
    "dag_id": "id=",
    "task_id": "id=",
    "schedule_interval": "schedule=",
}


class GroupOptions(TypedDict, total=False):
    """What `group()` takes beside the name."""

    prefix: bool
    """Whether the group's id goes before the ids of what it holds. It does by default."""
    display_name: str
    doc_md: str
    fused: bool
    """Whether its tasks run as the steps of one Airflow task, which has the group's id."""


GROUP_FIELDS = {
    "prefix": Field("prefix", "prefix_group_id", "bool"),
    "display_name": Field("display_name", "group_display_name", "str"),
    "doc_md": Field("doc_md", "doc_md", "str"),
    "fused": Field("fused", "fused", "bool"),
}


class Options:
    """Options whose values have been checked, and the place where each was written."""

    def __init__(self, fields: Mapping[str, Field]) -> None:
        self._fields = fields
        self.values: dict[str, Any] = {}
        self.sites: dict[str, CallSite] = {}

    def set(self, key: str, value: object, site: CallSite) -> list[Problem]:
        """Check and keep one option. Return its problems; an option that has any is not kept."""
        if not isinstance(key, str) or key not in self._fields:
            message, fix = unknown_option(key, self._fields)
            return [Problem(message, site, fix=fix)]
        try:
            self.values[key] = checked_value(self._fields[key], value)
        except OptionError as error:
            return [Problem(str(error), site)]
        self.sites[key] = site
        # A task keeps None, which cancels a default. A Dag has no defaults to cancel.
        if value is None and self._fields is DAG_FIELDS and self._fields[key].nullable:
            del self.values[key]
        return []

    def set_keywords(self, written: Mapping[str, object], call: CallSite) -> list[Problem]:
        """Check and keep the keyword arguments of one call, and return their problems."""
        return [p for key in written for p in self.set(key, written[key], call.argument(key))]

    def update(self, other: Options) -> None:
        """Take the options of `other`, in place of those with the same names.

        A callback also replaces one of the same name in `airflow=`, and the other way round.
        """
        below, above = self.values.get("airflow", {}), other.values.get("airflow", {})
        for name in above.keys() & self.values.keys():
            del self.values[name], self.sites[name]
        self.values.update(other.values)
        if below:
            kept = {name: value for name, value in below.items() if name not in other.values}
            self.values["airflow"] = kept | above
        self.sites.update(other.sites)


def site_of(declaration: Declaration) -> CallSite:
    """Return the place of a `Builder.Dag(...)` or `Builder.Task(...)` call."""
    return CallSite(declaration.code, declaration.offset)


def unknown_option(name: object, fields: Mapping[str, Field]) -> tuple[str, str]:
    """Return the message and the fix for an option that `fields` does not have."""
    for_task = fields is TASK_FIELDS
    if not for_task and fields is not DAG_FIELDS:
        return f"{name!r} is not a group option", f"the options are {', '.join(fields)}"
    message = f"{name!r} is not a {'task' if for_task else 'Dag'} option"
    if name in (OTHER_OPERATOR_ARGUMENTS if for_task else OTHER_DAG_ARGUMENTS):
        return message, f'it is Airflow\'s own: write airflow={{"{name}": ...}}'
    if not for_task and name in CALLBACKS:
        return (
            message,
            "give it to to_dag(...), or to task_defaults=Builder.Task(...)",
        )
    if name in (DAG_FIELDS if for_task else TASK_FIELDS):
        place = "Builder.Dag(...)" if for_task else "task_defaults=Builder.Task(...)"
        return message, f"write it in {place}"
    if name in _OUR_SPELLINGS:
        return message, f"write {_OUR_SPELLINGS[name]}"
    return message, did_you_mean(name, fields) or f"the options are {', '.join(sorted(fields))}"
