"""Runs a Dag for `dagwire run`, and keeps its results in the project."""

from __future__ import annotations

import os
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dagwire._execution.conf import params_from
from dagwire._execution.tables.places import LocalStore
from dagwire._memory.event_loop import outside_event_loop
from dagwire._memory.intervals import data_interval
from dagwire._memory.supplied import conf_from
from dagwire_codegen.running.resuming.choosing import refusal, reuse_for_only, reuse_for_resume
from dagwire_codegen.running.resuming.keeping_run import KeepingRun, Reuse
from dagwire_codegen.running.resuming.kept_results import Header, KeptResults
from dagwire_codegen.running.resuming.surroundings import digest_of
from dagwire_codegen.terminal.text import echo, paint

if TYPE_CHECKING:
    from dagwire._memory.observer import Observer
    from dagwire._memory.request import RunRequest
    from dagwire._memory.results import RunResult
    from dagwire._memory.world import World
    from dagwire._model.plan import DagPlan


def run_and_keep(
    plan: DagPlan,
    world: World,
    request: RunRequest,
    observer: Observer,
    project: Path,
    *,
    resume: bool,
    alone: bool,
) -> RunResult:
    """Run the Dag, reusing the last run's results if `resume`, or for `request.only` if `alone`.

    Raises DagError, before any task runs and with those results untouched, for a bad request.
    """
    alone = alone and request.only in plan.tasks  # The run reports an id that is not a task's.
    with closing(KeptResults(project, plan)) as kept, outside_event_loop():
        if resume or alone:
            kept.load()
        header, libraries = kept.header, _installed_libraries()
        if header and header.params_and_dates != _params_and_dates(plan, request, header.salt):
            target = plan.tasks.get(request.only or "")
            if alone and target and not set(target.upstream) <= request.mocks.keys():
                raise refusal(target, "the last run had other params or another date")
            _note("nothing is reused: the last run had other params or another date")
            header, kept.entries = None, {}
        elif header and alone:
            libraries = header.libraries  # The kept results still come from those.
        elif header and (gone := set(header.libraries).difference(libraries)):
            _note(f"nothing is reused: the last run had {min(gone)}, which is no longer installed")
            header, kept.entries = None, {}
        elif resume and not header:
            _note("nothing is reused: no earlier run of this Dag is kept")
        # Tasks may have put the run's id into the names of files, so a resumed run has the same.
        request = replace(request, run_id=header.run_id if header else None)
        salt = header.salt if header else os.urandom(16).hex()
        choose = reuse_for_only if alone else reuse_for_resume
        reuse: Reuse = choose(plan, world, request, kept, salt)
        run = KeepingRun(plan, world, request, observer, kept, reuse)
        params_and_dates = _params_and_dates(plan, request, salt)
        if kept.start(Header(run.info.run_id, salt, params_and_dates, libraries)):
            world.local_store = LocalStore(kept.tables)
        result = run.execute()
        run.drop_outdated()
    if run.edited:
        _note(f"reused, but edited since: {', '.join(run.edited)}. --resume would run them again")
    return result


def _params_and_dates(plan: DagPlan, request: RunRequest, salt: str) -> str:
    params = params_from(
        plan.params.defaults if plan.params else {}, conf_from(plan, request.params)
    )
    dates = request.logical_date, *data_interval(plan, request.logical_date)
    texts = [date and date.isoformat() for date in dates]
    return digest_of([sorted(params.items()), texts, request.partition_key], salt)


def _installed_libraries() -> list[str]:
    """Name each installed package with its version. `importlib.metadata` would slow every run."""
    names = []
    for folder in sys.path:
        with suppress(OSError):
            names += os.listdir(folder)
    return [name.removesuffix(".dist-info") for name in names if name.endswith(".dist-info")]


def _note(text: str) -> None:
    echo(paint(text, dim=True), err=True)
