"""Skips, failures, retries, callbacks, reschedules, deferrals and questions."""

from importlib.metadata import version

import pytest
from packaging.version import Version

from tests.conformance.dags.endings import MOMENT
from tests.conformance.targets import Start, read
from tools.local_airflow import AirflowError

# The slowest runs come first, so that their waits overlap with the others' work.
DEFERRING = Start("endings", "deferring", events={"until_moment": MOMENT, "mapped": MOMENT})
RESCHEDULING = Start("endings", "rescheduling")
ASKING = Start("endings", "asking", answers={"answered": "hold"})
ENDINGS = Start("endings", "endings")
CALLBACKS = Start("endings", "callbacks")


def ending(run, task_id):
    return run.states[task_id], run.tries[task_id]


def test_skip_skips_the_task_and_what_follows(target):
    run = target.finished(ENDINGS)
    assert (ending(run, "skip"), run.states["below_skip"]) == (("skipped", 1), "skipped")
    run.assert_logged("skip", "nothing to do")


def test_fail_uses_no_retry(target):
    run = target.finished(ENDINGS)
    assert ending(run, "fail") == ("failed", 1)
    run.assert_logged("fail", "no use going on")


def test_an_error_is_retried_until_no_retry_is_left(target):
    run = target.finished(ENDINGS)
    assert (ending(run, "flaky"), ending(run, "hopeless")) == (("success", 2), ("failed", 2))
    run.assert_logged("hopeless", "RuntimeError", "something else")


def test_retry_sets_its_own_delay(target):
    assert ending(target.finished(ENDINGS), "retry") == ("success", 2)


def test_retry_with_none_left_fails(target):
    assert ending(target.finished(ENDINGS), "retry_with_none_left") == ("failed", 1)


def test_a_negative_delay_fails_the_task(target):
    target.finished(ENDINGS).assert_failed("backwards", "Retry(after=)")


def test_execution_timeout_stops_the_body(target):
    target.finished(ENDINGS).assert_failed("slow", "TaskTimeoutError")


def test_a_retry_policy_decides_from_the_exception(target):
    run = target.finished(ENDINGS)
    assert [ending(run, f"policy_{it}") for it in ("retries", "fails", "skips", "abstains")] == [
        ("success", 2),
        ("failed", 1),
        ("skipped", 1),
        ("success", 2),
    ]


def test_each_try_runs_the_callback_for_how_it_ended(target):
    run = target.finished(CALLBACKS)
    wanted = {
        "recovers": ["retry callback of recovers, try 1", "success callback of recovers, try 2"],
        "fails": ["failure callback of fails, try 1"],
    }
    for task_id, lines in wanted.items():
        run.assert_logged(task_id, *lines)
        assert run.log(task_id).count(f"callback of {task_id},") == len(lines)


def test_a_callback_that_raises_is_logged_and_changes_nothing(target):
    run = target.finished(CALLBACKS)
    run.assert_logged("explodes", "the callback exploded")
    assert (run.states["explodes"], run.values["explodes"]) == ("success", 1)


def test_reschedule_calls_the_task_again_within_one_try(target):
    # Each mapped instance counts its calls in a task state of its own.
    assert target.finished(RESCHEDULING).values["poll"] == [{"calls": 2, "try": 1}] * 2


def test_reschedule_gives_up_at_its_timeout(target):
    target.finished(RESCHEDULING).assert_failed("in_vain", "TaskTimeoutError")


def test_defer_comes_back_with_the_triggers_event_and_the_same_inputs(target):
    resumed = target.finished(DEFERRING).values["until_moment"]
    assert resumed == {"event": "2026-01-02T03:04:05Z", "note": "wired", "try": 1}


def test_a_mapped_instance_comes_back_with_its_own_item(target):
    assert [each["note"] for each in target.finished(DEFERRING).values["mapped"]] == ["a", "b"]


def test_defer_gives_up_at_its_timeout(target):
    target.finished(DEFERRING).assert_failed("too_long", "TaskTimeoutError")


def test_a_bad_trigger_fails_the_task_and_is_named(target):
    run = target.finished(DEFERRING)
    run.assert_failed("not_a_path", "DateTime Trigger")
    run.assert_failed("no_such_trigger", "NoSuchTrigger")
    run.assert_failed("missing_arguments", "DateTimeTrigger")


def test_trigger_arguments_that_cannot_be_sent_fail_the_task(target):
    target.finished(DEFERRING).assert_failed("unsendable", "moment", "function")


def test_ask_comes_back_with_the_answer(target):
    run = target.finished(ASKING)
    assert (run.values["answered"], run.tries["answered"]) == ("hold", 1)


def test_ask_gives_up_at_its_timeout(target):
    target.finished(ASKING).assert_failed("ignored", "TaskTimeoutError")


def test_a_question_with_no_options_fails_the_task(target):
    target.finished(ASKING).assert_failed("no_options", "Ask(options=)")


def test_an_answer_that_was_not_offered_never_reaches_the_body(target):
    start = Start("endings", "asking", answers={"answered": "burn"})
    # Before Airflow 3.3 the server takes any answer, so it is the task that refuses it.
    if target.name == "memory" or Version(version("apache-airflow-core")) < Version("3.3"):
        target.finished(start).assert_failed("answered", "'burn'")
    else:
        run = target.started(start)
        with pytest.raises(AirflowError, match="burn"):
            run.answer("answered", "burn")
        run.answer("answered", "ship")
        assert read(run).values["answered"] == "ship"
