"""Shapes in which an order, a condition or a trigger rule could be lost."""

import warnings

import pytest

from dagwire import DagDef, TaskDef, each, gather, variable
from dagwire._registry import plan_of
from dagwire.airflow import to_dag
from dagwire.testing import run
from tests.planner.shapes import add, decide, refused, upstream, work
from tests.serialization.compare import load

SHAPES = {
    "itself": lambda outer, inner: (inner, inner),
    "on the group around it": lambda outer, inner: (outer, inner),
    "on a group inside it": lambda outer, inner: (inner, outer),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rule", ["all_success", "none_failed"])
@pytest.mark.parametrize("value", [True, False])
def test_a_condition_on_an_empty_group_acts_as_if_the_group_had_a_task(shape, rule, value):
    def last_state(filled):
        dag = DagDef("d")
        outer = dag.group("outer")
        inner = outer.group("inner")
        guarded, awaited = SHAPES[shape](outer, inner)
        guarded.when(decide(dag, value))
        if filled:
            add(inner, "work")
        add(dag, "last", awaited, trigger_rule=rule)
        load(dag)
        return run(dag)["last"].state

    assert last_state(False) == last_state(True)
    assert (last_state(False) == "skipped") == (not value and rule == "all_success")


def test_order_passes_through_a_long_row_of_empty_groups():
    dag = DagDef("d")
    previous = add(dag, "first")
    for number in range(1100):
        previous = dag.group(f"g{number}").depends_on(previous)
    add(dag, "last", previous)
    assert upstream(dag, "last") == {"first"}


def test_waiting_for_a_group_includes_the_tasks_that_join_it_later(project):
    module = project.load("""
        from flow_ref import FlowRef

        @Builder.Dag
        class Flow:
            @Builder.Task
            def work(self) -> None: ...

            @wiring
            def flow(f: FlowRef, regions: tuple[str, ...] = ()) -> None:
                loads = f.group("loads")
                f.after(loads).override(id="publish").work()
                loads.override(id="uk").work()
                loads.after(loads).override(id="check").work()
                loads.override(id="us").work()
                [f.override(id=region).optional() for region in regions]

            @Builder.Task
            def optional(self) -> None: ...
    """)
    assert upstream(module.Flow, "publish") == {"loads.check", "loads.us"}
    assert upstream(module.Flow, "loads.check") == {"loads.uk"}


def test_a_teardown_with_no_after_waits_for_all_the_work_below_its_setup():
    dag = DagDef("d")
    db = add(dag, "create").setup()
    add(dag, "export", inputs=[add(dag, "fill", inputs=[db])])
    add(dag, "drop", inputs=[db]).teardown()
    assert upstream(dag, "drop") == {"create", "export"}


def test_a_teardown_waits_for_the_users_that_its_after_left_out_and_no_others():
    dag = DagDef("d")
    db = add(dag, "create").setup()
    fill = add(dag, "fill", inputs=[db])
    add(dag, "report", fill)
    add(dag, "export", inputs=[db])
    group = dag.group("checks").depends_on(db)
    add(group, "second", add(group, "first"))
    drop = add(dag, "drop", fill, inputs=[db]).teardown()
    add(dag, "confirm", drop, inputs=[db])
    assert upstream(dag, "drop") == {"create", "fill", "export", "checks.second"}


def test_an_inner_resource_is_torn_down_before_the_one_that_it_is_made_in():
    dag = DagDef("d")
    cluster = add(dag, "cluster").setup()
    add(dag, "stop", inputs=[cluster]).teardown()
    db = add(dag, "create", inputs=[cluster]).setup()
    add(dag, "query", inputs=[db])
    add(dag, "drop", inputs=[db]).teardown()
    assert list(plan_of(dag).tasks) == ["cluster", "create", "query", "drop", "stop"]
    assert "drop" in upstream(dag, "stop")


def test_a_teardown_that_follows_nothing_is_refused():
    dag = DagDef("d")
    add(dag, "work")
    add(dag, "clean").teardown()
    refused(dag, "follows nothing, so it would run first")


@pytest.mark.parametrize("rule", ["one_failed", "all_failed", "all_skipped"])
def test_a_rule_that_watches_nothing_is_refused(rule):
    dag = DagDef("d")
    add(dag, "page", dag.group("empty"), trigger_rule=rule)
    refused(dag, "no upstream, so it would always run")


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("all_failed", "never run"),
        ("all_skipped", "never run"),
        ("none_failed_min_one_success", "always counts as the one success"),
    ],
)
def test_a_rule_that_the_deciding_task_defeats_is_refused(rule, text):
    dag = DagDef("d")
    add(dag, "last", add(dag, "first"), trigger_rule=rule).when(decide(dag, True))
    refused(dag, text)


def test_a_join_that_a_skipped_setup_would_overrule_is_refused():
    dag = DagDef("d")
    cluster = add(dag, "create").setup().when(decide(dag, False))
    big = add(dag, "big", cluster)
    add(dag, "join", big, add(dag, "small"), trigger_rule="none_failed")
    refused(dag, "whenever a when.. skips the setup 'create'")
    add(dag, "delete", big, cluster).teardown()
    assert run(dag)["join"].state == "success"


def test_a_path_that_leaves_a_group_and_comes_back_is_refused():
    dag = DagDef("d")
    outer = dag.group("outer")
    inner = outer.group("inner")
    add(inner, "write", add(outer, "double", add(inner, "read")))
    refused(dag, "outer.inner -> outer.double -> outer.inner")


def test_two_empty_groups_that_wait_for_each_other_are_a_cycle():
    dag = DagDef("d")
    a, b = dag.group("a"), dag.group("b")
    add(dag, "last", a.depends_on(b.depends_on(a)))
    refused(dag, "is in a cycle")


def test_an_alert_leaves_a_group_that_its_edges_would_put_in_a_cycle():
    dag = DagDef("d")
    ingest = dag.group("ingest")
    add(ingest, "load")
    add(ingest, "page").on_failure()
    add(dag, "publish", ingest)
    assert "ingest.page" in load(dag).task_group.children
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message=".*cycle")
        (converted := to_dag(dag)).check_cycle()
    assert converted.task_dict["ingest.page"].upstream_task_ids == {"ingest.load", "publish"}


@pytest.mark.timeout(20)
def test_nested_gathers_are_checked_once_each():
    dag = DagDef("d")
    value = add(dag, "first").result
    for _ in range(40):
        value = gather([value]).get(lambda items: items[0])
    add(dag, "last", inputs=[value])
    assert run(dag)["last"].state == "success"


@pytest.mark.timeout(60)
def test_a_gather_that_doubles_at_every_level_is_refused():
    dag = DagDef("d")
    value = add(dag, "first").result
    for _ in range(40):
        value = gather([value, value]).get(lambda items: items[0])
    add(dag, "last", inputs=[value])
    refused(dag, "references")


def test_a_dag_that_is_renamed_is_planned_again():
    dag = DagDef("d")
    add(dag, "work")
    plan_of(dag)
    dag.id = "other"
    assert plan_of(dag).id == plan_of(dag).tasks["work"].dag_id == "other"


@pytest.mark.parametrize(
    "options",
    [
        {"queue": "q" * 257},
        {"pool": "p" * 257},
        {"owner": "o" * 2001},
        {"task_display_name": "a\0b"},
        {"executor_config": {"args": ["a\0b"]}},
        {"doc_md": "half of \udc80"},
        {"pool": ""},
        {"priority_weight": 2**31 - 1},
    ],
    ids=lambda options: next(iter(options)),
)
def test_an_option_that_airflows_columns_cannot_hold_is_refused(options):
    dag = DagDef("d")
    add(dag, "second", add(dag, "first", **options))
    refused(dag, next(iter(options)))


def test_the_greatest_weight_is_allowed_where_nothing_is_added_to_it():
    dag = DagDef("d")
    add(dag, "second", add(dag, "first", priority_weight=2**31 - 1, weight_rule="absolute"))
    assert load(dag).task_dict["first"].priority_weight == 2**31 - 1


def use(item: dict[str, str] | str) -> None: ...


def test_mapping_over_a_secret_variable_is_refused():
    task = TaskDef("use", use).inputs(each(variable("api_tokens", list[str])))
    refused(DagDef("d").add_task(task), "'api_tokens' is a secret")


def test_a_list_with_a_secret_inside_is_not_stored():
    task = TaskDef("use", use).inputs(each(variable("accounts", list[dict[str, str]])))
    dag = DagDef("d").add_task(task)
    assert run(dag, variables={"accounts": [{"user": "someone"}]}).state == "success"
    added = run(dag, variables={"accounts": [{"password": "hunter22"}]})["use__each_item"]
    assert (added.state, added.value) == ("failed", None)
    assert "holds a secret" in str(added.error)


def test_a_condition_on_a_secret_variable_stores_only_its_answer():
    task = TaskDef("work", work).when(variable("api_token").equals(""))
    result = run(DagDef("d").add_task(task), variables={"api_token": "hunter22"})
    assert result["work__when"].value is False


def test_a_doc_file_is_read_from_beside_the_source_for_both_targets(project):
    (project.folder / "about.md").write_bytes("\ufeff# Café\r\n".encode())
    module = project.load("""
        from dagwire import DagDef
        dag = DagDef("d").config("doc_md", "about.md")
        dag.group("g", doc_md="about.md")
        lost = DagDef("lost").config("doc_md", "lost.md")
    """)
    for dag in (load(module.dag), to_dag(module.dag)):
        assert dag.doc_md == dag.task_group.children["g"].doc_md == "# Café\n"
    refused(module.lost, "doc_md names a file that cannot be read")
