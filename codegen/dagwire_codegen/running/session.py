"""One `dagwire run`, from loading the project to the last line printed."""

from __future__ import annotations

import atexit
import gc
import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

import click

from dagwire._execution.secrets import masked_value
from dagwire._memory.request import RunRequest
from dagwire._memory.results import RunResult, TaskResult
from dagwire._memory.stopping import stop_attempts
from dagwire._memory.world import World
from dagwire._model.plan import DagPlan
from dagwire._packed.process import leave
from dagwire._problems import shown_path
from dagwire_codegen.loading import load_project, top_folder
from dagwire_codegen.process import collecting_rarely, stopping_gently
from dagwire_codegen.running.arguments import RunOptions, request_from, world_from
from dagwire_codegen.running.console import console
from dagwire_codegen.running.printer import RunPrinter
from dagwire_codegen.running.resuming.run_and_keep import run_and_keep
from dagwire_codegen.sources import project_around
from dagwire_codegen.terminal.streams import print_json, stdout_to_stderr
from dagwire_codegen.terminal.text import echo, paint


def run_dag(
    path: Path, dag_id: str | None, arguments: RunOptions, *, debug: bool, as_json: bool
) -> bool:
    """Load the project, run one of its Dags and print it. Returns whether the run succeeded."""
    world = world_from(arguments)
    until_exit = ExitStack()
    atexit.register(until_exit.close)  # Before the project's own hooks, so that it runs after them.
    # Masking starts before the import, because a module may hand sys.stderr to its own logger.
    with stdout_to_stderr() if as_json else nullcontext(), console(world) as status:
        with _sparing_airflows_objects() if arguments.operators else nullcontext():
            project = load_project(path, refresh=True, remember_trials=True)
        for twin in project.refreshed:
            echo(paint(f"refreshed {shown_path(str(twin))}", dim=True), err=True)
        plan, *others = project.dags(dag_id)
        if others:
            ids = ", ".join(each.id for each in (plan, *others))
            raise click.UsageError(f"there is more than one Dag; choose with --dag: {ids}")
        project.enter(plan.id)
        world.dags.update(project.registry.plans)
        request = request_from(arguments, plan)
        printer = RunPrinter(plan, world, status, debug)
        began = time.perf_counter()
        with _logging_to_stderr(), stopping_gently(stop_attempts):
            result = _run(path, plan, world, request, printer, arguments)
        printer.summarize(result, time.perf_counter() - began)
    if as_json:
        tasks = {id: _as_json(task, world) for id, task in result.tasks.items()}
        print_json({"state": result.state, "tasks": tasks})
    if world.secrets and sys.stdout is sys.__stdout__:
        _keep_masking(until_exit, world, as_json)
    succeeded = result.state == "success"
    if printer.saw_timeout and _has_stragglers():
        leave(0 if succeeded else 1)
    return succeeded


@contextmanager
def _sparing_airflows_objects() -> Iterator[None]:
    """Keep the cycle collector away from what the block imports, also when the process exits.

    Collecting among Airflow's objects would take a third of a short run.
    """
    with collecting_rarely():
        yield
        gc.freeze()


def _run(
    path: Path,
    plan: DagPlan,
    world: World,
    request: RunRequest,
    printer: RunPrinter,
    arguments: RunOptions,
) -> RunResult:
    if arguments.replay and arguments.airflow:
        # Loaded here, so that other runs start without an HTTP client.
        from dagwire_codegen.running.replaying.airflow_api import AirflowRun
        from dagwire_codegen.running.replaying.replay import replay

        there = AirflowRun(arguments.airflow, plan.id, arguments.replay)
        return replay(plan, world, request, printer, there)
    top = top_folder(path)
    project = project_around(top) or top
    resume, alone = arguments.resume, bool(arguments.only)
    return run_and_keep(plan, world, request, printer, project, resume=resume, alone=alone)


def _as_json(task: TaskResult, world: World) -> dict[str, object]:
    shown = {"state": task.state, "value": masked_value(task.encoded, world.secrets)}
    return shown | {"reused": True} if task.reused else shown


def _keep_masking(stack: ExitStack, world: World, as_json: bool) -> None:
    """Mask what exit hooks and leftover threads print after the run."""
    if as_json:
        stack.enter_context(stdout_to_stderr())
    stack.enter_context(console(world))
    for start_masking in world.on_secrets:
        start_masking()


def _has_stragglers() -> bool:
    """Whether Python would wait at exit for a thread, which a task's timeout cannot stop."""
    is_whole_process = sys.stdout is sys.__stdout__
    return is_whole_process and sum(not thread.daemon for thread in threading.enumerate()) > 1


@contextmanager
def _logging_to_stderr() -> Iterator[None]:
    """Log to stderr at INFO, as on Airflow, unless the project has set up logging itself."""
    handler = logging.StreamHandler(sys.stderr)
    logging.basicConfig(
        level=logging.INFO, format="%(levelname)s %(name)s: %(message)s", handlers=[handler]
    )
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
