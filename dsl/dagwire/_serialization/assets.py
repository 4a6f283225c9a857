"""Assets, conditions on them, and the rows behind Airflow's picture of Dag dependencies."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from dagwire._model.assets import AllAssets, Asset, AssetCondition, AssetGroup
from dagwire._serialization.encoding import Json, tag

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan


def inlet_or_outlet(asset: Asset) -> Json:
    return tag("asset", _described(asset))


def condition(wanted: AssetCondition) -> Json:
    if isinstance(wanted, Asset):
        return {"__type": "asset", **_described(wanted)}
    assert isinstance(wanted, AssetGroup)
    kind = "asset_all" if isinstance(wanted, AllAssets) else "asset_any"
    return {"__type": kind, "objects": [condition(part) for part in wanted.parts]}


def needs_several_events(wanted: AssetCondition) -> bool:
    return isinstance(wanted, AllAssets) or (
        isinstance(wanted, AssetGroup) and any(map(needs_several_events, wanted.parts))
    )


def dag_dependencies(plan: DagPlan) -> list[Json]:
    """Airflow derives these for a Python Dag, but takes a bundle's as they come."""
    schedule = plan.options.get("schedule")
    awaited = schedule.assets() if isinstance(schedule, AssetCondition) else []
    rows = [("asset", plan.id, asset.name, asset.uri) for asset in awaited]
    rows += [
        (plan.id, "asset", asset.name, asset.uri)
        for task in plan.tasks.values()
        for asset in task.options.get("outlets") or ()
    ]
    return [_dependency(*row) for row in sorted(rows)]


def _dependency(source: str, target: str, name: str, uri: str) -> Json:
    return {
        "source": source,
        "target": target,
        "label": name,
        "dependency_type": "asset",
        "dependency_id": json.dumps({"name": name, "uri": uri}),
    }


def _described(asset: Asset) -> Json:
    return {"name": asset.name, "uri": asset.uri, "group": "asset", "extra": {}}
