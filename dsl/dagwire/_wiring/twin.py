"""The base class of generated twins, which leads from a twin back to its Dag."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from dagwire._model.defs import DagDef
from dagwire._wiring.classes import built, configured, dag_id_of
from dagwire._wiring.modifiers import Modifiers
from dagwire._wiring.pairing import class_of_twin


class _DagId:
    """Looks up the id of a Dag whose source does not spell it out."""

    def __get__(self, instance: object, twin: type[Twin]) -> str:
        if "dag" not in vars(twin):
            raise AttributeError(f"{twin.__name__} is not the twin of a Dag, so it has no DAG_ID")
        return dag_id_of(class_of_twin(twin))


class Twin(Modifiers):
    """The base of every generated `<Class>Ref`. Calling one of its tasks adds it to the graph."""

    DAG_ID: ClassVar[str] = _DagId()  # type: ignore[assignment]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "DAG_ID" not in vars(cls):  # Never the id of the Dag that it inherits from.
            cls.DAG_ID = vars(Twin)["DAG_ID"]

    @classmethod
    def _dag(cls) -> DagDef:
        return configured(class_of_twin(cls))

    @classmethod
    def _build(
        cls, id: str | None, options: Mapping[str, object], /, **arguments: object
    ) -> DagDef:
        return built(class_of_twin(cls), id, options, arguments)
