# Generated from careless.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Careless
    from careless import Careless

    # Careless.talk
    from typing import Any

    # Careless.validate
    from careless import Login

    # Careless.give_up

    # Careless.step

    # Careless.hook

    # Careless.fused_hook

    # Careless.use

    # Careless.page

__dagwire_twin__ = True


class CarelessRefExpand(Expander):
    """The tasks of Careless, mapped over `each(...)`."""

    def talk(
        self,
        word: In[str] | Each[str],
        count: In[int] | Each[int],
        settings: In[Any] | Each[Any],
    ) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Careless.talk
        return self._call("talk", word=word, count=count, settings=settings)

    def validate(self, login: In[Login] | Each[Login]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Careless.validate
        return self._call("validate", login=login)

    def give_up(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Careless.give_up
        return self._call("give_up")

    def step(self, word: In[str] | Each[str]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Careless.step
        return self._call("step", word=word)

    def hook(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Careless.hook
        return self._call("hook")

    def fused_hook(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Careless.fused_hook
        return self._call("fused_hook")

    def use(
        self,
        item: In[dict[str, int]] | Each[dict[str, int]],
    ) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Careless.use
        return self._call("use", item=item)

    def page(self) -> TaskRef[list[list[str | None]]]:
        if TYPE_CHECKING:
            _ = Careless.page
        return self._call("page")


class CarelessRef(Twin):
    """The tasks of Careless, taking and giving references."""

    DAG_ID: ClassVar[str] = "UNIQUE_bundle"
    _source = ("careless.py", "Careless")

    @property
    def expand(self) -> CarelessRefExpand:
        return CarelessRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def talk(self, word: In[str], count: In[int], settings: In[Any]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Careless.talk
        return self._call("talk", word=word, count=count, settings=settings)

    def validate(self, login: In[Login]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Careless.validate
        return self._call("validate", login=login)

    def give_up(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Careless.give_up
        return self._call("give_up")

    def step(self, word: In[str]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Careless.step
        return self._call("step", word=word)

    def hook(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Careless.hook
        return self._call("hook")

    def fused_hook(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Careless.fused_hook
        return self._call("fused_hook")

    def use(self, item: In[dict[str, int]]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Careless.use
        return self._call("use", item=item)

    def page(self) -> TaskRef[list[str | None]]:
        if TYPE_CHECKING:
            _ = Careless.page
        return self._call("page")
