"""Checks a Dag that is already imported, by importing the user's modules again in a fork."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from types import ModuleType
from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

from dagwire._discovery import held_by
from dagwire._model.defs import DagDef
from dagwire._model.plan import DagPlan
from dagwire._problems import collecting, report
from dagwire._rebuilding.callers import importing_frame
from dagwire._rebuilding.comparing import (
    ChangingPart,
    change_problems,
    find_changes,
    warn_of_no_trial,
)
from dagwire._rebuilding.forking import ForkedTrials
from dagwire._rebuilding.passed import PassedBefore
from dagwire._rebuilding.seen_plans import collecting_plans
from dagwire._rebuilding.snapshot import DAG_ID, Snapshot, snapshot_of
from dagwire._rebuilding.trial import BuildResult, Conditions
from dagwire._registry import plan_of
from dagwire._sites import is_ours, is_users
from dagwire_generated.builder import DECLARED_DAGS

Origin: TypeAlias = ModuleType | type | DagDef
"""What a trial makes again: a module by importing it, a class by wiring it, a DagDef's plan."""


class _Verdict(NamedTuple):
    dag_ids: set[str]
    changes: list[ChangingPart]


_verdicts: WeakKeyDictionary[Origin, _Verdict] = WeakKeyDictionary()
"""Kept so that a file that makes 100 Dags is not imported again for each of them."""


def report_changes(dag: type | DagDef, plan: DagPlan, *, remember: bool) -> None:
    """Report the parts of the plan that differ between trials."""
    origin = _importing_module() or _origin_of(dag, plan)
    verdict = _verdicts.get(origin) if origin else None
    if origin is None or (verdict and not verdict.changes and not remember):
        return
    snapshot, sites = snapshot_of([plan])
    passed = PassedBefore.of_dag(plan, snapshot) if remember else None
    if passed and passed.is_recorded():
        return
    # Record the pass before the trials. If they exceed Airflow's import timeout, the file then
    # loads at the next parse.
    if passed:
        passed.record()
    verdict = _verdicts[origin] = verdict or _judged(origin, snapshot)
    changes = list(_changes_of(plan.id, verdict))
    if passed and changes:
        passed.forget()
    report(*change_problems(changes, sites))


def _changes_of(dag_id: str, verdict: _Verdict) -> Iterator[ChangingPart]:
    for change in verdict.changes:
        has_other_id = change.part.name == DAG_ID and dag_id not in verdict.dag_ids
        if change.part.dag_id == dag_id or has_other_id:
            yield change._replace(part=change.part._replace(dag_id=dag_id))


def _judged(origin: Origin, snapshot: Snapshot) -> _Verdict:
    trials = ForkedTrials(partial(_rebuild, origin))
    first: BuildResult | None = BuildResult(snapshot, mistakes=0)
    if isinstance(origin, ModuleType):  # It may make more Dags than the one that we have seen.
        (first,) = trials([Conditions(time.time(), zone=None, seed=0)])
    dag_ids = {part.dag_id for part in snapshot}
    if first is None or (first.mistakes and not first.snapshot):
        warn_of_no_trial(dag_ids)
        return _Verdict(set(), [])
    changes = find_changes(first, trials)
    return _Verdict({part.dag_id for part in first.snapshot}, changes)


def _importing_module() -> ModuleType | None:
    """Return the user's module whose import has led to this call, if there is one."""
    if frame := importing_frame():
        module = sys.modules.get(frame.f_globals.get("__name__", ""))
        if _file_of(module) == frame.f_code.co_filename and _can_import_again(module):
            return module
    return None


def _origin_of(dag: type | DagDef, plan: DagPlan) -> Origin | None:
    if not isinstance(dag, DagDef) or dag in _verdicts:
        return dag
    for module in list(sys.modules.values()):
        if _file_of(module) == dag.site.code.co_filename and _can_import_again(module):
            if any(value is dag for value in held_by(module)):
                return module
    return dag if plan.params else None  # Its params' default factories can still be run again.


def _file_of(module: object) -> str | None:
    return vars(module).get("__file__") if type(module) is ModuleType else None


def _can_import_again(module: ModuleType | None) -> bool:
    """Return whether it is the user's source. A script or a notebook does more than define Dags."""
    file = _file_of(module) or ""
    name = module.__name__ if module and file else "__main__"
    if not file.endswith(".py") or name == "__main__" or is_ours(name):
        return False
    # A team may install its Dags as a package.
    return is_users(file) or name.partition(".")[0] in _packages_with_dags(len(DECLARED_DAGS))


@lru_cache(maxsize=1)
def _packages_with_dags(_count: int) -> set[str]:
    """Return the packages that declare a Dag class. The count only tells when to look again."""
    return {cls.__module__.partition(".")[0] for cls in DECLARED_DAGS.values()}


def _rebuild(origin: Origin) -> BuildResult:
    """Build the origin's Dags again. This runs inside a trial."""
    plans: list[DagPlan] = []
    failures = 0
    with collecting() as problems, collecting_plans() as seen:
        try:
            plans += map(plan_of, _made_again(origin))
        except (Exception, SystemExit):
            failures = 1
    return BuildResult(snapshot_of(plans + seen)[0], failures + len(problems))


def _made_again(origin: Origin) -> list[type | DagDef]:
    if isinstance(origin, DagDef):
        origin._plan = None
        return [origin]
    if isinstance(origin, ModuleType):
        return [value for value in held_by(_imported_again(origin)) if isinstance(value, DagDef)]
    module = sys.modules.get(origin.__module__)
    if module and _can_import_again(module) and vars(module).get(origin.__name__) is origin:
        return [getattr(_imported_again(module), origin.__name__)]
    return [origin]


def _imported_again(old: ModuleType) -> ModuleType:
    """Forget all of the user's modules, and import this one. Libraries stay as they are."""
    for name, module in list(sys.modules.items()):
        if _can_import_again(module):
            del sys.modules[name]
    with suppress(ImportError):
        if (spec := find_spec(old.__name__)) and spec.origin == old.__file__:
            return import_module(old.__name__)
    # Airflow and pytest import a file under a name by which Python cannot find it.
    spec = spec_from_file_location(old.__name__, old.__file__)
    assert spec and spec.loader
    new = sys.modules[old.__name__] = module_from_spec(spec)
    spec.loader.exec_module(new)
    return new
