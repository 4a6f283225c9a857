# Generated from linked.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Publishing
    from .linked import Publishing

    # Publishing.publish

    # Publisher
    from .linked import Publisher

    # Producer
    from .linked import Producer

    # Producer.publish_in_vain

    # Producer.undeclared

    # Producer.history
    from typing import Any

    # Producer.remember

    # Producer.watermark

    # Consumer
    from .linked import Consumer

    # Consumer.woken
    from typing import Any

    # Child
    from .linked import Child, Request

    # Child.work
    from .linked import Request

    # Parent
    from .linked import Parent

    # Parent.start

    # Parent.wait

__dagwire_twin__ = True


class PublishingRefExpand(Expander):
    """The tasks of Publishing, mapped over `each(...)`."""

    def publish(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Publishing.publish
        return self._call("publish")


class PublishingRef(Twin):
    """The tasks of Publishing, taking and giving references."""

    _source = ("linked.py", "Publishing")

    @property
    def expand(self) -> PublishingRefExpand:
        return PublishingRefExpand(self)

    def publish(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Publishing.publish
        return self._call("publish")


class PublisherRefExpand(PublishingRefExpand):
    """The tasks of Publisher, mapped over `each(...)`."""


class PublisherRef(PublishingRef):
    """The tasks of Publisher, taking and giving references."""

    _source = ("linked.py", "Publisher")

    @property
    def expand(self) -> PublisherRefExpand:
        return PublisherRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)


class ProducerRefExpand(PublishingRefExpand):
    """The tasks of Producer, mapped over `each(...)`."""

    def publish_in_vain(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Producer.publish_in_vain
        return self._call("publish_in_vain")

    def undeclared(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Producer.undeclared
        return self._call("undeclared")

    def history(self) -> TaskRef[list[dict[str, Any]]]:
        if TYPE_CHECKING:
            _ = Producer.history
        return self._call("history")

    def remember(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Producer.remember
        return self._call("remember")

    def watermark(self) -> TaskRef[list[list[str]]]:
        if TYPE_CHECKING:
            _ = Producer.watermark
        return self._call("watermark")


class ProducerRef(PublishingRef):
    """The tasks of Producer, taking and giving references."""

    _source = ("linked.py", "Producer")

    @property
    def expand(self) -> ProducerRefExpand:
        return ProducerRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def publish_in_vain(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Producer.publish_in_vain
        return self._call("publish_in_vain")

    def undeclared(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Producer.undeclared
        return self._call("undeclared")

    def history(self) -> TaskRef[dict[str, Any]]:
        if TYPE_CHECKING:
            _ = Producer.history
        return self._call("history")

    def remember(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Producer.remember
        return self._call("remember")

    def watermark(self) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Producer.watermark
        return self._call("watermark")


class ConsumerRefExpand(Expander):
    """The tasks of Consumer, mapped over `each(...)`."""

    def woken(self) -> TaskRef[list[dict[str, Any]]]:
        if TYPE_CHECKING:
            _ = Consumer.woken
        return self._call("woken")


class ConsumerRef(Twin):
    """The tasks of Consumer, taking and giving references."""

    _source = ("linked.py", "Consumer")

    @property
    def expand(self) -> ConsumerRefExpand:
        return ConsumerRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def woken(self) -> TaskRef[dict[str, Any]]:
        if TYPE_CHECKING:
            _ = Consumer.woken
        return self._call("woken")


class ChildRefExpand(Expander):
    """The tasks of Child, mapped over `each(...)`."""

    def work(self, request: In[Request] | Each[Request]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Child.work
        return self._call("work", request=request)


class ChildRef(Twin):
    """The tasks of Child, taking and giving references."""

    _source = ("linked.py", "Child")

    @property
    def params(self) -> Ref[Request]:
        return self._params()

    @property
    def expand(self) -> ChildRefExpand:
        return ChildRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def work(self, request: In[Request]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Child.work
        return self._call("work", request=request)


class ParentRefExpand(Expander):
    """The tasks of Parent, mapped over `each(...)`."""

    def start(self, dag_id: In[str] | Each[str]) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Parent.start
        return self._call("start", dag_id=dag_id)

    def wait(self, run_id: In[str] | Each[str]) -> TaskRef[list[list[str]]]:
        if TYPE_CHECKING:
            _ = Parent.wait
        return self._call("wait", run_id=run_id)


class ParentRef(Twin):
    """The tasks of Parent, taking and giving references."""

    _source = ("linked.py", "Parent")

    @property
    def expand(self) -> ParentRefExpand:
        return ParentRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def start(self, dag_id: In[str]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Parent.start
        return self._call("start", dag_id=dag_id)

    def wait(self, run_id: In[str]) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Parent.wait
        return self._call("wait", run_id=run_id)
