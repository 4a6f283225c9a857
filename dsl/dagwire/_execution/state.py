"""The task's state store, and each asset's."""

from __future__ import annotations

from collections.abc import Callable, Collection
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, Final, TypeVar, overload

from msgspec import UNSET

from dagwire._execution.errors import StateNotFoundError
from dagwire._execution.exact_xcoms import copy_key
from dagwire._execution.hidden_secrets import refuse_hidden_secrets
from dagwire._execution.inputs import from_stock
from dagwire._values.codec import ValueMismatchError, codec_for, to_json
from dagwire._values.notes import notes_in, without_notes
from dagwire._values.plain_json import is_same_json

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from dagwire._execution.services import Services
    from dagwire._model.assets import Asset

T = TypeVar("T")
D = TypeVar("D")

NEVER_EXPIRE: Final = timedelta.max
MAX_KEY_LENGTH = 512
_SAID_BY_A_TYPE = frozenset({"type", "keys", "container", "default", "mapping"})
"""The parts of a note that a reader does not need, if it names the value's type in full."""


def checked_key(key: str, what: str, limit: int = MAX_KEY_LENGTH) -> str:
    """Return the key, or raise ValueError if it is not text of 1 to `limit` characters."""
    if not isinstance(key, str) or not 0 < len(key) <= limit:
        raise ValueError(f"{what} key must be text of 1 to {limit} characters, not {key!r:.60}")
    return key


def encoded(
    value: object,
    subject: str,
    encode: Callable[[object], Any] = to_json,
    secrets: Collection[str] = (),
) -> Any:
    """Return `value` as plain JSON, or as `encode` gives it. An error names `subject`."""
    try:
        stored = encode(value)
        refuse_hidden_secrets(stored, secrets)
        return stored
    except ValueMismatchError as error:
        raise error.about(f"{subject} cannot be stored") from None


def decoded(plain: Any, type: Any, subject: str, *, was_declared: bool = True) -> Any:
    """Return a stored value as `type`. With no type asked for, that is its plain JSON.

    `was_declared` says whether its sender encoded it by a declared type, as a result is.
    """
    codec = codec_for(type)
    try:
        if type is Any:
            return codec.decode(without_notes(plain))
        return codec.decode(plain) if was_declared else codec.decode_undeclared(plain)
    except ValueMismatchError as error:
        raise error.about(f"{subject} is not of the type asked for") from None


class StateStore:
    """Small values, kept by key. An asset's store lasts from run to run."""

    def __init__(self, services: Services, asset: Asset | None, secrets: Collection[str]) -> None:
        self._services, self._asset, self._secrets = services, asset, secrets

    @overload
    def get(self, key: str, type: TypeForm[T]) -> T: ...
    @overload
    def get(self, key: str, type: TypeForm[T], *, default: D) -> T | D: ...
    @overload
    def get(self, key: str, *, default: object = ...) -> Any: ...
    def get(self, key: str, type: Any = Any, *, default: object = UNSET) -> Any:
        """Return the value as `type`. Raises StateNotFoundError unless `default` is given."""
        codec_for(type)  # Before a miss can hide a default passed as the type.
        stored = self._services.state.get(self._asset, checked_key(key, "a state"))
        if stored is not None:
            if self._asset and type is not Any:
                copy = self._services.state.get(self._asset, copy_key(key))
                # Someone else may have set the key since.
                stored = copy if is_same_json(without_notes(copy), stored) else stored
            return decoded(from_stock(stored), type, f"the state {key!r}", was_declared=False)
        if default is UNSET:
            raise StateNotFoundError(f"{self._asset or 'this task'} has no state {key!r}")
        return default

    def set(self, key: str, value: object) -> None:
        """Store a value under this key. It cannot be None."""
        self._set(key, value, None)

    def delete(self, key: str) -> None:
        """Remove the key, if it exists."""
        self._services.state.delete(self._asset, checked_key(key, "a state"))
        if self._asset:
            self._services.state.delete(self._asset, copy_key(key))

    def clear(self) -> None:
        """Remove every key."""
        self._services.state.clear(self._asset)

    def _set(self, key: str, value: object, expires_at: datetime | None) -> None:
        subject = f"the state {checked_key(key, 'a state')!r}"
        exact = encoded(value, subject, codec_for(Any).encode_with_classes, self._secrets)
        if exact is None:
            raise ValueError(f"the state store cannot hold None; call delete({key!r}) instead")
        # Stock tasks read an asset's state too, so where they can, its notes go to a second key.
        stored = exact if self._asset is None or _needs_notes(exact) else without_notes(exact)
        if stored is not exact:
            self._services.state.set(self._asset, copy_key(key), exact, expires_at)
        elif self._asset:
            self._services.state.delete(self._asset, copy_key(key))
        self._services.state.set(self._asset, key, stored, expires_at)


def _needs_notes(exact: Any) -> bool:
    """Return whether a reader that names the value's type would still need its notes."""
    return any(note.keys() - _SAID_BY_A_TYPE or in_record for note, in_record in notes_in(exact))


class TaskStateStore(StateStore):
    """One task instance's own state. It survives retries, reschedules and deferrals."""

    def set(self, key: str, value: object, retention: timedelta | None = None) -> None:
        """Store a value for `retention`, by default `[state_store] default_retention_days`."""
        if retention is None:
            retention = self._default_retention()
        if not isinstance(retention, timedelta) or retention <= timedelta(0):
            raise ValueError(f"retention must be above zero or NEVER_EXPIRE, not {retention}")
        now = datetime.now(UTC)
        forever = retention >= datetime.max.replace(tzinfo=UTC) - now
        self._set(key, value, None if forever else now + retention)

    def _default_retention(self) -> timedelta:
        days = self._services.state.default_retention_days().strip()
        if not days.isdecimal():
            raise ValueError(
                f"Airflow's [state_store] default_retention_days is {days!r}; set "
                "AIRFLOW__STATE_STORE__DEFAULT_RETENTION_DAYS to a whole number, or 0 for no expiry"
            )
        return timedelta(days=min(int(days), timedelta.max.days)) or NEVER_EXPIRE
