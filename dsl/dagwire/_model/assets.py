"""Assets, and the conditions on them that schedule a Dag."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

from msgspec import Struct, field

from dagwire._model.asset_uris import normalized_uri
from dagwire._problems import Problem, report
from dagwire._sites import caller
from dagwire._values.codec import UnsupportedTypeError, codec_for
from dagwire._values.jsonb import unstorable_part
from dagwire._values.notes import without_notes

_MAX_LENGTH = 1500
_MAX_INDEXED_BYTES = 2680

if TYPE_CHECKING:
    from typing_extensions import TypeVar as TypeVarWithDefault

    T = TypeVarWithDefault("T", default=Any)
    E = TypeVarWithDefault("E", default=dict[str, Any])
else:
    T, E = TypeVar("T"), TypeVar("E")


class AssetCondition:
    """An asset, or assets joined with `&` and `|`."""

    def __and__(self, other: AssetCondition) -> AssetCondition:
        return AllAssets(self, other) if isinstance(other, AssetCondition) else NotImplemented

    def __or__(self, other: AssetCondition) -> AssetCondition:
        return AnyAsset(self, other) if isinstance(other, AssetCondition) else NotImplemented

    def assets(self) -> list[Asset]:
        """Return every asset that is mentioned, once, from left to right."""
        found: dict[Asset, None] = {}
        pending = [self]
        while pending:
            condition = pending.pop()
            if isinstance(condition, Asset):
                found[condition] = None
            elif isinstance(condition, JoinedAssets):
                pending.extend(reversed(condition.parts))
        return list(found)


class JoinedAssets(AssetCondition):
    """Conditions joined with one operator."""

    def __init__(self, *parts: AssetCondition) -> None:
        # `a & b & c` stays flat, so a long chain does not nest.
        self.parts: tuple[AssetCondition, ...] = tuple(
            inner
            for part in parts
            for inner in (part.parts if isinstance(part, type(self)) else (part,))
        )


class AllAssets(JoinedAssets):
    """Conditions joined with `&`."""

    def __repr__(self) -> str:
        return f"({' & '.join(map(repr, self.parts))})"


class AnyAsset(JoinedAssets):
    """Conditions joined with `|`."""

    def __repr__(self) -> str:
        return f"({' | '.join(map(repr, self.parts))})"


class Asset(AssetCondition, Generic[T]):
    """Data that tasks update and Dags wait for. `Asset[Batch](...)` types its events' `extra`.

    Args:
        uri: It defaults to the name.
        group: The kind of asset, as Airflow's UI shows it.
        extra: Facts about the asset itself, not about one event.
    """

    event_type: ClassVar[Any] = None
    """The type between the brackets, if there is one."""
    is_ref = False
    """Whether it only names an asset that another Dag defines."""

    def __init__(
        self,
        name: str,
        uri: str | None = None,
        *,
        group: str = "asset",
        extra: Mapping[str, object] | None = None,
    ) -> None:
        self.name, self.group = name, group
        self.uri = name if uri is None else uri
        self.extra: dict[str, Any] = {}
        try:
            for text in (self.name, self.uri, group):
                if not isinstance(text, str) or not text.strip() or len(text) > _MAX_LENGTH:
                    message = f"its name, URI and group must be 1 to {_MAX_LENGTH} characters"
                    raise ValueError(message)
            if name in ("self", "context"):
                raise ValueError("Airflow reserves this name")
            self.uri = normalized_uri(self.uri)
            if len(f"{name}{self.uri}".encode(errors="replace")) > _MAX_INDEXED_BYTES:
                raise ValueError(
                    f"PostgreSQL allows {_MAX_INDEXED_BYTES:,} bytes for its name and URI together"
                )
            if extra:
                self.extra = without_notes(codec_for(dict[str, Any]).encode(dict(extra)))
            if part := unstorable_part([self.name, self.uri, group, self.extra]):
                raise ValueError(f"it holds {part}, which PostgreSQL cannot store")
            if self.event_type is not None:
                codec_for(self.event_type)
        except (ValueError, TypeError, UnsupportedTypeError) as error:
            report(Problem(f"this asset is not valid: {error}", caller()))

    @classmethod
    def ref(cls, name: str) -> Self:
        """Name an asset that another Dag defines, and leave its watchers, group and extra alone."""
        asset = cls(name)
        asset.is_ref = True
        return asset

    @property
    def known_uri(self) -> str | None:
        """The URI, or None for a ref, whose URI only Airflow knows."""
        return None if self.is_ref else self.uri

    def matches(self, other: Asset[Any]) -> bool:
        """Return whether both stand for one asset. A ref matches by its name alone."""
        return self.name == other.name and (self.is_ref or other.is_ref or self.uri == other.uri)

    if not TYPE_CHECKING:

        @classmethod
        @cache
        def __class_getitem__(cls, event_type):
            # Unlike typing's alias, a subclass lets `__init__` and `ref` see the type.
            kind = None if event_type is Any else event_type
            return type("Asset", (Asset,), {"event_type": kind, "__module__": __name__})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Asset) and (self.name, self.uri) == (other.name, other.uri)

    def __hash__(self) -> int:
        return hash((self.name, self.uri))

    def __repr__(self) -> str:
        if self.is_ref:
            return f"Asset.ref({self.name!r})"
        uri = "" if self.uri == self.name else f", uri={self.uri!r}"
        return f"Asset({self.name!r}{uri})"


class AssetEvent(Struct, Generic[E], frozen=True):
    """One update of an asset, and the task that made it, if a task did."""

    asset: Asset
    extra: E = field(default_factory=dict)  # type: ignore[assignment]
    timestamp: datetime | None = None
    source_dag_id: str | None = None
    source_task_id: str | None = None
    source_run_id: str | None = None


def event_from_airflow(event: Any) -> AssetEvent:
    """Convert any of Airflow's records of an event, which all name these fields alike."""
    return AssetEvent(
        Asset(event.asset.name, event.asset.uri),
        event.extra or {},
        event.timestamp.astimezone(UTC),
        event.source_dag_id or None,
        event.source_task_id or None,
        event.source_run_id or None,
    )
