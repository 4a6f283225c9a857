"""What the rest of the run gets from a fused task: results, skips, asset events, or a failure."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagwire._execution.exact_xcoms import store
from dagwire._execution.results import store_result, succeeded
from dagwire._execution.services import Outcome, Services
from dagwire._fusing.step_log import instance_name
from dagwire._model.assets import AssetEvent
from dagwire._model.fusion import SKIPPED_STEPS_KEY, Fusion
from dagwire._model.inputs import NEXT_PASS_KEY, RESULT_KEY

if TYPE_CHECKING:
    from dagwire._execution.tables.held import Held
    from dagwire._fusing.sweep import Sweep
    from dagwire._model.plan import TaskPlan

_MOST_FAILURES_NAMED = 5


def store_outputs(
    task: TaskPlan, fusion: Fusion, services: Services, sweep: Sweep, held: Held
) -> None:
    """Store what the steps that succeeded gave. A follower may read it even after a failure."""
    one_item = services.run.map_index >= 0 and not task.batch
    for id, key in fusion.results.items():
        result = sweep.results[id]
        values = [each.encoded for each in result.instances or [result] if each.state == "success"]
        if not values or not fusion.dag.tasks[id].options.get("do_xcom_push", True):
            continue
        value = values if result.instances and not one_item else values[0]
        held.write(value)
        if key == RESULT_KEY:
            store_result(task, services, value)
        else:
            store(services.xcoms, key, value)
    for entry in sweep.notable:
        step, index, _ = entry.key
        for key in entry.xcoms.keys() - {RESULT_KEY, NEXT_PASS_KEY}:
            owner = step if index < 0 or one_item else f"{step}.{index}"
            store(services.xcoms, f"{owner}.{key}", entry.xcoms[key])
    if fusion.hides_skips and (skipped := _skipped_exits(fusion, sweep)):
        services.xcoms.set(SKIPPED_STEPS_KEY, skipped)


def success(task: TaskPlan, fusion: Fusion, sweep: Sweep) -> Outcome:
    """Return the outcome of a task whose steps have all ended without a failure."""
    exits, steps = set(_skipped_exits(fusion, sweep)), set(fusion.steps)
    skipped = {id: None for id, awaited in fusion.strict_followers.items() if exits & {*awaited}}
    events: list[AssetEvent] = []
    for entry in sweep.notable:
        skipped |= {id: None for id in entry.details.get("skips", ()) if id not in steps}
        outlets = dict.fromkeys(fusion.dag.tasks[entry.key[0]].options.get("outlets", ()))
        events += map(AssetEvent, outlets, entry.details.get("events", ()))
    return succeeded(task, None, events, skipped)


def failure_message(fusion: Fusion, sweep: Sweep) -> str:
    """Name the steps and items that failed, on one line."""
    failed = sorted((e for e in sweep.notable if e.state == "failed"), key=lambda e: e.key[1])
    if not failed:
        step = next(id for id in fusion.last if sweep.results[id].state == "upstream_failed")
        return f"step {step!r} could not run, because a task before it has failed"
    named = [
        f"{instance_name(entry.key)} failed: {entry.details['error'].partition(chr(10))[0]}"
        for entry in failed[:_MOST_FAILURES_NAMED]
    ]
    others = len(failed) - len(named)
    return "; ".join(named) + (f"; and {others:,} more, named above" if others else "")


def _skipped_exits(fusion: Fusion, sweep: Sweep) -> list[str]:
    results = sweep.results
    return [
        id
        for id in fusion.exits
        if any(each.state == "skipped" for each in results[id].instances or [results[id]])
    ]
