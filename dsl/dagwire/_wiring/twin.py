"""What generated twins are made of: calling one records a task, and a modifier gives a new one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, Unpack, overload

from dagwire._model.refs import Ref, TaskRef, Uncopied

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from dagwire._model.defs import DagDef
    from dagwire._wiring.scope import Scope
    from dagwire_generated.options import TaskOptions

T = TypeVar("T")


class _Default:
    def __repr__(self) -> str:
        return "DEFAULT"


DEFAULT: Any = _Default()
"""In a twin's signature: the task's own default applies."""


class _DagId:
    """The id of a Dag whose source does not spell it out."""

    def __get__(self, instance: object, twin: type[Twin]) -> str:
        if "dag" not in vars(twin):
            raise AttributeError(f"{twin.__name__} is not the twin of a Dag, so it has no DAG_ID")
        from dagwire._wiring.classes import dag_id_of
        from dagwire._wiring.pairing import class_of_twin

        return dag_id_of(class_of_twin(twin))


class Calls(Uncopied):
    """Has a method for each task."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def _call(self, method: str, /, **arguments: object) -> TaskRef[Any]:
        return self._scope.call(method, arguments, expand=isinstance(self, Expander))

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name.startswith("_"):
                raise AttributeError(name)
            return self._scope.no_such_task(name)


class Expander(Calls):
    """`f.expand`: the same tasks, each mapped over its `each(...)` arguments."""

    def __init__(self, twin: Twin) -> None:
        from dagwire._wiring.calls import guard_calls

        guard_calls(type(self))
        super().__init__(twin._scope)


class Twin(Calls):
    """The base of every generated `<Class>Ref`."""

    DAG_ID: ClassVar[str] = _DagId()  # type: ignore[assignment]
    _source: ClassVar[tuple[str, str]]

    def __init_subclass__(cls) -> None:
        if "DAG_ID" not in vars(cls):  # Never the id of the Dag that it inherits from.
            cls.DAG_ID = vars(Twin)["DAG_ID"]

    def after(self, *upstreams: Ref[object] | Twin, label: str | None = None) -> Self:
        """Run after these tasks or groups, without taking their results."""
        return type(self)(self._scope.after(upstreams, label))

    def override(self, *, id: str | None = None, **options: Unpack[TaskOptions]) -> Self:
        """Give the task that is called next another id, or options that beat its own."""
        return type(self)(self._scope.override(id, options))

    def group(self, name: str) -> Self:
        """A twin whose tasks go into a new task group."""
        return type(self)(self._scope.open_group(name))

    def when(self, condition: Ref[bool]) -> Self:
        """Run only if `condition` turns out true, and be skipped otherwise."""
        return type(self)(self._scope.when(condition))

    @property
    def setup(self) -> Self:
        """What follows a setup runs only if it succeeds."""
        return type(self)(self._scope.as_role("setup"))

    @property
    def teardown(self) -> Self:
        """A teardown runs whatever became of the work, if its setup succeeded."""
        return type(self)(self._scope.as_role("teardown"))

    @property
    def on_failure(self) -> Self:
        """An alert runs if any other task of the Dag fails, and the run stays failed."""
        return type(self)(self._scope.as_role("alert"))

    @property
    def params(self) -> Ref[object]:
        """The run's params."""
        return self._params()

    @property
    def expand(self) -> Expander:
        """Map the task that is called next over its `each(...)` arguments."""
        return Expander(self)

    @overload
    def operator(self, factory: Callable[..., object], /, *inputs: object) -> TaskRef[None]: ...
    @overload
    def operator(
        self, factory: Callable[..., object], /, *inputs: object, returns: TypeForm[T]
    ) -> TaskRef[T]: ...
    def operator(
        self, factory: Callable[..., object], /, *inputs: object, returns: object = None
    ) -> TaskRef[Any]:
        """A provider operator, made by `factory` from `inputs`. Only `to_dag` can run it."""
        return self._scope.operator(factory, inputs, returns)

    def _params(self) -> Ref[Any]:
        return self._scope.recording.dag.params

    @classmethod
    def _dag(cls) -> DagDef:
        from dagwire._wiring.classes import configured
        from dagwire._wiring.pairing import class_of_twin

        return configured(class_of_twin(cls))

    @classmethod
    def _build(
        cls, id: str | None, options: Mapping[str, object], /, **arguments: object
    ) -> DagDef:
        from dagwire._wiring.classes import built
        from dagwire._wiring.pairing import class_of_twin

        return built(class_of_twin(cls), id, options, arguments)
