"""Asks Airflow's own scheduler code what a trigger rule decides."""

from __future__ import annotations

from collections.abc import Iterable
from unittest.mock import Mock

from airflow.ti_deps.deps.trigger_rule_dep import TriggerRuleDep


def state_instead_of_running(rule: str, upstream_states: Iterable[str]) -> str | None:
    """Return the state that Airflow gives a task below such upstreams, or None if the task runs."""
    plain = {"get_needs_expansion.return_value": False, "is_setup": False, "is_teardown": False}
    ended = [
        Mock(task_id=f"upstream_{n}", state=state, task=Mock(task_id=f"upstream_{n}", **plain))
        for n, state in enumerate(upstream_states)
    ]
    task = Mock(
        trigger_rule=rule,
        upstream_list=[instance.task for instance in ended],
        upstream_task_ids={instance.task_id for instance in ended},
        **plain,
    )
    task.get_upstreams_only_setups.return_value = []
    task.get_closest_mapped_task_group.return_value = None
    instance = Mock(task=task, map_index=-1, region_index=-1)
    context = Mock(flag_upstream_failed=True, wait_for_past_depends_before_skipping=False)
    context.has_regions.return_value = False
    context.ensure_finished_tis.return_value = ended
    list(TriggerRuleDep()._get_dep_statuses(ti=instance, dep_context=context, session=Mock()))
    return instance.set_state.call_args.args[0].value if instance.set_state.called else None
