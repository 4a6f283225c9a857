"""Assets, and the conditions on them that schedule a Dag."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from msgspec import Struct

from dagwire._problems import Problem, report
from dagwire._sites import caller

_MAX_LENGTH = 1500

# These providers respell a table's URI: the scheme, the default port, and the parts of its path.
_DATABASES = {
    "postgres": ("postgres", 5432, 3),
    "postgresql": ("postgres", 5432, 3),
    "mysql": ("mysql", 3306, 2),
    "mariadb": ("mysql", 3306, 2),
    "trino": ("trino", 8080, 3),
    "redshift": ("redshift", 5439, 3),
}


class AssetCondition:
    """An asset, or assets joined with `&` and `|`."""

    def __and__(self, other: AssetCondition) -> AssetCondition:
        return AllAssets(self, other) if isinstance(other, AssetCondition) else NotImplemented

    def __or__(self, other: AssetCondition) -> AssetCondition:
        return AnyAsset(self, other) if isinstance(other, AssetCondition) else NotImplemented

    def assets(self) -> list[Asset]:
        """Every asset mentioned, once, from left to right."""
        found: dict[Asset, None] = {}
        pending = [self]
        while pending:
            condition = pending.pop()
            if isinstance(condition, Asset):
                found[condition] = None
            elif isinstance(condition, AssetGroup):
                pending.extend(reversed(condition.parts))
        return list(found)


class AssetGroup(AssetCondition):
    def __init__(self, *parts: AssetCondition) -> None:
        # `a & b & c` stays flat, so a long chain does not nest.
        self.parts: tuple[AssetCondition, ...] = tuple(
            inner
            for part in parts
            for inner in (part.parts if isinstance(part, type(self)) else (part,))
        )


class AllAssets(AssetGroup):
    def __repr__(self) -> str:
        return f"({' & '.join(map(repr, self.parts))})"


class AnyAsset(AssetGroup):
    def __repr__(self) -> str:
        return f"({' | '.join(map(repr, self.parts))})"


class Asset(AssetCondition):
    """Data that tasks update and Dags wait for. `uri` defaults to the name."""

    def __init__(self, name: str, uri: str | None = None) -> None:
        self.name = name
        self.uri = name if uri is None else uri
        try:
            for text in (self.name, self.uri):
                if not isinstance(text, str) or not text.strip() or len(text) > _MAX_LENGTH:
                    raise ValueError(f"its name and URI must be 1 to {_MAX_LENGTH} characters")
            if name in ("self", "context"):
                raise ValueError("Airflow reserves this name")
            self.uri = _normalized(self.uri)
        except ValueError as error:
            report(Problem(f"this asset is not valid: {error}", caller()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Asset) and (self.name, self.uri) == (other.name, other.uri)

    def __hash__(self) -> int:
        return hash((self.name, self.uri))

    def __repr__(self) -> str:
        uri = "" if self.uri == self.name else f", uri={self.uri!r}"
        return f"Asset({self.name!r}{uri})"


class AssetEvent(Struct, frozen=True):
    """One update of an asset, and the task that made it, if a task did."""

    asset: Asset
    extra: dict[str, Any] = {}
    timestamp: datetime | None = None
    source_dag_id: str | None = None
    source_task_id: str | None = None
    source_run_id: str | None = None


def event_from_airflow(event: Any) -> AssetEvent:
    """From any of Airflow's records of an event, which all name these fields alike."""
    return AssetEvent(
        Asset(event.asset.name, event.asset.uri),
        event.extra or {},
        event.timestamp.astimezone(UTC),
        event.source_dag_id or None,
        event.source_task_id or None,
        event.source_run_id or None,
    )


def _normalized(uri: str) -> str:
    """Airflow matches assets by exact text, so ours must be spelled as it spells its own."""
    parts = urlsplit(uri)
    if not parts.scheme or parts.scheme.startswith("x-"):
        return uri
    if parts.scheme == "airflow":
        raise ValueError("Airflow reserves the scheme 'airflow'")
    scheme, path = parts.scheme, parts.path.rstrip("/") or "/"
    host = parts.netloc.rpartition("@")[2] if parts.password else parts.netloc
    name, port, depth = _DATABASES.get(scheme, ("", 0, 0))
    if host and path.count("/") == depth:
        scheme, host = name, host if parts.port else f"{host.rstrip(':')}:{port}"
        path = path.replace("//", "/default/") if name == "postgres" else path
    return urlunsplit((scheme, host, path, urlencode(sorted(parse_qsl(parts.query))), ""))
