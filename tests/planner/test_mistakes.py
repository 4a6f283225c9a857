"""Wiring mistakes, each reported at its own line and all in one go."""

import pytest

from dagwire import Bundle, DagError

TASKS = """
    from flow_ref import FlowRef

    @dataclass
    class Summary:
        rows: int
        tags: list[str]

    class Tasks:
        @Builder.Task
        def name(self) -> str: ...
        @Builder.Task
        def count(self) -> int: ...
        @Builder.Task
        def flag(self) -> bool: ...
        @Builder.Task
        def names(self) -> list[str]: ...
        @Builder.Task
        def summary(self) -> Summary: ...
        @Builder.Task
        def load(self, total: float, rate: float = 1.0) -> None: ...
        @Builder.Task
        def merge(self, counts: list[int]) -> None: ...
        @Builder.Task
        def keep(self, anything: Any) -> None: ...
"""


def wired(body, options=""):
    lines = "\n".join(f"            {line.strip()}" for line in body.strip().splitlines())
    return f"""{TASKS}
    @Builder.Dag({options})
    class Flow(Tasks):
        @wiring
        def flow(f: FlowRef) -> None:
{lines}
"""


def test_a_wrong_edge_names_both_ends_and_points_at_the_argument(project):
    error = project.assert_problems(
        wired("f.load(f.name())  # error: load() needs float for 'total', but name() returns str")
    )
    (problem,) = error.problems
    assert (problem.span.column, problem.span.end_column) == (16, 24)
    assert "name() is declared at" in str(problem)


def test_using_a_reference_as_its_value_is_reported_and_the_wiring_goes_on(project):
    project.assert_problems(
        wired("""
            n, names = f.count(), f.names()
            if n: pass  # error: exists only at run time
            n == 3  # error: compared
            f"{n}"  # error: put into text
            for _ in names: pass  # error: each(ref)
            n + 1  # error: computed with
            names[0]  # error: indexed
            n >> names  # error: f.after(first)
            f.summary().rows  # error: ref.get(lambda value: value.rows)
            f.load(f.flag)  # error: the task flag was not called
            f.mrege([1])  # error: did you mean 'merge'?
            f.merge()  # error: missing a required argument: 'counts'
            f.keep(anythin=1)  # error: did you mean 'anything'?
            f.after(n)  # error: does nothing on its own
            f.override(id="a").keep(f"{[n]}")  # error: cannot be put into text
            f.override(task_id="b").keep(1)  # error: write id=
            f.expand.override(id="c").keep(each([1]))  # error: expand must come last
        """)
    )


def test_literals_must_be_plain_data_of_the_right_type(project):
    project.assert_problems(
        wired("""
            f.load("1")  # error: needs float for 'total', but got str
            f.override(id="a").keep(lambda: 1)  # error: function has no JSON form
            with open(__file__) as file: f.override(id="b").keep(file)  # error: no JSON form
            f.override(id="c").merge([1, "2"])  # error: at `$[1]`
            f.override(id="d").merge([f.count()])  # error: needs gather()
            f.override(id="e").load(float("nan"))  # error: NaN
        """)
    )


def test_ids_must_be_distinct_and_acceptable_to_airflow(project):
    error = project.assert_problems(
        wired("""
            f.count()
            f.count()  # error: duplicate task id 'count'
            f.override(id="a b").name()  # error: may hold only
            f.group("g" * 200).override(id="t" * 60).name()  # error: 261 characters
            f.group("a.b")  # error: may hold only
            f.group("count")  # error: duplicate id
        """)
    )
    assert "the first is at" in str(error)


def test_the_wiring_table_is_checked_without_a_type_checker(project):
    project.assert_problems(
        wired("""
            n, s, names, summary = f.count(), f.name(), f.names(), f.summary()
            o = lambda id: f.override(id=id)
            o("a").merge(gather([n, 2, s]))  # error: in item 2
            o("b").load(gather([n]))  # error: gather() gives a list
            o("c").expand.load(each(names))  # error: in each item
            o("d").expand.load(each(s))  # error: each() takes a list
            o("e").expand.load(n)  # error: nothing to map over
            o("f").load(each([1.0]))  # error: needs .expand
            o("g").load(summary.get(lambda s: s.row))  # error: did you mean 'rows'?
            o("h").load(summary.get(lambda s: s.tags[0]))  # error: is str
            o("i").load(summary.get(lambda s: s.rows + 1))  # error: computed with
            summary.get(lambda s: 0 if s.rows is None else s.rows)  # error: only reads fields
            o("j").when(n).name()  # error: when() needs bool
            o("k").when(True).name()  # error: plain `if`
            o("l").when(n.equals("1")).name()  # error: can never equal
            o("m").load(variable("rate"))  # error: Variable 'rate' is str
            o("n").load(variable("rate", float, default="x"))  # error: the default of
            o("p").keep(f.params)  # error: has no params
        """)
    )


def test_a_rule_that_can_run_without_a_value_needs_an_optional_parameter(project):
    project.assert_problems(
        wired("""
            n, m, names = f.count(), f.override(id="m").count(), f.names()
            f.override(trigger_rule="all_done").load(n)  # error: `float | None`
            f.override(id="ok", trigger_rule="all_done").load(1.0, rate=n)
            f.override(id="only", trigger_rule="one_success").load(n)
            f.override(trigger_rule="one_success").merge(gather([n, m]))  # error: items be None
            f.override(trigger_rule="all_done").expand.keep(each(names))  # error: to map over
            f.override(id="down").teardown.load(n)  # error: teardown lets
        """)
    )


def test_shapes_that_airflow_cannot_run_are_refused(project):
    project.assert_problems(
        wired("""
            flag, up = f.flag(), f.setup.count()
            alert = f.on_failure.name()
            f.after(alert).names()  # error: takes no downstream
            f.after(up).override(trigger_rule="all_done").summary()  # error: follows the setup
            f.when(flag).teardown.keep(1)  # error: never skips a teardown
            f.when(flag).override(trigger_rule="always").merge([])  # error: before its when()
            f.override(id="q", do_xcom_push=False).count(); pass
            f.load(f.override(id="r", do_xcom_push=False).count())  # error: do_xcom_push=False
            f.setup.teardown.override(id="both").name()  # error: only one of
            g = f.group("g")
            g.after(g).override(id="early").name()  # error: has no tasks yet
            g.name()
        """)
    )


def test_an_alert_cannot_be_paired_with_fail_fast(project):
    body = "f.count()\nf.on_failure.name()  # error: on_failure_callback"
    project.assert_problems(wired(body, "fail_fast=True"))


def test_a_task_that_is_never_called_is_an_error_unless_inherited(project):
    project.assert_problems(f"""{TASKS}
    @Builder.Dag
    class Flow(Tasks):
        @Builder.Task
        def forgotten(self) -> None: ...  # error: never called
        @wiring
        def flow(f: FlowRef) -> None:
            if f.count(): pass  # error: only at run time
    """)


def test_signatures_that_cannot_travel_are_refused_at_the_parameter(project):
    project.assert_problems("""
    from flow_ref import FlowRef
    if TYPE_CHECKING:
        from decimal import Decimal
    class Opaque: ...

    @Builder.Dag
    class Flow:
        @Builder.Task
        def a(self) -> list[Opaque]: ...  # error: register_codec
        @Builder.Task
        def b(self, amount: "Decimal") -> None: ...  # error: cannot be resolved
        @wiring
        def flow(f: FlowRef) -> None:
            f.a()
            f.b(1)
    """)


def test_an_exception_in_the_wiring_is_reported_at_its_line(project):
    project.assert_problems(wired("f.count()\n{}['region']  # error: raised KeyError"))


def test_options_on_a_class_without_wiring_are_refused(project):
    project.assert_problems("""
    @Builder.Dag(id="python_dag", schedule="@daily")  # error: nothing would read schedule=
    class Flow:
        @Builder.Task(retries=1)  # error: nothing would read retries=
        def a(self) -> None: ...
    """)


def test_a_wiring_without_its_decorator_is_not_taken_for_handlers(project):
    project.assert_problems("""
    from flow_ref import FlowRef
    @Builder.Dag
    class Flow:
        @Builder.Task
        def a(self) -> None: ...
        def flow(f: FlowRef) -> None:  # error: put @wiring above it
            f.a()
    """)


SMALL = """
    from flow_ref import FlowRef

    @Builder.Dag(id="small")
    class Flow:
        @Builder.Task
        def a(self, n: int = 1) -> list[int]:
            return [n]
        # more
        @wiring
        def flow(f: FlowRef) -> None:
            f.a()
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("n: int", "n: float"),
        ("n: int = 1", "m: int = 1"),
        ("n: int = 1", "n: int"),
        ("self, n", "self, *, n"),
        ("list[int]", "list[str]"),
        ("def a(", "def b("),
        ('"small"', '"large"'),
        ("# more", "@Builder.Task\n        def b(self) -> None: ..."),
    ],
)
def test_a_twin_that_has_fallen_behind_is_a_build_error(project, old, new):
    project.write(SMALL)
    module = project.load(SMALL.replace(old, new), generate=False)
    with pytest.raises(DagError, match=r"flow.py:\d+:\d+: error: .*run `dagwire gen`"):
        Bundle(module.Flow)


def test_editing_a_body_or_a_default_leaves_the_twin_good(project):
    project.write(SMALL)
    module = project.load(SMALL.replace("[n]", "[n, n]").replace("= 1", "= 2"), generate=False)
    assert Bundle(module.Flow).get_task_handler("small", "a")() == [2, 2]
