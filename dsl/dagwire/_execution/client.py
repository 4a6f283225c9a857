"""`Client`, with which a task reads and writes Variables, Connections, XComs and state."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, TypeVar, overload

import msgspec
from msgspec import UNSET

from dagwire._execution import errors, secrets
from dagwire._execution.binding import call_site, folded
from dagwire._execution.conf import conf_to_store
from dagwire._execution.connection import secrets_of
from dagwire._execution.exact_xcoms import fetch_by_key, store_by_key
from dagwire._execution.inputs import Absent, Resolver, from_stock
from dagwire._execution.masker import Masker
from dagwire._execution.services import Binding, Services
from dagwire._execution.state import (
    MAX_KEY_LENGTH,
    StateStore,
    TaskStateStore,
    checked_key,
    decoded,
    encoded,
)
from dagwire._execution.storage import open_storage
from dagwire._execution.tables.task_store import TaskStore
from dagwire._execution.triggering import DagTwin, id_and_conf
from dagwire._model.inputs import RESULT_KEY
from dagwire._model.signature import Injected
from dagwire._values.codec import codec_for
from dagwire._values.tables.access import using
from dagwire._values.types import admits_none

if TYPE_CHECKING:
    from typing_extensions import TypeForm
    from upath import UPath

    from dagwire._execution.connection import Connection
    from dagwire._model.assets import Asset, AssetEvent
    from dagwire._model.plan import TaskPlan

T = TypeVar("T")
D = TypeVar("D")

_MAX_VARIABLE_KEY_LENGTH = 250


class Client(Injected):
    """A task's access to Variables, Connections, XComs, state and other Dags.

    A parameter of this type gets one. Threads may share it.
    """

    def __init__(self, task: TaskPlan, services: Services) -> None:
        self._task, self._services = task, services
        self._keys_with_copies: set[str] = set()
        self._resolver = Resolver(task, services, self)
        self._store = TaskStore(self)
        self._masker = Masker(services.secrets)
        self.task_state = TaskStateStore(services, None, self._masker.known)

    @overload
    def get_variable(self, key: str) -> str: ...
    @overload
    def get_variable(self, key: str, default: D) -> str | D: ...
    def get_variable(self, key: str, default: object = UNSET) -> object:
        """Return a Variable's text. Raises VariableNotFoundError unless `default` is given."""
        text = self._services.secrets.get_variable(_variable_key(key))
        if text is None:
            return _or_raise(default, errors.VariableNotFoundError(f"no Variable named {key!r}"))
        self._mask_variable(key, text)
        return text

    def set_variable(self, key: str, value: object, description: str | None = None) -> None:
        """Set a Variable. Text is stored as it is, and anything else as JSON."""
        text = variable_text(key, value)
        self._mask_variable(key, text)
        self._services.secrets.set_variable(key, text, description)

    def delete_variable(self, key: str) -> None:
        """Delete the Variable, if it exists."""
        self._services.secrets.delete_variable(_variable_key(key))

    @overload
    def get_connection(self, id: str) -> Connection: ...
    @overload
    def get_connection(self, id: str, default: D) -> Connection | D: ...
    def get_connection(self, id: str, default: object = UNSET) -> object:
        """Return a Connection, and mask its secrets in the log.

        Raises ConnectionNotFoundError unless `default` is given.
        """
        connection = self._services.secrets.get_connection(checked_key(id, "a Connection's"))
        if connection is None:
            return _or_raise(default, errors.ConnectionNotFoundError(f"no Connection named {id!r}"))
        self._masker.add(secrets_of(connection))
        return connection

    def mask_secret(self, secret: object) -> None:
        """Keep this text or number, or each one inside this list or dict, out of the task's log."""
        self._masker.add(secrets.secrets_within(encoded(secret, "the secret"), sensitive=True))

    @overload
    def get_xcom(
        self,
        key: str = ...,
        *,
        task_id: str | None = ...,
        dag_id: str | None = ...,
        run_id: str | None = ...,
        map_index: int | None = ...,
        type: TypeForm[T],
    ) -> T: ...
    @overload
    def get_xcom(
        self,
        key: str = ...,
        *,
        task_id: str | None = ...,
        dag_id: str | None = ...,
        run_id: str | None = ...,
        map_index: int | None = ...,
        type: TypeForm[T],
        default: D,
    ) -> T | D: ...
    @overload
    def get_xcom(
        self,
        key: str = ...,
        *,
        task_id: str | None = ...,
        dag_id: str | None = ...,
        run_id: str | None = ...,
        map_index: int | None = ...,
        default: object = ...,
    ) -> Any: ...
    def get_xcom(
        self,
        key: str = RESULT_KEY,
        *,
        task_id: str | None = None,
        dag_id: str | None = None,
        run_id: str | None = None,
        map_index: int | None = None,
        type: Any = Any,
        default: object = UNSET,
    ) -> Any:
        """Return an XCom, by default of this task. Another task's `map_index` defaults to -1.

        Raises XComNotFoundError unless `default` is given.
        """
        run = self._services.run
        task_id, dag_id, run_id = task_id or run.task_id, dag_id or run.dag_id, run_id or run.run_id
        owners = self._task.steps_of_tasks if dag_id == run.dag_id else {}
        if task_id in owners and (owners[task_id], run_id) != (owners.get(run.task_id), run.run_id):
            raise ValueError(
                f"{task_id!r} is fused or batched, so it has no XComs that another task can look "
                "up; pass its result as an argument"
            )
        if map_index is None:
            map_index = run.map_index if (dag_id, task_id) == (run.dag_id, run.task_id) else -1
        key = url_key(key, "an XCom")
        plain = fetch_by_key(self._services.xcoms, key, task_id, dag_id, run_id, map_index)
        subject = f"XCom {key!r} of task {task_id!r}"
        if plain is None:
            missing = errors.XComNotFoundError(f"no {subject} in run {run_id!r} of Dag {dag_id!r}")
            return _or_raise(default, missing)
        with using(self._store):  # A thread that the body started has no context of its own.
            return decoded(from_stock(plain), type, subject, was_declared=key == RESULT_KEY)

    def set_xcom(self, key: str, value: object) -> None:
        """Store a value beside the task's result, for `get_xcom` to read under this key."""
        if key == RESULT_KEY:
            raise ValueError(f"the XCom {key!r} is the task's result: return the value instead")
        with using(self._store):
            subject = f"XCom {url_key(key, 'an XCom')!r}"
            stored = encoded(value, subject, codec_for(Any).encode_with_classes, self._masker.known)
        store_by_key(self._services.xcoms, key, stored, self._keys_with_copies)

    def has_args(self) -> bool:
        """Return whether the task's call site passed anything."""
        return bool(call_site(self._task, self._services.run))

    def has_arg(self, position_or_name: int | str) -> bool:
        """Return whether the task's call site passed this argument."""
        return self._argument(position_or_name) is not None

    @overload
    def get_arg(self, position_or_name: int | str, type: TypeForm[T]) -> T: ...
    @overload
    def get_arg(self, position_or_name: int | str) -> Any: ...
    def get_arg(self, position_or_name: int | str, type: Any = Any) -> Any:
        """Return one argument of the task's call, as `type`. Raises ArgNotFoundError."""
        argument = self._argument(position_or_name)
        if argument is None:
            names = [argument.name for argument in call_site(self._task, self._services.run)]
            raise errors.ArgNotFoundError(f"no argument {position_or_name!r} among {names}")
        plain, subject = self._resolver.resolve(argument.source), f"the argument {argument.name!r}"
        if not isinstance(plain, Absent):
            return decoded(plain, type, subject)
        if admits_none(type):
            return None
        raise errors.MissingXComError(f"upstream {plain.task_id!r} pushed no result for {subject}")

    @overload
    def trigger_dag(
        self,
        dag_id: str,
        conf: Mapping[str, object] | None = ...,
        *,
        run_id: str | None = ...,
        logical_date: datetime | None = ...,
    ) -> str: ...
    @overload
    def trigger_dag(
        self,
        dag_id: type[DagTwin[T]],
        conf: T | None = ...,
        *,
        run_id: str | None = ...,
        logical_date: datetime | None = ...,
    ) -> str: ...
    def trigger_dag(
        self,
        dag_id: Any,
        conf: Any = None,
        *,
        run_id: str | None = None,
        logical_date: datetime | None = None,
    ) -> str:
        """Start a run of another Dag, and give its id. Raises DagNotFoundError.

        Name the Dag by its id with a dict, or by its twin with an instance of its params.
        If a run with this `run_id` exists it is left alone, so that a retry starts no second one.
        """
        if logical_date and logical_date.utcoffset() is None:
            raise ValueError("trigger_dag(logical_date=) needs a datetime with a time zone")
        if isinstance(dag_id, str):
            conf = encoded(conf or {}, "conf")
        else:
            dag_id, conf = id_and_conf(dag_id, conf)
        run_id = run_id or f"manual__{datetime.now(UTC).isoformat()}"
        started = self._services.other_runs.trigger_dag(
            dag_id, run_id, conf_to_store(conf), logical_date
        )
        if not started and self._services.other_runs.get_dag_run_state(dag_id, run_id) is None:
            raise ValueError(f"Dag {dag_id!r} already has another run for {logical_date}")
        return run_id

    def get_dag_run_state(self, dag_id: str, run_id: str) -> str:
        """Return a run's state: queued, running, success or failed. Raises DagNotFoundError."""
        state = self._services.other_runs.get_dag_run_state(dag_id, run_id)
        if state is None:
            raise errors.DagNotFoundError(f"there is no run {run_id!r} of a Dag {dag_id!r}")
        return state

    def asset_events(
        self,
        asset: Asset,
        *,
        after: datetime | None = None,
        before: datetime | None = None,
        limit: int | None = None,
    ) -> list[AssetEvent]:
        """Return the asset's past events, oldest first. With `limit`, only the newest that many."""
        if any(moment and moment.utcoffset() is None for moment in (after, before)):
            raise ValueError("asset_events() needs datetimes with a time zone")
        if limit is not None and limit < 1:
            raise ValueError(f"asset_events(limit=) must be 1 or more, not {limit}")
        return self._services.other_runs.asset_events(asset, after, before, limit)

    def asset_state(self, asset: Asset) -> StateStore:
        """Return the asset's store, for state that lasts from run to run, such as a watermark."""
        return StateStore(self._services, asset, self._masker.known)

    def storage(self, url: str, conn_id: str | None = None) -> UPath:
        """Return a path on local disk or in an object store, with the Connection's credentials."""
        return open_storage(url, None if conn_id is None else self.get_connection(conn_id))

    def _argument(self, wanted: int | str) -> Binding | None:
        arguments = call_site(self._task, self._services.run)
        if isinstance(wanted, int):
            return arguments[wanted] if 0 <= wanted < len(arguments) else None
        exact = [argument for argument in arguments if argument.name == wanted]
        matches = exact or [a for a in arguments if folded(a.name) == folded(wanted)]
        if len(matches) > 1:
            raise errors.BindingError(f"{wanted!r} matches each of {[a.name for a in matches]}")
        return matches[0] if matches else None

    def _mask_variable(self, key: str, text: str) -> None:
        self._masker.add(secrets.secrets_within({key: text}))


def variable_text(key: str, value: object) -> str:
    """Return the text that a Variable stores for a value: text itself, or else its JSON."""
    plain = encoded(value, f"Variable {_variable_key(key)!r}")
    return plain if isinstance(plain, str) else msgspec.json.encode(plain).decode()


def _variable_key(key: str) -> str:
    return url_key(key, "a Variable's", _MAX_VARIABLE_KEY_LENGTH)


def url_key(key: str, what: str, limit: int = MAX_KEY_LENGTH) -> str:
    """Return the key, or refuse one that would change when Airflow puts it in a URL unquoted."""
    if re.search(r"[?#]|%[0-9A-Fa-f]{2}|(^|/)\.\.?(/|$)", checked_key(key, what, limit)):
        raise ValueError(f"{what} key cannot hold '?', '#', a %-escape or a '..' part: {key!r}")
    return key


def _or_raise(default: object, error: errors.NotFoundError) -> object:
    if default is UNSET:
        raise error
    return default
