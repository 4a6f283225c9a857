# Generated from on_call.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Night
    from .on_call import Night, Options

    # Night.shops
    from .on_call import Shop

    # Night.close
    from .on_call import Shop

    # Night.weigh

    # Night.killed

    # Night.shown
    from typing import Any

    # Night.page

    # Looping
    from .on_call import Looping

    # Looping.count

    # Looping.page

__dagwire_twin__ = True


class NightRefExpand(Expander):
    """The tasks of Night, mapped over `each(...)`."""

    def shops(self) -> TaskRef[list[list[Shop]]]:
        if TYPE_CHECKING:
            _ = Night.shops
        return self._call("shops")

    def close(self, shop: In[Shop] | Each[Shop]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Night.close
        return self._call("close", shop=shop)

    def weigh(self, grams: In[int] | Each[int]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Night.weigh
        return self._call("weigh", grams=grams)

    def killed(self, kill: In[bool] | Each[bool]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Night.killed
        return self._call("killed", kill=kill)

    def shown(
        self,
        rows: In[list[int]] | Each[list[int]],
        login: In[dict[str, Any]] | Each[dict[str, Any]],
        key: In[str] | Each[str],
        code: In[str] | Each[str],
    ) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Night.shown
        return self._call("shown", rows=rows, login=login, key=key, code=code)

    def page(
        self,
        kill: In[bool] | Each[bool],
    ) -> TaskRef[list[list[tuple[str, int, str | None, str]]]]:
        if TYPE_CHECKING:
            _ = Night.page
        return self._call("page", kill=kill)


class NightRef(Twin):
    """The tasks of Night, taking and giving references."""

    _source = ("on_call.py", "Night")

    @property
    def params(self) -> Ref[Options]:
        return self._params()

    @property
    def expand(self) -> NightRefExpand:
        return NightRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def shops(self) -> TaskRef[list[Shop]]:
        if TYPE_CHECKING:
            _ = Night.shops
        return self._call("shops")

    def close(self, shop: In[Shop]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Night.close
        return self._call("close", shop=shop)

    def weigh(self, grams: In[int]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Night.weigh
        return self._call("weigh", grams=grams)

    def killed(self, kill: In[bool]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Night.killed
        return self._call("killed", kill=kill)

    def shown(
        self,
        rows: In[list[int]],
        login: In[dict[str, Any]],
        key: In[str],
        code: In[str],
    ) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Night.shown
        return self._call("shown", rows=rows, login=login, key=key, code=code)

    def page(self, kill: In[bool]) -> TaskRef[list[tuple[str, int, str | None, str]]]:
        if TYPE_CHECKING:
            _ = Night.page
        return self._call("page", kill=kill)


class LoopingRefExpand(Expander):
    """The tasks of Looping, mapped over `each(...)`."""

    def count(self, number: In[int] | Each[int]) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Looping.count
        return self._call("count", number=number)

    def page(self) -> TaskRef[list[list[tuple[str, int, str | None]]]]:
        if TYPE_CHECKING:
            _ = Looping.page
        return self._call("page")


class LoopingRef(Twin):
    """The tasks of Looping, taking and giving references."""

    _source = ("on_call.py", "Looping")

    @property
    def expand(self) -> LoopingRefExpand:
        return LoopingRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def count(self, number: In[int]) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Looping.count
        return self._call("count", number=number)

    def page(self) -> TaskRef[list[tuple[str, int, str | None]]]:
        if TYPE_CHECKING:
            _ = Looping.page
        return self._call("page")
