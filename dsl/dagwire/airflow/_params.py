"""A Dag's params as Airflow's own `Param`s."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from airflow import sdk

from dagwire._serialization.params import is_garbled_by_airflow, param_schemas

if TYPE_CHECKING:
    from dagwire._model.plan import ParamsPlan


class _Items(tuple[Any, ...]):
    """A list for Airflow to store as a tuple, which it reads back whole whatever its items are."""

    def __repr__(self) -> str:
        return repr(list(self))  # In a template, it shows as the list that it stands for.


def airflow_params(params: ParamsPlan) -> dict[str, sdk.Param]:
    """Return a `Param` for each field, in declared order."""
    made = {}
    for name, schema in param_schemas(params).items():
        if name not in params.defaults:
            made[name] = sdk.Param(**schema)
        elif is_garbled_by_airflow(default := params.defaults[name]):
            schema.pop("type", None)  # To jsonschema a tuple is no array. Tasks still check it.
            made[name] = sdk.Param(_Items(default), **schema)
        else:
            made[name] = sdk.Param(default, **schema)
    return made
