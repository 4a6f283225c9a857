"""Checks the params with which a task starts another Dag by its twin."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from dagwire._execution.conf import default_of
from dagwire._values.codec import ValueMismatchError, codec_for
from dagwire._values.plain_json import is_same_json, to_equal_json, to_lossless_json
from dagwire._values.types import field_types

if TYPE_CHECKING:
    from dagwire._model.defs import DagDef

P_contra = TypeVar("P_contra", contravariant=True)


class _Accepts(Protocol[P_contra]):
    # A `Ref[P]` takes a P only here. Where it gives one, a type checker would widen P to object.
    def equals(self, other: P_contra, /) -> object: ...


class DagTwin(Protocol[P_contra]):
    """The twin of a Dag that takes these params."""

    @property
    def params(self) -> _Accepts[P_contra]:
        """The run's params."""


def id_and_conf(twin: Any, params: object) -> tuple[str, dict[str, Any]]:
    """Return the id of the twin's Dag, and `params` as the conf of a run. Raises TypeError."""
    if not (isinstance(twin, type) and hasattr(twin, "_dag")):
        raise TypeError(f"trigger_dag() takes a Dag's id or its twin, not {twin!r}")
    dag: DagDef = twin._dag()
    declared = dag.options.get("params")
    if declared is None:
        if params is not None:
            raise TypeError(f"Dag {dag.id!r} takes no params, but got {type(params).__name__}")
        return dag.id, {}
    cls = declared if isinstance(declared, type) else type(declared)
    if params is None:
        if declared is cls:
            try:
                codec_for(cls).decode({})
            except ValueError as error:
                raise TypeError(f"Dag {dag.id!r} needs a {cls.__name__}: {error}") from None
        return dag.id, {}
    if not isinstance(params, cls):
        raise TypeError(f"Dag {dag.id!r} takes {cls.__name__}, not {type(params).__name__}")
    conf, types = {}, field_types(cls)
    for field in dataclasses.fields(cls):
        value, kind = getattr(params, field.name), types[field.name]
        try:
            conf[field.name] = _param_json(value, kind, default_of(declared, field))
        except ValueMismatchError as error:
            subject = f"the params for Dag {dag.id!r} cannot be sent"
            raise error.inside(f".{field.name}").about(subject) from None
    return dag.id, conf


def _param_json(value: object, kind: Any, default: object) -> Any:
    encode = codec_for(kind).encode_with_classes
    # The other Dag knows its default by its JSON, and has the exact value itself.
    is_default = default is not dataclasses.MISSING and is_same_json(encode(value), encode(default))
    return to_equal_json(value, kind) if is_default else to_lossless_json(value, kind)
