"""`f.after(...)`, `f.when(...)` and the other modifiers that come before a task's name."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack, overload

from dagwire._model.refs import Ref, TaskRef
from dagwire._wiring.calls import Calls, Expander, OtherScalar, Scalar

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from dagwire._model.options import GroupOptions
    from dagwire_generated.options import TaskOptions

T = TypeVar("T")


class Modifiers(Calls):
    """The part of a twin that says how the next task is called. Each modifier gives a new twin."""

    def after(self, *upstreams: Ref[object] | Modifiers, label: str | None = None) -> Self:
        """Run after these tasks or groups, without taking their results."""
        return type(self)(self._scope.after(upstreams, label))

    def override(self, *, id: str | None = None, **options: Unpack[TaskOptions]) -> Self:
        """Give the task that is called next another id, or options that override its own."""
        return type(self)(self._scope.override(id, options))

    def group(self, name: str, **options: Unpack[GroupOptions]) -> Self:
        """Return a twin whose tasks go into a new task group."""
        return type(self)(self._scope.open_group(name, options))

    def when(self, condition: Ref[bool]) -> Self:
        """Run only if `condition` turns out true, and be skipped otherwise."""
        return type(self)(self._scope.when(condition))

    @property
    def setup(self) -> Self:
        """Makes the next task a setup: what follows it runs only if it succeeds."""
        return type(self)(self._scope.as_role("setup"))

    @property
    def teardown(self) -> Self:
        """Makes the next task a teardown: it runs after the work, if its setup succeeded."""
        return type(self)(self._scope.as_role("teardown"))

    @property
    def on_failure(self) -> Self:
        """Makes the next task an alert: it runs if any other task fails. The run still fails."""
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
    def operator(
        self, factory: Callable[[Scalar], object], first: Ref[Scalar], /
    ) -> TaskRef[None]: ...
    @overload
    def operator(
        self, factory: Callable[[Scalar], object], first: Ref[Scalar], /, *, returns: TypeForm[T]
    ) -> TaskRef[T]: ...
    @overload
    def operator(
        self,
        factory: Callable[[Scalar, OtherScalar], object],
        first: Ref[Scalar],
        second: Ref[OtherScalar],
        /,
    ) -> TaskRef[None]: ...
    @overload
    def operator(
        self,
        factory: Callable[[Scalar, OtherScalar], object],
        first: Ref[Scalar],
        second: Ref[OtherScalar],
        /,
        *,
        returns: TypeForm[T],
    ) -> TaskRef[T]: ...
    @overload
    def operator(self, factory: Callable[..., object], /, *inputs: object) -> TaskRef[None]: ...
    @overload
    def operator(
        self, factory: Callable[..., object], /, *inputs: object, returns: TypeForm[T]
    ) -> TaskRef[T]: ...
    def operator(
        self, factory: Callable[..., object], /, *inputs: object, returns: object = None
    ) -> TaskRef[Any]:
        """Add what `factory` makes from `inputs`: an operator, a `@task` call or a `TaskGroup`."""
        return self._scope.operator(factory, inputs, returns, expand=False)

    def _params(self) -> Ref[Any]:
        return self._scope.recording.dag.params
