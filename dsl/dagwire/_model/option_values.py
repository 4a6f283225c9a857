"""Checks the value of one option, and gives it its standard form."""

from __future__ import annotations

import inspect
import os
import zoneinfo
from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import UnsetType

from dagwire._model.assets import Asset, AssetCondition
from dagwire._model.callbacks import CALLBACKS, is_for_airflow, is_for_dagwire, misplaced_callback
from dagwire._model.inputs import Variable
from dagwire._model.refs import Ref, VariableRef
from dagwire._model.schedule import Intervals, cron_text, is_made_of_crons
from dagwire._model.store import Store, StorePlan, url_fault
from dagwire._problems import did_you_mean
from dagwire._values.scalars import as_duration
from dagwire_generated.builder import Declaration
from dagwire_generated.fields import DAG_FIELDS, TASK_FIELDS, Field

_MAX_COUNT = 2**31 - 1  # Airflow's columns are 32-bit.
_MINIMUMS = {"pool_slots": 1, "priority_weight": -_MAX_COUNT}
_MAX_TAG_LENGTH = 100
# A timer holds 292 years, and Airflow cannot load timedelta.max.
_LONGEST = timedelta(days=200 * 365)
# Options for which Airflow has objects of its own, so they may also be written in `airflow=`.
_ALSO_AIRFLOWS = (*CALLBACKS, "retry_policy", "weight_rule", "inlets", "outlets")
_SET_BY_THE_WIRING = {
    "task_id": "write id=",
    "dag": "leave it out",
    "task_group": "use f.group(...)",
    "default_args": "write it in Builder.Dag(...)",
    "multiple_outputs": "return a dataclass, and read its fields with ref.get(...)",
}
OTHER_OPERATOR_ARGUMENTS = (
    *("email", "on_execute_callback", "pre_execute", "post_execute", "resources", "run_as_user"),
    *("doc", "doc_json", "doc_yaml", "doc_rst", "logger_name"),
)
_ONLY_IN_AIRFLOW = (
    *OTHER_OPERATOR_ARGUMENTS,
    *("params", "sla", "allow_nested_operators", "render_template_as_native_obj"),
)
OTHER_DAG_ARGUMENTS = (
    *("template_searchpath", "template_undefined", "jinja_environment_kwargs"),
    *("user_defined_macros", "user_defined_filters", "owner_links", "access_control"),
    *("allowed_run_types", "rerun_with_latest_version"),
)


class OptionError(ValueError):
    """An option's value is not valid. The message names the option and what it accepts."""


def checked_value(field: Field, value: object) -> Any:
    """Check an option's value, and return it in its standard form. Raises OptionError.

    For example, text becomes a timedelta or a datetime, and tags become a sorted list.
    """
    if value is None and field.nullable:
        return None
    if field is DAG_FIELDS["airflow"]:
        return _dag_arguments(field, value)
    if field.kind == "virtual":
        return _VIRTUAL.get(field.name, _function)(field, value)
    return _KINDS[field.kind](field, value)


def as_list(value: object) -> list[Any]:
    """Return the items of an option that takes one thing, a list of things, or None."""
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


def _refuse(field: Field, value: object, wanted: str) -> OptionError:
    shown = str(value) if isinstance(value, datetime | timedelta) else repr(value)
    return OptionError(f"{field.name} must be {wanted}, not {shown[:80]}")


def _text(field: Field, value: object) -> str:
    if not isinstance(value, str):
        raise _refuse(field, value, "text")
    return str.__str__(value)


def _flag(field: Field, value: object) -> bool:
    if not isinstance(value, bool):
        raise _refuse(field, value, "True or False")
    return value


def _count(field: Field, value: object) -> int:
    least = _MINIMUMS.get(field.name, 0)
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= _MAX_COUNT:
        raise _refuse(field, value, f"a whole number from {least} to {_MAX_COUNT}")
    return int(value)


def _number(field: Field, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e300:
        raise _refuse(field, value, "a number of 0 or more, such as 2.0")
    return float(value)


def _duration(field: Field, value: object) -> timedelta:
    duration = as_duration(value)
    if duration is None:
        raise _refuse(field, value, 'timedelta(minutes=5) or ISO-8601 text such as "PT5M"')
    # Airflow reads a timeout of zero as no timeout.
    if duration < timedelta(0) or (not duration and field.name.endswith("timeout")):
        raise _refuse(field, value, 'a positive duration, such as timedelta(minutes=5) or "PT5M"')
    if duration > _LONGEST:
        raise _refuse(field, value, "less than 200 years; leave it out for no limit")
    return duration


def _moment(field: Field, value: object) -> datetime:
    """Check a date. One with no offset passes: the planner gives it the Dag's zone, or refuses."""
    try:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
        if isinstance(moment, datetime):
            datetime.fromtimestamp(moment.timestamp(), UTC)  # As Airflow loads it.
            return moment
    except (ValueError, OverflowError):
        pass
    raise _refuse(
        field,
        value,
        "an aware datetime such as datetime(2026, 1, 1, tzinfo=UTC), or ISO-8601 text with an "
        'offset such as "2026-01-01T00:00:00Z", before the end of the year 9999',
    )


def _choice(field: Field, value: object) -> str:
    if not isinstance(value, str) or value not in field.choices:
        hint = did_you_mean(value, field.choices)
        error = _refuse(field, value, f"one of {', '.join(field.choices)}")
        raise OptionError(f"{error}; {hint}") if hint else error
    return str.__str__(value)


def _strings(field: Field, value: object) -> list[str]:
    if not isinstance(value, list | tuple | set | frozenset) or not all(
        isinstance(item, str) and len(item) <= _MAX_TAG_LENGTH for item in value
    ):
        raise _refuse(
            field, value, f'a list like ["sales"], each up to {_MAX_TAG_LENGTH} characters'
        )
    return sorted(set(map(str.__str__, value)))


def _schedule(field: Field, value: object) -> object:
    if value is None or isinstance(value, AssetCondition):
        return value
    if is_made_of_crons(value):
        return list(value) if isinstance(value, list | tuple) else value
    every = value.every if isinstance(value, Intervals) else value
    if isinstance(every, str) and (duration := as_duration(every)) is not None:
        return _schedule(field, Intervals(duration) if isinstance(value, Intervals) else duration)
    if isinstance(every, timedelta) and timedelta(0) < every <= _LONGEST:
        return value
    if isinstance(every, str) and every.strip() and (every is value or cron_text(every)):
        return value
    raise _refuse(
        field,
        value,
        'None, a preset such as "@daily", cron text such as "30 2 * * *", a positive timedelta, '
        "a list of crons, Intervals(cron or timedelta), Partitions(cron), assets joined with & and "
        "|, or AssetOrTime(assets, cron)",
    )


def _deadlines(field: Field, value: object) -> list[object]:
    alerts = as_list(value)
    if not all(type(alert).__name__ == "DeadlineAlert" for alert in alerts):
        raise _refuse(field, value, "Airflow's DeadlineAlert, or a list of them")
    return alerts


def _store(field: Field, value: object) -> StorePlan:
    if isinstance(value, StorePlan):
        return value
    if not isinstance(value, Store):
        raise OptionError(
            'store must be a Store, such as Store("s3://lake/dagwire", conn_id="lake")'
        )
    url, conn_id = value.url, value.conn_id
    if conn_id is not None and not (isinstance(conn_id, str) and conn_id):
        raise OptionError("the conn_id of a Store must be a Connection's id, as text")
    if (
        isinstance(url, VariableRef)
        and url._type is str
        and isinstance(url._default, str | UnsetType)
    ):
        return StorePlan(Variable(url._key, str, url._default), conn_id)
    if isinstance(url, Ref) or not isinstance(url, str | os.PathLike):
        raise OptionError('the URL of a Store must be text, or variable("key") for one that is')
    if fault := url_fault(os.fspath(url)):
        raise OptionError(f"the URL of a Store {fault}")
    if conn_id and "://" not in os.fspath(url).removeprefix("file://"):
        raise OptionError("a Store in a local folder needs no conn_id; leave it out")
    return StorePlan(os.fspath(url), conn_id)


def _timezone(field: Field, value: object) -> str:
    name = _text(field, value)
    try:
        zoneinfo.ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        hint = did_you_mean(name, zoneinfo.available_timezones())
        error = _refuse(field, value, 'an IANA name such as "America/Chicago"')
        raise (OptionError(f"{error}; {hint}") if hint else error) from None
    return name


def _params(field: Field, value: object) -> object:
    if not hasattr(value, "__dataclass_fields__"):
        raise _refuse(field, value, "a dataclass, or an instance of one that gives the defaults")
    return value


def _task_defaults(field: Field, value: object) -> Declaration:
    if not isinstance(value, Declaration):
        raise _refuse(field, value, "options such as Builder.Task(retries=1)")
    if value.id is not None:
        raise OptionError("task_defaults cannot hold id=: every task needs an id of its own")
    return value


def _assets(field: Field, value: object) -> tuple[Asset, ...]:
    if not isinstance(value, Collection) or not all(isinstance(item, Asset) for item in value):
        raise _refuse(field, value, 'a list of assets such as [Asset("orders")]')
    unordered = isinstance(value, set | frozenset)
    return tuple(sorted(value, key=repr) if unordered else dict.fromkeys(value))


def _function(field: Field, value: object) -> object:
    if not callable(value):
        raise _refuse(field, value, "a function")
    if inspect.isfunction(value):
        try:
            inspect.signature(value).bind(None)
        except TypeError:
            takes = "the exception" if field.name == "retry_policy" else "the Context"
            raise OptionError(f"{field.name} must take one argument, {takes}") from None
    return value


def _callbacks(field: Field, value: object) -> object:
    for callback in as_list(value):
        _function(field, callback)
        if is_for_airflow(callback):
            raise OptionError(
                f"{field.name} is given dagwire's Context, and this one is written for Airflow's; "
                f'write airflow={{"{field.name}": ...}}, or annotate its parameter with Context'
            )
    return tuple(value) if isinstance(value, list | tuple) else value


def _mapping(field: Field, value: object) -> dict[str, object]:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise _refuse(field, value, "a dict with text keys")
    return dict(value)


def _dag_arguments(field: Field, value: object) -> dict[str, object]:
    """Check a Dag's `airflow=`. Airflow checks the rest when it makes the Dag."""
    arguments = _mapping(field, value)
    for name in arguments:
        if name in DAG_FIELDS:
            raise OptionError(f"{name} is an option on every target; write {name}=, not airflow=")
        if name not in OTHER_DAG_ARGUMENTS:
            hint = "give it to to_dag(...)" if name in CALLBACKS else None
            hint = hint or did_you_mean(name, OTHER_DAG_ARGUMENTS)
            hint = hint or f"it takes {', '.join(OTHER_DAG_ARGUMENTS)}"
            raise OptionError(f"a Dag's airflow= cannot hold {name!r}; {hint}")
    folders = as_list(arguments.get("template_searchpath"))
    if not all(isinstance(folder, str | os.PathLike) for folder in folders):
        raise OptionError("template_searchpath must be a folder's path, or a list of them")
    return arguments


def _operator_arguments(field: Field, value: object) -> dict[str, object]:
    """Check `airflow=` and `default_args`. Airflow checks the rest when it makes the task."""
    arguments = _mapping(field, value)
    for name in arguments:
        if name in _SET_BY_THE_WIRING:
            raise OptionError(f"{field.name} cannot hold {name}; {_SET_BY_THE_WIRING[name]}")
        if field.name == "airflow" and name in TASK_FIELDS and name not in _ALSO_AIRFLOWS:
            raise OptionError(f"{name} is an option on every target; write {name}=, not airflow=")
        if field.name == "airflow" and name not in (*_ALSO_AIRFLOWS, *_ONLY_IN_AIRFLOW):
            known = sorted((*_ALSO_AIRFLOWS, *_ONLY_IN_AIRFLOW))
            hint = did_you_mean(name, known) or f"it takes {', '.join(known)}"
            raise OptionError(f"airflow= cannot hold {name!r}, which BaseOperator lacks; {hint}")
        ours = [is_for_dagwire(each) for each in as_list(arguments[name]) if name in CALLBACKS]
        if any(ours) and (field.name == "airflow" or not all(ours)):
            raise OptionError(misplaced_callback(name))
    return arguments


_Check = Callable[[Field, object], Any]
_KINDS: dict[str, _Check] = {
    "str": _text,
    "bool": _flag,
    "int": _count,
    "float": _number,
    "duration": _duration,
    "datetime": _moment,
    "choice": _choice,
    "strings": _strings,
}
_VIRTUAL: dict[str, _Check] = {
    "schedule": _schedule,
    "deadline": _deadlines,
    "store": _store,
    "timezone": _timezone,
    "params": _params,
    "task_defaults": _task_defaults,
    "inlets": _assets,
    "outlets": _assets,
    "executor_config": _mapping,
    "airflow": _operator_arguments,
    "default_args": _operator_arguments,
    **dict.fromkeys(CALLBACKS, _callbacks),
}
