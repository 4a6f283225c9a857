"""One task's plan as bytes, so that a bundle can start it without running any wiring.

This is code, stored in the bundle beside the rest of it: pickle is used because it names functions
and types by where they import from. Values never travel this way.
"""

from __future__ import annotations

import io
from _pickle import Pickler, PicklingError, loads  # `pickle` adds a slower copy of each.
from importlib import import_module
from typing import Any

from msgspec.structs import replace

from dagwire._execution.errors import TaskLoadError
from dagwire._model.body import Body
from dagwire._model.plan import TaskPlan
from dagwire._model.signature import Signature
from dagwire._values.custom import REGISTERED


def freeze(task: TaskPlan) -> bytes | None:
    """None if the task holds something that has no importable name, such as a closure."""
    codec_modules = sorted({codec.module for codec in REGISTERED.values() if codec.module})
    options = {key: _by_place(task.body, key, value) for key, value in task.options.items()}
    detached = replace(
        task,
        options=options,
        site=None,
        option_sites={},
        input_sites={},
        own_options=frozenset(),
        upstream=(),
    )
    # A signature is slow to read, so it comes along if its types all have names.
    return _pickled((codec_modules, detached, _portable_signature(task.body))) or _pickled(
        (codec_modules, detached, None)
    )


def _by_place(body: Body, key: str, value: object) -> object:
    """A lambda or a callable object has no name, but the decorator that was given it has one."""
    if callable(value) and body.owner:
        for cls in body.owner.__mro__:
            for method in (body.name, None):
                if _declared(cls, method, key) is value:
                    return _Declared(cls, method, key)
    return value


def _declared(cls: type, method: str | None, key: str) -> object:
    """An option as written on a method or, with None, in its class's `task_defaults`."""
    if method is None:
        dag = vars(cls).get("__dagwire_dag__")
        declaration = dag and dag.options.get("task_defaults")
    else:
        declaration = getattr(vars(cls).get(method), "__dagwire_task__", None)
    return declaration and declaration.options.get(key)


class _Declared:
    """Thaws as the option itself."""

    def __init__(self, cls: type, method: str | None, key: str) -> None:
        self._place = (cls, method, key)

    def __reduce__(self) -> tuple[Any, ...]:
        return _declared, self._place


def _portable_signature(body: Body) -> Signature | None:
    """Without default values, which are the worker's to compute. None if a call needs them."""
    signature = body.signature
    if body.needs_positions or any(p.positional_only for p in signature.parameters):
        return None
    parameters = tuple(replace(parameter, default=None) for parameter in signature.parameters)
    data = {p.name: p for p in parameters if p.name in signature.data}
    return replace(signature, parameters=parameters, data=data)


def _pickled(value: object) -> bytes | None:
    buffer = io.BytesIO()
    pickler = _ByNameOnly(buffer, protocol=5)
    pickler.fast = True  # No memo, so the bytes do not depend on which objects are shared.
    try:
        pickler.dump(value)
    except Exception:
        return None
    return buffer.getvalue()


class _ByNameOnly(Pickler):
    def reducer_override(self, value: object) -> Any:
        # A bound method or a callable object would bring its state from the build machine.
        if callable(value) and not isinstance(value, type):
            named = hasattr(value, "__qualname__") or hasattr(value, "__origin__")
            if not named or isinstance(value, type(self.reducer_override)):
                raise PicklingError(value)
        return NotImplemented


def thaw(frozen: bytes) -> TaskPlan:
    """Imports the task's module."""
    try:
        codec_modules, task, signature = loads(frozen)
        for module in codec_modules:
            import_module(module)
    except (Exception, SystemExit) as error:
        message = f"importing the task's module raised {type(error).__name__}: {error}"
        raise TaskLoadError(message) from error
    if signature is not None:
        task.body.signature = signature
    return task  # type: ignore[no-any-return]
