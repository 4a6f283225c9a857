"""Finds the packages that a Dag's tables and store need, and that the bundle lacks.

No task imports them by name. This runs in the rehearsal, which has only what a worker has.
"""

from __future__ import annotations

from collections.abc import Iterator

from dagwire._execution.storage import storage_driver
from dagwire._execution.tables.places import local_path
from dagwire._model.operator import OperatorBody
from dagwire._model.plan import DagPlan
from dagwire._problems import Problem
from dagwire._sites import Site
from dagwire._values.codec import codec_for
from dagwire._values.tables.kind import MissingLibraryError, kind_named


def missing_for_tables(plan: DagPlan) -> Iterator[Problem]:
    """Yield a problem for each kind of table, and for a store, that no task could use."""
    first_use: dict[str, Site | None] = {}
    for task in reversed(plan.tasks.values()):
        if not isinstance(task.body, OperatorBody):
            signature = task.body.signature
            for declared in (signature.returns, *(each.type for each in signature.data.values())):
                first_use |= dict.fromkeys(codec_for(declared).stored_kinds, task.body.site)
    for kind, site in sorted(first_use.items()):
        try:
            kind_named(kind)
        except MissingLibraryError as error:
            yield Problem(error.why, site, fix=error.fix)
        except ImportError as error:
            yield Problem(str(error), site, fix="add it to the project's dependencies")
    store = plan.options.get("store")
    if first_use and store and isinstance(store.url, str) and local_path(store.url) is None:
        try:
            storage_driver(store.url)
        except (ImportError, ValueError) as error:
            message = f"no task can reach the store of Dag {plan.id!r}: {error}"
            fix = "list universal-pathlib and the store's driver in the project's dependencies"
            yield Problem(message, plan.option_sites.get("store", plan.site), fix=fix)
