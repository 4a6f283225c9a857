"""Refuses an asset that a dagwire Dag and a stock Dag define in different ways.

Airflow keeps one row for an asset, and each parse of a Dag that defines it writes the whole row.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

from dagwire._model.plan import DagPlan
from dagwire._planner.asset_uses import uses_in
from dagwire._problems import Problem, Remark
from dagwire._serialization.assets import inlet_or_outlet
from dagwire._serialization.encoding import Json
from dagwire._sites import Site
from dagwire_codegen.dag_files.results import DagFile, LoadedDag

AssetDefinition = tuple[Json, Site | None]
"""An asset as Airflow stores it, and where a Dag uses it."""


def definitions_in(plan: DagPlan) -> list[AssetDefinition]:
    """Return each use of an asset that a parse of this Dag would write."""
    return [
        (inlet_or_outlet(use.asset)["__var"], use.site and use.site.locate())
        for use in uses_in(plan)
        if not use.asset.is_ref
    ]


def shared_asset_problems(
    defined: Mapping[str, list[AssetDefinition]], files: list[DagFile]
) -> Iterator[Problem]:
    """Compare the assets of the project's Dags, and of `to_dag` files, with the stock Dags'."""
    loaded = [dag for file in files for dag in file.dags]
    stock: dict[tuple[str, str], list[tuple[Json, LoadedDag]]] = defaultdict(list)
    for dag in (dag for dag in loaded if dag.is_stock):
        for theirs in dag.assets:
            for key in ("name", "uri"):
                stock[key, theirs[key]].append((theirs, dag))
    for ours, site in _dagwire_definitions(defined, loaded) if stock else ():
        others = [*stock["name", ours["name"]], *stock["uri", ours["uri"]]]
        if differing := [(theirs, dag) for theirs, dag in others if theirs != ours]:
            yield _problem(ours, site, *differing[0])


def _dagwire_definitions(
    defined: Mapping[str, list[AssetDefinition]], loaded: list[LoadedDag]
) -> Iterator[AssetDefinition]:
    for definitions in defined.values():
        yield from definitions
    for dag in loaded:
        if not dag.is_stock and dag.id not in defined:
            yield from ((asset, dag.site) for asset in dag.assets)


def _problem(ours: Json, site: Site | None, theirs: Json, dag: LoadedDag) -> Problem:
    differing = [key for key in theirs | ours if ours.get(key) != theirs.get(key)]
    if {"name", "uri"}.isdisjoint(differing):
        effect = "each parse of one would overwrite the other's"
    else:
        effect = "Airflow would deactivate one of them"
    return Problem(
        f"the asset {ours['name']!r} differs in its {' and '.join(differing)} from the one that "
        f"Dag {dag.id!r} defines, so {effect}",
        site,
        (Remark("that Dag is", dag.site),),
        f"write Asset.ref({theirs['name']!r}) here, which leaves that Dag's definition alone",
    )
