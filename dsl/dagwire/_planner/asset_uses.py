"""Checks that every use of an asset agrees with the others, within a Dag or across Dags."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from dagwire._model.schedule import awaited_assets
from dagwire._problems import Problem, Remark
from dagwire._values.assignable import assignable
from dagwire._values.types import field_types, type_name

if TYPE_CHECKING:
    from dagwire._model.assets import Asset
    from dagwire._model.plan import DagPlan
    from dagwire._sites import Site


class _Use(NamedTuple):
    asset: Asset[Any]
    is_outlet: bool
    site: Site | None


class AssetUses:
    """The uses of assets in the Dags that were added so far."""

    def __init__(self) -> None:
        self._by_name: dict[str, _Use] = {}
        self._by_uri: dict[str, _Use] = {}
        self._typed: dict[str, dict[tuple[Any, bool], _Use]] = {}

    def add(self, plan: DagPlan) -> list[Problem]:
        """Remember the Dag's assets, and return where they contradict what is known."""
        problems = (p for use in uses_in(plan) for p in (*self._define(use), *self._type(use)))
        return list(dict.fromkeys(problems))

    def _define(self, use: _Use) -> Iterator[Problem]:
        asset = use.asset
        if asset.is_ref:
            return
        named = self._by_name.setdefault(asset.name, use)
        placed = self._by_uri.setdefault(asset.uri, use)
        first = placed if named.asset == asset else named
        if first.asset != asset:
            message = f"{asset!r} shares its name or URI with {first.asset!r}"
            message += ", so Airflow would deactivate one of them"
        elif (first.asset.group, first.asset.extra) != (asset.group, asset.extra):
            message = f"{asset!r} is defined with two different groups or extras"
            message += ", and each parse would overwrite the other"
        else:
            return
        fix = f"define it once and import it, or write Asset.ref({first.asset.name!r})"
        yield Problem(message, use.site, (Remark("the other is used", first.site),), fix)

    def _type(self, use: _Use) -> Iterator[Problem]:
        if use.asset.event_type is None:
            return
        known = self._typed.setdefault(use.asset.name, {})
        known.setdefault((use.asset.event_type, use.is_outlet), use)
        for other in (other for other in known.values() if other.is_outlet != use.is_outlet):
            producer, consumer = (use, other) if use.is_outlet else (other, use)
            sent, wanted = producer.asset.event_type, consumer.asset.event_type
            if (path := _misfit(sent, wanted, ())) is not None:
                yield Problem(
                    f"the events of {use.asset.name!r} are read as {type_name(wanted)}, but sent "
                    f"as {type_name(sent)}, which does not fit at `${path}`",
                    consumer.site,
                    (Remark("they are sent", producer.site),),
                    "import one Asset[...] in both Dags",
                )


def uses_in(plan: DagPlan) -> Iterator[_Use]:
    """Yield each use of an asset: in the schedule, as an inlet or as an outlet."""
    if condition := awaited_assets(plan.options.get("schedule")):
        yield from (_Use(a, False, plan.option_sites["schedule"]) for a in condition.assets())
    for task in plan.tasks.values():
        for option in ("inlets", "outlets"):
            for asset in task.options.get(option, ()):
                yield _Use(asset, option == "outlets", task.option_sites.get(option))


def _misfit(sent: Any, wanted: Any, enclosing: tuple[Any, ...]) -> str | None:
    """Return the path at which `sent` cannot be read as `wanted`, or None if it can.

    Dataclasses are compared field by field, because two teams may each define their own.
    """
    if assignable(sent, wanted) or (sent, wanted) in enclosing:
        return None
    if not (dataclasses.is_dataclass(sent) and dataclasses.is_dataclass(wanted)):
        return ""
    have, need = field_types(sent), field_types(wanted)
    for field in dataclasses.fields(wanted):
        if field.name in have:
            path = _misfit(have[field.name], need[field.name], (*enclosing, (sent, wanted)))
        else:
            is_required = field.default is field.default_factory is dataclasses.MISSING
            path = "" if is_required else None
        if path is not None:
            return f".{field.name}{path}"
    return None
