"""Assets, conditions on them, and the rows behind Airflow's picture of Dag dependencies."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from dagwire._model.assets import AllAssets, Asset, AssetCondition, JoinedAssets
from dagwire._model.schedule import awaited_assets
from dagwire._serialization.encoding import Json, tag

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan

_NAME_REF = "asset-name-ref"


def inlet_or_outlet(asset: Asset) -> Json:
    """Return the asset as an entry of a task's inlets or outlets."""
    return tag(_kind(asset), _described(asset))


def condition(wanted: AssetCondition) -> Json:
    """Return the condition as a timetable stores it."""
    if isinstance(wanted, Asset):
        return {"__type": _kind(wanted), **_described(wanted)}
    assert isinstance(wanted, JoinedAssets)
    kind = "asset_all" if isinstance(wanted, AllAssets) else "asset_any"
    return {"__type": kind, "objects": [condition(part) for part in wanted.parts]}


def needs_several_events(wanted: AssetCondition) -> bool:
    """Return whether the condition has an `&` anywhere."""
    return isinstance(wanted, AllAssets) or (
        isinstance(wanted, JoinedAssets) and any(map(needs_several_events, wanted.parts))
    )


def dag_dependencies(plan: DagPlan) -> list[Json]:
    """Return the Dag's links to assets. Airflow derives them only for a Python Dag."""
    awaited = awaited_assets(plan.options.get("schedule"))
    rows = [
        (_NAME_REF if asset.is_ref else "asset", plan.id, asset.name, asset.known_uri or "")
        for asset in (awaited.assets() if awaited else ())
    ]
    rows += [
        (plan.id, "asset", asset.name, asset.uri)
        for task in plan.tasks.values()
        for asset in task.options.get("outlets") or ()
        if not asset.is_ref
    ]
    return [_dependency(*row) for row in sorted(rows)]


def _dependency(source: str, target: str, name: str, uri: str) -> Json:
    return {
        "source": source,
        "target": target,
        "label": name,
        "dependency_type": "asset" if uri else _NAME_REF,
        "dependency_id": json.dumps({"name": name, "uri": uri}) if uri else name,
    }


def _kind(asset: Asset) -> str:
    return "asset_ref" if asset.is_ref else "asset"


def _described(asset: Asset) -> Json:
    if asset.is_ref:
        return {"name": asset.name}
    return {"name": asset.name, "uri": asset.uri, "group": asset.group, "extra": asset.extra}
