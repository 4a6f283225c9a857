"""Mapping, branching, groups, setups, teardowns and alerts."""

import pytest

from tests.conformance.targets import Start, read
from tools.local_airflow import wait_for

MAPPING = Start("graphs", "mapping")
SHRINKING = Start("graphs", "shrinking")
BRANCHING = Start("graphs", "branching")
GROUPS = Start("graphs", "groups")
TEARDOWNS = [Start("graphs", "teardowns", {"failing": f}) for f in ("work", "setup", "teardown")]
CALM = Start("graphs", "alerts")
RAISED = Start("graphs", "alerts", {"how": "raise"})
KILLED = Start("graphs", "alerts", {"how": "kill"})


def test_a_reducer_gets_a_list_in_index_order_with_none_in_place(target):
    values = target.finished(MAPPING).values
    assert (values["three"], values["reduce"]) == ([1, None, 3], "[1, None, 3]")


def test_mapping_over_a_mapped_task(target):
    assert target.finished(MAPPING).values["chained"] == ["0:1!", "1:None!", "2:3!"]


def test_mapping_over_one_item_of_a_param_still_gives_a_list(target):
    assert target.finished(MAPPING).values["reduce_one"] == [5]


def test_mapping_over_part_of_a_result(target):
    assert target.finished(MAPPING).values["part"] == [7]


def test_mapping_over_no_items_skips_the_task_and_its_reducer(target):
    states = target.finished(MAPPING).states
    assert (states["none"], states["reduce_none"]) == ("skipped", "skipped")


def test_the_last_list_of_a_cross_product_varies_fastest(target):
    assert target.finished(MAPPING).values["crossed"] == ["0:1a", "1:1b", "2:2a", "3:2b"]


def test_each_item_has_its_own_retries(target):
    assert target.finished(MAPPING).tries["flaky"] == [1, 2]


def test_one_item_that_skips_or_fails_stops_the_reducer(target):
    states = target.finished(MAPPING).states
    assert (states["skips"], states["reduce_skips"]) == (["success", "skipped"], "skipped")
    assert (states["fails"], states["reduce_fails"]) == (["success", "failed"], "upstream_failed")


def test_an_instance_whose_item_is_gone_after_a_clear_is_removed(server):
    run = server.finished(SHRINKING).run
    server.airflow.set_variable(server.named("sizes"), "[9]")
    run.clear("listed", "same")
    assert read(run).states["same"] == ["success", "removed"]


def test_only_the_branch_whose_condition_holds_runs(target):
    run = target.finished(BRANCHING)
    assert [run.states[t] for t in ("quick", "below_quick", "full")] == ["skipped"] * 2 + [
        "success"
    ]
    assert (run.values["join"], run.state) == ("(None, 2)", "success")


def test_a_false_condition_skips_whatever_the_rule_and_nothing_else(target):
    run = target.finished(BRANCHING)
    assert run.states["refused"] == run.states["refused_any_rule"] == "skipped"
    assert run.states["refused_mapped"] in ("skipped", ["skipped"])  # Expanded yet, or not.
    assert (run.values["refuse"], run.values["beside"]) == (False, 3)


def test_conditions_on_a_param_and_on_a_variable(target):
    states = target.finished(BRANCHING).states
    assert (states["by_param"], states["by_variable"]) == ("skipped", "success")


def test_clearing_a_skipped_task_does_not_run_it(server):
    run = server.finished(BRANCHING).run
    ended = run.instance("refused")["end_date"]
    run.clear("refused", "refused_any_rule", "quick")
    wait_for(lambda: run.instance("refused")["end_date"] not in (None, ended), "a new verdict")
    again = read(run)
    for task_id in ("refused", "refused_any_rule", "quick"):
        assert (again.states[task_id], again.values[task_id]) == ("skipped", None)


def test_groups_prefix_ids_and_run_in_order(target):
    clocks = target.finished(GROUPS).values
    assert sorted(clocks, key=clocks.get) == ["first", "outer.clock", "outer.inner.clock", "last"]


@pytest.mark.parametrize(
    ("start", "states", "deleted", "outcome"),
    [
        (TEARDOWNS[0], "success failed success", "teardown of setup", "failed"),
        (TEARDOWNS[1], "failed upstream_failed upstream_failed", None, "failed"),
        (TEARDOWNS[2], "success success failed", None, "success"),
    ],
    ids=["work fails", "setup fails", "teardown fails"],
)
def test_a_teardown_follows_its_setup_and_never_decides_the_run(
    target, start, states, deleted, outcome
):
    run = target.finished(start)
    assert [run.states[task_id] for task_id in ("create", "work", "delete")] == states.split()
    assert (run.values["delete"], run.state) == (deleted, outcome)


def test_an_alert_is_skipped_when_nothing_fails(target):
    run = target.finished(CALM)
    assert (run.states["page"], run.state) == ("skipped", "success")


def test_an_alert_runs_after_a_failure_and_the_run_stays_failed(target):
    run = target.finished(RAISED)
    assert run.states == {"work": "failed", "same": "upstream_failed", "page": "success"}
    assert run.state == "failed"


def test_a_task_killed_with_sigkill_still_alerts_and_the_run_is_failed(server):
    run = server.finished(KILLED)
    assert run.states == {"work": "failed", "same": "upstream_failed", "page": "success"}
    assert (run.values["page"], run.state) == ("paged", "failed")
