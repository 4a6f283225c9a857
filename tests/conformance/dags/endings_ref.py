# Generated from endings.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Raising
    from .endings import Raising

    # Raising.end

    # Endings
    from .endings import Endings

    # Endings.backwards

    # Endings.slow

    # Callbacks
    from .endings import Callbacks

    # Rescheduling
    from .endings import Rescheduling

    # Rescheduling.poll
    from datetime import timedelta

    # Rescheduling.in_vain

    # Deferring
    from .endings import Deferring

    # Deferring.until_moment
    from typing import Any

    # Deferring.too_long

    # Deferring.bad_path

    # Deferring.unsendable

    # Asking
    from .endings import Asking

    # Asking.ask
    from datetime import timedelta

__dagwire_twin__ = True


class RaisingRefExpand(Expander):
    """The tasks of Raising, mapped over `each(...)`."""

    def end(
        self,
        how: In[str] | Each[str],
        times: In[int] | Each[int] = DEFAULT,
    ) -> TaskRef[list[int]]:
        """Raises on its first `times` tries, then returns the number of the try."""
        if TYPE_CHECKING:
            _ = Raising.end
        return self._call("end", how=how, times=times)


class RaisingRef(Twin):
    """The tasks of Raising, taking and giving references."""

    _source = ("endings.py", "Raising")

    @property
    def expand(self) -> RaisingRefExpand:
        return RaisingRefExpand(self)

    def end(self, how: In[str], times: In[int] = DEFAULT) -> TaskRef[int]:
        """Raises on its first `times` tries, then returns the number of the try."""
        if TYPE_CHECKING:
            _ = Raising.end
        return self._call("end", how=how, times=times)


class EndingsRefExpand(RaisingRefExpand):
    """The tasks of Endings, mapped over `each(...)`."""

    def backwards(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Endings.backwards
        return self._call("backwards")

    def slow(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Endings.slow
        return self._call("slow")


class EndingsRef(RaisingRef):
    """The tasks of Endings, taking and giving references."""

    _source = ("endings.py", "Endings")

    @property
    def expand(self) -> EndingsRefExpand:
        return EndingsRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def backwards(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Endings.backwards
        return self._call("backwards")

    def slow(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Endings.slow
        return self._call("slow")


class CallbacksRefExpand(RaisingRefExpand):
    """The tasks of Callbacks, mapped over `each(...)`."""


class CallbacksRef(RaisingRef):
    """The tasks of Callbacks, taking and giving references."""

    _source = ("endings.py", "Callbacks")

    @property
    def expand(self) -> CallbacksRefExpand:
        return CallbacksRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)


class ReschedulingRefExpand(Expander):
    """The tasks of Rescheduling, mapped over `each(...)`."""

    def poll(
        self,
        after: In[timedelta] | Each[timedelta],
    ) -> TaskRef[list[dict[str, int]]]:
        if TYPE_CHECKING:
            _ = Rescheduling.poll
        return self._call("poll", after=after)

    def in_vain(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Rescheduling.in_vain
        return self._call("in_vain")


class ReschedulingRef(Twin):
    """The tasks of Rescheduling, taking and giving references."""

    _source = ("endings.py", "Rescheduling")

    @property
    def expand(self) -> ReschedulingRefExpand:
        return ReschedulingRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def poll(self, after: In[timedelta]) -> TaskRef[dict[str, int]]:
        if TYPE_CHECKING:
            _ = Rescheduling.poll
        return self._call("poll", after=after)

    def in_vain(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Rescheduling.in_vain
        return self._call("in_vain")


class DeferringRefExpand(Expander):
    """The tasks of Deferring, mapped over `each(...)`."""

    def until_moment(self, note: In[str] | Each[str]) -> TaskRef[list[dict[str, Any]]]:
        if TYPE_CHECKING:
            _ = Deferring.until_moment
        return self._call("until_moment", note=note)

    def too_long(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Deferring.too_long
        return self._call("too_long")

    def bad_path(self, path: In[str] | Each[str]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Deferring.bad_path
        return self._call("bad_path", path=path)

    def unsendable(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Deferring.unsendable
        return self._call("unsendable")


class DeferringRef(Twin):
    """The tasks of Deferring, taking and giving references."""

    _source = ("endings.py", "Deferring")

    @property
    def expand(self) -> DeferringRefExpand:
        return DeferringRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def until_moment(self, note: In[str]) -> TaskRef[dict[str, Any]]:
        if TYPE_CHECKING:
            _ = Deferring.until_moment
        return self._call("until_moment", note=note)

    def too_long(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Deferring.too_long
        return self._call("too_long")

    def bad_path(self, path: In[str]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Deferring.bad_path
        return self._call("bad_path", path=path)

    def unsendable(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Deferring.unsendable
        return self._call("unsendable")


class AskingRefExpand(Expander):
    """The tasks of Asking, mapped over `each(...)`."""

    def ask(
        self,
        options: In[list[str]] | Each[list[str]],
        timeout: In[timedelta | None] | Each[timedelta | None] = DEFAULT,
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Asking.ask
        return self._call("ask", options=options, timeout=timeout)


class AskingRef(Twin):
    """The tasks of Asking, taking and giving references."""

    _source = ("endings.py", "Asking")

    @property
    def expand(self) -> AskingRefExpand:
        return AskingRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def ask(
        self,
        options: In[list[str]],
        timeout: In[timedelta | None] = DEFAULT,
    ) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Asking.ask
        return self._call("ask", options=options, timeout=timeout)
