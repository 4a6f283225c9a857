"""The class style: what a wiring records, and how it runs."""

import subprocess
import sys
from datetime import timedelta

import pytest

from dagwire import Bundle, DagDef, DagError, TaskDef
from dagwire._discovery import discover
from dagwire._packed.records import record_task
from dagwire._registry import plan_of
from dagwire.testing import run

SALES = """
    from flow_ref import FlowRef
    print("imported")

    @dataclass
    class Params:
        region: str = "uk"

    @Builder.Dag(id="sales", params=Params, task_defaults=Builder.Task(retries=1, owner="data"))
    class Flow:
        calls = 0

        @Builder.Task(retries=3, retry_delay="PT1M")
        def extract(self, region: str, client: Client) -> list[int]:
            self.calls += 1
            return [self.calls, len(region)]

        @Builder.Task(id="sum")
        async def total(self, ctx: Context, params: list[int], /, *, ds: float = 1.0) -> float:
            self.calls += 1
            return sum(params) * ds * self.calls

        @wiring
        def flow(f: FlowRef) -> None:
            orders = f.override(retries=5).extract(f.params.get(lambda p: p.region))
            f.total(orders, ds=0.5)

    if __name__ == "__main__":
        print(FlowRef.DAG_ID, list(FlowRef.build().tasks))
"""


def upstreams(dag):
    return {id: set(task.upstream) for id, task in plan_of(dag).tasks.items()}


def test_each_task_runs_on_a_fresh_instance_with_what_was_wired(project):
    result = run(project.load(SALES).Flow, params={"region": "north"})
    assert (result.state, result["extract"].value, result["sum"].value) == ("success", [1, 5], 3.0)


def test_call_site_beats_method_beats_defaults_and_nothing_else_is_lowered(project):
    tasks = plan_of(project.load(SALES).Flow).tasks
    delay = timedelta(minutes=1)
    assert tasks["extract"].options == {"retries": 5, "retry_delay": delay, "owner": "data"}
    assert tasks["sum"].options == {"retries": 1, "owner": "data"}


def test_a_task_stays_an_ordinary_method(project):
    assert project.load(SALES).Flow().extract("abc", None) == [1, 3]


def test_dag_gives_the_configuration_and_build_the_wired_dag(project):
    twin = project.load(SALES).FlowRef
    assert (twin.DAG_ID, twin.dag().id, twin.dag().tasks) == ("sales", "sales", {})
    assert list(twin.build().tasks) == ["extract", "sum"]


def test_running_the_file_as_a_script_imports_it_once(project):
    project.write(SALES)
    printed = subprocess.check_output([sys.executable, project.folder / "flow.py"], text=True)
    assert printed == "imported\nsales ['extract', 'sum']\n"


def test_both_styles_make_the_same_plan(project):
    module = project.load(SALES)
    dag = module.FlowRef.dag()
    region = dag.params.get(lambda p: p.region)
    extract = TaskDef("extract", module.Flow.extract).config("retries", 5).inputs(region)
    dag.add_task(extract).add_task(TaskDef("sum", module.Flow.total).inputs(extract, ds=0.5))
    assert list(map(record_task, plan_of(dag).tasks.values())) == [
        record_task(task) for task in plan_of(module.Flow).tasks.values()
    ]


def test_one_class_builds_many_dags(project):
    module = project.load("""
        from flow_ref import FlowRef

        @Builder.Dag(schedule="@daily")
        class Flow:
            @Builder.Task
            def greet(self, name: str) -> str:
                return f"hello {name}"
            @wiring
            def flow(f: FlowRef, customer: str) -> None:
                f.greet(customer)

        dags = [FlowRef.build(name, id=f"greet_{name}", tags=[name]) for name in ("ann", "bo")]
        bundle = Bundle(*dags)
    """)
    assert [run(dag)["greet"].value for dag in module.dags] == ["hello ann", "hello bo"]
    plans = discover([module]).plans
    assert {id: plan.options["tags"] for id, plan in plans.items()} == {
        "greet_ann": ["ann"],
        "greet_bo": ["bo"],
    }
    with pytest.raises(DagError, match=r"FlowRef.build\(\)"):
        Bundle(module.Flow)


def test_a_class_found_in_a_bundle_too_counts_once(project):
    module = project.load(f"{SALES}\n    one, two = Bundle(Flow), Bundle(Flow)")
    assert list(discover([module]).plans) == ["sales"]


SHARED = """
    class Steps:
        @Builder.Task
        def step(self, after: Any = None) -> int:
            return 1
        @Builder.Task
        def keep(self, values: list[int]) -> list[int]:
            return values
"""


@pytest.fixture
def wired(project):
    def load(body):
        project.write(SHARED, "shared")
        lines = "\n".join(" " * 20 + line.strip() for line in body.strip().splitlines())
        return project.load(f"""
            from shared import Steps
            from flow_ref import FlowRef
            def t(f, id, *args):
                return f.override(id=id).step(*args)
            @Builder.Dag
            class Flow(Steps):
                @wiring
                def flow(f: FlowRef) -> None:\n{lines}
        """).Flow

    return load


def test_a_literal_is_taken_as_it_was_at_the_call(wired):
    flow = wired("""
        values = []
        for n in (1, 2): values.append(n); f.override(id=f"keep_{n}").keep(values)
    """)
    assert [task.value for task in run(flow).tasks.values()] == [[1], [1, 2]]


def test_after_a_group_follows_all_of_its_leaves(wired):
    flow = wired("""
        g = f.group("g")
        t(g, "b", t(g, "a"))
        t(g.group("in"), "c")
        t(f.after(g), "next")
        t(g, "late")
    """)
    assert upstreams(flow)["next"] == {"g.b", "g.in.c", "g.late"}


def test_a_group_after_a_task_puts_only_its_roots_after_it(wired):
    flow = wired("""
        g = f.after(t(f, "x"), label="ok").group("g")
        a = t(g, "a")
        t(g, "b", a)
        t(g.after(a).group("in"), "c")
    """)
    assert upstreams(flow) == {"x": set(), "g.a": {"x"}, "g.b": {"g.a"}, "g.in.c": {"g.a"}}


def test_what_follows_a_group_does_not_wait_for_its_teardown(wired):
    flow = wired("""
        g = f.group("g")
        up = t(g.setup, "up")
        t(g.after(t(g, "work", up)).teardown, "down", up)
        t(f.after(g), "next")
    """)
    assert upstreams(flow)["next"] == {"g.work"}


def test_an_alert_watches_every_task_but_setups_wherever_it_is_written(wired):
    flow = wired("""
        t(f.on_failure, "alert")
        t(f, "b", t(f, "a", t(f.setup, "up")))
    """)
    assert upstreams(flow)["alert"] == {"a", "b"}


def test_added_tasks_have_ids_that_do_not_depend_on_order(wired):
    flow = wired("""
        t(f.when(variable("on", bool)), "a")
        f.expand.step(each(variable("items", list[int])))
    """)
    assert upstreams(flow) == {
        "a__when": set(),
        "a": {"a__when"},
        "step__each_after": set(),
        "step": {"step__each_after"},
    }


def test_a_class_without_wiring_supplies_handlers_only(project):
    module = project.load("""
        @Builder.Dag(id="python_dag")
        class Flow:
            @Builder.Task(id="double")
            def twice(self, n: int) -> int:
                return 2 * n
    """)
    bundle = Bundle(module.Flow)
    assert (bundle.plans, list(bundle.handlers)) == ({}, [("python_dag", "double")])
    assert bundle.get_task_handler("python_dag", "double")(4) == 8
    with pytest.raises(DagError, match="duplicate Dag id"):
        bundle.register(DagDef("python_dag"))
