# Generated from values.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Values
    from .values import Values

    # Values.echo
    from typing import Any

    # Values.order
    from .values import Order

    # Values.nothing

    # Values.show
    from typing import Any

    # Values.collect
    from .values import Order

    # Values.write_noon

    # Values.read_noon

    # BadValues
    from .values import BadValues

    # BadValues.not_a_number
    from .values import Order

    # BadValues.too_big

    # BadValues.mistyped

    # BadValues.untyped
    from typing import Any

    # BadValues.take
    from .values import Order

__dagwire_twin__ = True


class ValuesRefExpand(Expander):
    """The tasks of Values, mapped over `each(...)`."""

    def echo(self, value: In[Any] | Each[Any]) -> TaskRef[list[Any]]:
        if TYPE_CHECKING:
            _ = Values.echo
        return self._call("echo", value=value)

    def order(self) -> TaskRef[list[Order]]:
        if TYPE_CHECKING:
            _ = Values.order
        return self._call("order")

    def nothing(self) -> TaskRef[list[int | None]]:
        if TYPE_CHECKING:
            _ = Values.nothing
        return self._call("nothing")

    def show(
        self,
        params: In[Any] | Each[Any],
        ds: In[int | None] | Each[int | None],
        start_date: In[float] | Each[float],
        extra: In[str] | Each[str] = DEFAULT,
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Values.show
        return self._call(
            "show",
            params=params,
            ds=ds,
            start_date=start_date,
            extra=extra,
        )

    def collect(
        self,
        amounts: In[list[float]] | Each[list[float]],
        orders: In[dict[str, Order]] | Each[dict[str, Order]],
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Values.collect
        return self._call("collect", amounts=amounts, orders=orders)

    def write_noon(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Values.write_noon
        return self._call("write_noon")

    def read_noon(self) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Values.read_noon
        return self._call("read_noon")


class ValuesRef(Twin):
    """The tasks of Values, taking and giving references."""

    _source = ("values.py", "Values")

    @property
    def expand(self) -> ValuesRefExpand:
        return ValuesRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def echo(self, value: In[Any]) -> TaskRef[Any]:
        if TYPE_CHECKING:
            _ = Values.echo
        return self._call("echo", value=value)

    def order(self) -> TaskRef[Order]:
        if TYPE_CHECKING:
            _ = Values.order
        return self._call("order")

    def nothing(self) -> TaskRef[int | None]:
        if TYPE_CHECKING:
            _ = Values.nothing
        return self._call("nothing")

    def show(
        self,
        params: In[Any],
        ds: In[int | None],
        start_date: In[float],
        extra: In[str] = DEFAULT,
    ) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Values.show
        return self._call(
            "show",
            params=params,
            ds=ds,
            start_date=start_date,
            extra=extra,
        )

    def collect(
        self,
        amounts: In[list[float]],
        orders: In[dict[str, Order]],
    ) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Values.collect
        return self._call("collect", amounts=amounts, orders=orders)

    def write_noon(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Values.write_noon
        return self._call("write_noon")

    def read_noon(self) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Values.read_noon
        return self._call("read_noon")


class BadValuesRefExpand(Expander):
    """The tasks of BadValues, mapped over `each(...)`."""

    def not_a_number(self) -> TaskRef[list[list[Order]]]:
        if TYPE_CHECKING:
            _ = BadValues.not_a_number
        return self._call("not_a_number")

    def too_big(self) -> TaskRef[list[dict[str, int]]]:
        if TYPE_CHECKING:
            _ = BadValues.too_big
        return self._call("too_big")

    def mistyped(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = BadValues.mistyped
        return self._call("mistyped")

    def untyped(self, value: In[Any] | Each[Any]) -> TaskRef[list[Any]]:
        if TYPE_CHECKING:
            _ = BadValues.untyped
        return self._call("untyped", value=value)

    def take(self, orders: In[list[Order]] | Each[list[Order]]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = BadValues.take
        return self._call("take", orders=orders)


class BadValuesRef(Twin):
    """The tasks of BadValues, taking and giving references."""

    _source = ("values.py", "BadValues")

    @property
    def expand(self) -> BadValuesRefExpand:
        return BadValuesRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def not_a_number(self) -> TaskRef[list[Order]]:
        if TYPE_CHECKING:
            _ = BadValues.not_a_number
        return self._call("not_a_number")

    def too_big(self) -> TaskRef[dict[str, int]]:
        if TYPE_CHECKING:
            _ = BadValues.too_big
        return self._call("too_big")

    def mistyped(self) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = BadValues.mistyped
        return self._call("mistyped")

    def untyped(self, value: In[Any]) -> TaskRef[Any]:
        if TYPE_CHECKING:
            _ = BadValues.untyped
        return self._call("untyped", value=value)

    def take(self, orders: In[list[Order]]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = BadValues.take
        return self._call("take", orders=orders)
