"""Writes schedules and assets in the short form that a report shows."""

from __future__ import annotations

import json
from datetime import timedelta
from typing import Any

from dagwire._serialization.encoding import Json

_PLAIN = {"NullTimetable": "None", "OnceTimetable": "@once", "ContinuousTimetable": "@continuous"}
_OPERATORS = {"all": " & ", "any": " | "}


def by_name(condition: Any, definitions: dict[str, Json]) -> Any:
    """Return assets, or a condition on them, as text. Their details go into `definitions`."""
    if isinstance(condition, list):
        return sorted((by_name(each, definitions) for each in condition), key=str)
    if not isinstance(condition, dict):
        return condition
    for key, operator in _OPERATORS.items():
        if list(condition) == [key]:
            return f"({operator.join(map(str, by_name(condition[key], definitions)))})"
    kind = condition.get("__type") or condition.get("type")
    if kind == "asset":
        details = {k: v for k, v in condition.items() if v and k not in ("__type", "type", "name")}
        definitions[condition["name"]] = details
        return condition["name"]
    if kind in ("asset_ref", "asset_alias"):
        maker = "Asset.ref" if kind == "asset_ref" else "AssetAlias"
        target = condition.get("name") or f"uri={condition.get('uri')}"
        return f"{maker}({target})"
    return condition


def schedule_text(schedule: Json) -> str:
    """Return a timetable of an outline, with each setting that is not the usual one."""
    kind, settings = schedule["type"], {k: v for k, v in schedule.items() if k != "type"}
    if kind in _PLAIN:
        return _PLAIN[kind]
    if kind == "CronTriggerTimetable" and list(settings) == ["expression"]:
        return str(settings["expression"])
    if kind == "MultipleCronTriggerTimetable" and list(settings) == ["expressions"]:
        return json.dumps(settings["expressions"])
    if isinstance(settings.get("delta"), float | int):
        settings["delta"] = str(timedelta(seconds=settings["delta"]))
    parts = []
    if "asset_condition" in settings:
        assets = str(settings.pop("asset_condition"))
        parts.append(assets[1:-1] if assets.startswith("(") else assets)
        if settings.get("batch_asset_events") == (_OPERATORS["all"] in assets):
            del settings["batch_asset_events"]
    if "timetable" in settings:
        parts.append(schedule_text(settings.pop("timetable")))
    parts += [f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in sorted(settings.items())]
    short = {"AssetOrTimeSchedule": "AssetOrTime", "AssetTriggeredTimetable": "Assets"}
    return f"{short.get(kind, kind)}({', '.join(parts)})"
