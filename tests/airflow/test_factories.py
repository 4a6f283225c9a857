"""A factory gives the tasks, edges and options that the same code gives inside `with DAG`."""

import copy
from dataclasses import dataclass
from datetime import timedelta
from types import SimpleNamespace
from typing import Any

import pytest
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator, HITLEntryOperator
from airflow.sdk import DAG, BaseOperator, Label, TaskGroup, setup, task, task_group, teardown

from dagwire import Builder, DagDef, DagError, TaskDef, each, gather
from dagwire.airflow import to_dag
from tests.airflow.stored import assert_stored_alike
from tests.serialization.compare import ours


def bash(task_id, command="true", **options):
    return BashOperator(task_id=task_id, bash_command=command, **options)


def alert(context):
    print(context["ti"])


class Export(BaseOperator):
    """Needs an argument that teams put in default_args, and computes from another."""

    def __init__(self, conn_id, stage="dev", **options):
        super().__init__(**options)
        self.conn_id, self.bucket = conn_id, f"lake-{stage}"


@task
def numbers():
    """Gives the numbers."""
    return [1, 2]


@task(retries=4)
def double(value, factor=2):
    return value * factor


@task
def stats() -> dict[str, int]:
    return {"rows": 1}


def house(name):
    """Makes three tasks, as a team's own helper does."""
    create, remove = bash(f"{name}_create").as_setup(), bash(f"{name}_remove")
    work = bash(f"{name}_work", f"use {create.output}")
    create >> Label("ready") >> work >> remove.as_teardown(setups=create)
    return work


def warehouse():
    defaults = {"pool": "warehouse"}
    with TaskGroup("warehouse", tooltip="Loads.", ui_color="red", default_args=defaults) as group:
        with TaskGroup("raw", prefix_group_id=False) as raw:
            bash("orders"), bash("users")
        with TaskGroup("marts") as marts:
            bash("sales") >> bash("test")
        bash("start") >> raw >> Label("loaded") >> marts
    return group


def test_a_factory_sees_variables_as_they_are_at_its_line_through_any_helper():
    current = {}

    def helper():
        return bash(current["name"], f"load {current['name']}")

    def wire(f):
        for current["name"] in ("a", "b"):
            f.operator(lambda: helper())

    assert [t.bash_command for t in to_dag(ours(wire)).tasks] == ["load a", "load b"]


def test_a_factory_is_called_once_however_many_dags_are_made():
    calls = []
    definition = ours(
        lambda f: f.operator(lambda n: calls.append(n) or bash("sh", f"{n}"), f.number())
    )
    first, second = to_dag(definition, default_args={"retries": 7}), to_dag(definition)
    first.get_task("sh").on_failure_callback.append(alert)
    again = copy.deepcopy(second).get_task("sh")
    assert (len(calls), first.get_task("sh").retries, first.get_task("sh").dag) == (1, 7, first)
    assert (again.retries, again.on_failure_callback) == (0, [])
    assert again.upstream_task_ids == {"number"}


def test_default_args_reach_the_constructor():
    defaults = {"conn_id": "db", "stage": "prod", "retries": 2, "on_failure_callback": alert}
    defaults["retry_delay"] = timedelta(minutes=1)
    with DAG("oracle", default_args=defaults) as stock:
        Export(task_id="a") >> Export(task_id="b", retries=0, on_failure_callback=None)

    def wire(f):
        first = f.operator(lambda: Export(task_id="a"))
        f.after(first).operator(lambda: Export(task_id="b", retries=0, on_failure_callback=None))

    dag = to_dag(ours(wire, default_args=defaults))
    assert_stored_alike(dag, stock)
    assert (dag.get_task("a").conn_id, dag.get_task("a").bucket) == ("db", "lake-prod")


def test_default_args_reach_an_operator_that_was_made_before_its_dag():
    tasks = [TaskDef.operator(lambda: Export(task_id=id, conn_id=id)) for id in "ab"]  # noqa: B023
    dag = DagDef("d").config("default_args", {"stage": "prod", "conn_id": "x", "email": "a@b.c"})
    with pytest.warns(Warning, match="email"):
        made = to_dag(dag.add_task(tasks[0]).add_task(tasks[1])).tasks
    found = [(t.conn_id, t.bucket, t.email) for t in made]
    assert found == [("a", "lake-prod", "a@b.c"), ("b", "lake-prod", "a@b.c")]


def test_everything_that_a_factory_makes_joins_the_graph_and_waits():
    with DAG("oracle") as stock:
        first = bash("first")
        with TaskGroup("g"):
            work = house("x")
        first >> stock.get_task("g.x_create")
        work >> bash("last")

    def wire(f):
        group = f.group("g")
        work = group.after(f.operator(lambda: bash("first"))).operator(lambda: house("x"))
        assert work.id == "g.x_work"
        f.after(work).operator(lambda: bash("last"))

    assert_stored_alike(to_dag(ours(wire)), stock)

    dag = DagDef("oracle")
    first, work = TaskDef.operator(lambda: bash("first")), TaskDef.operator(lambda: house("x"))
    dag.add_task(first).group("g").add_task(work, first)
    assert_stored_alike(to_dag(dag.add_task(TaskDef.operator(lambda: bash("last")), work)), stock)


def test_a_task_group_joins_whole_and_can_be_waited_for():
    with DAG("oracle") as stock:
        bash("first") >> warehouse() >> bash("last")

    def wire(f):
        group = f.after(f.operator(lambda: bash("first"))).operator(warehouse)
        assert group.id == "warehouse"
        f.after(group).operator(lambda: bash("last"))

    definition = ours(wire)
    assert_stored_alike(to_dag(definition), stock)
    assert_stored_alike(to_dag(definition), stock)

    first, group = TaskDef.operator(lambda: bash("first")), TaskDef.operator(warehouse)
    dag = DagDef("oracle").add_task(first).add_task(group.depends_on(first))
    assert_stored_alike(to_dag(dag.add_task(TaskDef.operator(lambda: bash("last")), group)), stock)


def test_task_functions_of_every_flavour():
    flavours = {
        "branch": task.branch,
        "short_circuit": task.short_circuit,
        "sensor": task.sensor(mode="reschedule"),
        "bash": task.bash,
        "virtualenv": task.virtualenv(requirements=["cowsay"]),
    }

    def echo(value):
        return value

    functions = [flavour(echo).override(task_id=id) for id, flavour in flavours.items()]

    @task_group
    def twice(value):
        return double(double(value))

    with DAG("oracle") as stock:
        found = stats()
        for function in functions:
            function(found["rows"])
        bash("sh", f"echo {twice(found)} {found['rows']}").set_upstream(found)
        stock.get_task("twice.double__1") >> stock.get_task("sh")
        numbers(), numbers()

    def wire(f):
        found = f.operator(lambda: stats())
        for function in functions:
            f.operator(lambda x: function(x["rows"]), found)  # noqa: B023
        doubled = f.operator(lambda x: twice(x), found)
        f.operator(lambda a, b: bash("sh", f"echo {a} {b['rows']}"), doubled, found)
        assert [f.operator(lambda: numbers()).id for _ in "ab"] == ["numbers", "numbers__1"]

    assert_stored_alike(to_dag(ours(wire)), stock)


def test_setup_and_teardown_functions_work_in_every_build():
    @setup
    def create(): ...

    @teardown
    def remove(): ...

    def guarded():
        with create() >> remove():
            return bash("work")

    dags = [to_dag(ours(lambda f: f.operator(guarded))) for _ in range(2)]
    with DAG("oracle") as stock:
        guarded()
    for dag in dags:
        assert_stored_alike(dag, stock)


def test_expand_gives_airflows_own_mapped_operators():
    with DAG("oracle") as stock:
        items = numbers()
        BashOperator.partial(task_id="one", cwd="/").expand(bash_command=items)
        BashOperator.partial(task_id="two").expand(bash_command=["a", "b"], cwd=items)
        BashOperator.partial(task_id="rows", retries=2).expand_kwargs(items, strict=False)
        BashOperator.partial(task_id="fed", env=items).expand(bash_command=["a"])
        double.partial(factor=3).expand(value=items)

    def wire(f):
        items = f.operator(lambda: numbers(), returns=Any)
        f.expand.operator(lambda c: bash("one", c, cwd="/"), each(items))
        f.expand.operator(lambda c, d: bash("two", c, cwd=d), each(["a", "b"]), each(items))
        f.override(retries=2).expand.operator(
            lambda row: bash("rows", row["command"], cwd=row["cwd"]), each(items)
        )
        f.expand.operator(lambda c, env: bash("fed", c, env=env), each(["a"]), items)
        f.expand.operator(lambda n: double(n, 3), each(items))

    assert_stored_alike(to_dag(ours(wire)), stock)


def test_mapping_over_a_gather_adds_no_task():
    with DAG("oracle") as stock:
        BashOperator.partial(task_id="sh").expand(bash_command=[bash("a").output, "fixed"])

    def wire(f):
        commands = gather([f.operator(lambda: bash("a"), returns=str), "fixed"])
        f.expand.operator(lambda command: bash("sh", command), each(commands))

    assert_stored_alike(to_dag(ours(wire)), stock)


def test_what_a_factory_sets_after_the_constructor_or_on_the_dag_is_kept():
    def documented(command):
        operator = bash("sh", command, cwd=command)
        operator.doc_md = "Runs."
        operator.dag.param("region", "uk")
        return operator

    dag = to_dag(ours(lambda f: f.expand.operator(documented, each(["a"]))))
    assert (dag.get_task("sh").doc_md, dag.params["region"]) == ("Runs.", "uk")


def test_a_factory_may_call_airflows_own_expand():
    @task_group
    def per_item(value):
        return double(double(1))

    def several(items):
        first = double.expand(value=items.map(lambda item: item + 1))
        return double.expand(value=first.zip(items))

    with DAG("oracle") as stock:
        items = numbers()
        several(items)
        per_item.expand(value=items)

    def wire(f):
        items = f.operator(lambda: numbers(), returns=list[int])
        f.operator(several, items)
        f.operator(lambda items: per_item.expand(value=items), items)

    assert_stored_alike(to_dag(ours(wire)), stock)


def test_the_call_site_beats_the_factory_which_beats_the_defaults_for_callbacks_too():
    def wire(f):
        f.operator(lambda: bash("default"))
        f.operator(lambda: bash("own", on_failure_callback=alert, run_as_user="own"))
        f.override(on_failure_callback=None).operator(lambda: bash("none", on_failure_callback=id))
        f.override(airflow={"run_as_user": "site"}).operator(lambda: bash("site", run_as_user="x"))
        f.operator(lambda: BashOperator.partial(task_id="m", retries=0).expand(bash_command=["a"]))

    defaults = Builder.Task(retries=3, airflow={"run_as_user": "etl", "on_failure_callback": print})
    dag = to_dag(ours(wire, task_defaults=defaults, default_args={"on_failure_callback": repr}))
    assert {t.task_id: (t.on_failure_callback, t.run_as_user, t.retries) for t in dag.tasks} == {
        "default": ([print], "etl", 3),
        "own": ([alert], "own", 3),
        "none": ([], "etl", 3),
        "site": ([print], "site", 3),
        "m": ([print], "etl", 0),
    }


def test_an_operator_that_was_made_earlier_can_be_placed_more_than_once():
    operator = bash("sh")
    dag = to_dag(ours(lambda f: [f.group(name).operator(lambda: operator) for name in "ab"]))
    assert dag.task_ids == ["a.sh", "b.sh"]


def test_a_factory_may_return_a_list_or_nothing_or_order_with_an_input():
    def fan_out(first):
        first >> [EmptyOperator(task_id="c"), EmptyOperator(task_id="d")]

    def wire(f):
        pair = f.operator(lambda: [bash("a"), bash("b")])
        f.after(f.operator(fan_out, f.after(pair).number())).add()

    dag = to_dag(ours(wire))
    assert dag.get_task("number").upstream_task_ids == {"a", "b"}
    assert dag.get_task("number").downstream_task_ids == {"c", "d"}
    assert dag.get_task("add").upstream_task_ids == {"c", "d"}


def test_a_mapped_operators_own_value_beats_a_late_default_even_if_it_is_airflows_default():
    def factory():
        BashOperator.partial(task_id="own", retries=0).expand(bash_command=["a"])
        BashOperator.partial(task_id="left_open").expand(bash_command=["a"])
        task(task_id="function", retries=0)(alert).expand(context=[1])
        with TaskGroup("group", default_args={"retries": 0}):
            BashOperator.partial(task_id="inside").expand(bash_command=["a"])

    with DAG("oracle", default_args={"retries": 3}) as stock:
        factory()
    dag = to_dag(ours(lambda f: f.operator(factory)), default_args={"retries": 3})
    assert_stored_alike(dag, stock)


def test_an_assigned_value_beats_a_late_default_even_if_it_is_airflows_default():
    class Once(BaseOperator):
        def __init__(self, **options):
            super().__init__(**options)
            self.retries = 0

    def assigned(command):
        operator = bash("assigned", command)
        operator.retries, operator.on_failure_callback = 0, []
        return operator

    def factory():
        assigned("true"), bash("left_open"), Once(task_id="by_its_class"), double(1)
        BashOperator.partial(task_id="mapped").expand(bash_command=["a"]).retries = 0

    defaults = {"retries": 3, "on_failure_callback": alert, "doc_md": "By default."}
    with DAG("oracle", default_args=defaults) as stock:
        factory()
    assert_stored_alike(to_dag(ours(lambda f: f.operator(factory)), default_args=defaults), stock)
    dag = to_dag(ours(lambda f: f.expand.operator(assigned, each(["a"]))), default_args=defaults)
    assert dag.get_task("assigned").retries == 0


def test_an_item_in_params_is_airflows_expand_over_params():
    items = [{"table": "a"}, {"table": "b"}]
    with DAG("oracle") as stock:
        BashOperator.partial(task_id="sh", bash_command="{{ params.table }}").expand(params=items)

    def wire(f):
        f.expand.operator(lambda item: bash("sh", "{{ params.table }}", params=item), each(items))

    assert_stored_alike(to_dag(ours(wire)), stock)


@pytest.mark.parametrize(
    ("name", "factory"),
    [
        ("pool", lambda item: bash("sh", item, pool=item)),
        ("queue", lambda item: bash("sh", item, queue=f"for_{item}")),
        ("executor_config", lambda item: bash("sh", item, executor_config={"size": item})),
        ("task_id", lambda item: bash(f"sh_{item}", item)),
    ],
)
def test_an_item_in_an_option_that_the_scheduler_reads_is_refused(name, factory):
    with pytest.raises(DagError, match=f"{name} cannot come from an item") as raised:
        to_dag(ours(lambda f: f.expand.operator(factory, each(["a"]))))
    assert raised.value.problems[0].span.path == __file__


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("bash_command", lambda made, item: setattr(made, "bash_command", "echo other")),
        ("env", lambda made, item: setattr(made, "env", {"A": item})),
        ("append_env", lambda made, item: setattr(made, "append_env", True)),
        ("template_ext", lambda made, item: setattr(made, "template_ext", ())),
        ("skip_on_exit_code", lambda made, item: made.skip_on_exit_code.append(3)),
        ("params", lambda made, item: made.params.update(a=1)),
        ("pool", lambda made, item: setattr(made, "pool", item)),
    ],
)
def test_a_change_that_mapped_instances_would_not_get_is_refused(name, change):
    def factory(item):
        change(bash("sh", item), item)

    with pytest.raises(DagError, match=f"changes {name} after it made the operator"):
        to_dag(ours(lambda f: f.expand.operator(factory, each(["a"]))))


class Flagged(BaseOperator):
    template_fields = ("command",)

    def __init__(self, command, flags=None, settings=None, **options):
        super().__init__(**options)
        self.command, self.flags, self.settings = command, flags or [], settings
        self.flags.append("-v")


@pytest.mark.parametrize(
    "command",
    [
        lambda x: SimpleNamespace(table=x),
        lambda x: SimpleNamespace(table=f"raw_{x}"),
        lambda x: {f"raw_{x}": x},
        lambda x: [x["a"], lambda: x["b"]],
    ],
)
def test_an_input_out_of_airflows_reach_is_refused(command):
    def factory(x):
        return Flagged(task_id="a", command=command(x))

    rows = [{"a": 1, "b": 2}]
    with pytest.raises(DagError, match="does not look at that part of command"):
        ours(lambda f: f.operator(factory, rows[0]))
    with pytest.raises(DagError, match="does not look at that part of command"):
        ours(lambda f: f.expand.operator(factory, each(rows)))


def test_an_object_with_template_fields_is_within_reach():
    def factory(x):
        return Flagged(task_id="a", command=SimpleNamespace(table=x, template_fields=["table"]))

    assert to_dag(ours(lambda f: f.expand.operator(factory, each([1])))).get_task("a").is_mapped


@pytest.mark.parametrize(
    ("factory", "message"),
    [
        (lambda x: Flagged(task_id="a", command="", settings={x}), "that part of settings"),
        (lambda x: x >> bash("a"), "'x' reaches no operator"),
        (lambda x: task(lambda *values: values, task_id="a")(x), r"\*args gets none"),
    ],
)
def test_an_item_that_no_instance_would_get_is_refused(factory, message):
    with pytest.raises(DagError, match=message):
        ours(lambda f: f.expand.operator(factory, each([1])))


def test_a_mapped_operator_keeps_its_role_and_its_arguments_as_given():
    def factory(item):
        made = Flagged(task_id="sh", command=item, flags=["-q"])
        return made.as_teardown(on_failure_fail_dagrun=True)

    def wire(f):
        f.after(f.number()).expand.operator(factory, each(["a"]))

    mapped = to_dag(ours(wire)).get_task("sh")
    assert mapped.partial_kwargs["flags"] == ["-q"]  # Each instance's constructor adds its own.
    assert mapped.on_failure_fail_dagrun


def test_a_misspelt_param_is_found_beside_an_item():
    def wire(f):
        f.expand.operator(
            lambda x: bash("sh", "{{ params.tabel }}", params={"table": x}), each([1])
        )

    with pytest.raises(DagError, match="did you mean 'table'"):
        to_dag(ours(wire))


@pytest.mark.parametrize(
    "factory",
    [
        lambda x: bash("sh", f"echo {x}", params={"n": f"{x}"}),
        lambda x: bash("sh", f"echo {x}", output_encoding=f"utf-{x}"),
    ],
)
def test_text_that_would_never_be_filled_in_is_refused(factory):
    with pytest.raises(DagError, match="not a template field"):
        ours(lambda f: f.operator(factory, f.number()))
    with pytest.raises(DagError, match="not a template field"):
        ours(lambda f: f.expand.operator(factory, each([8])))


def test_a_setting_that_a_factory_assigns_to_the_dag_is_kept():
    def factory():
        dag = bash("sh").dag
        dag.render_template_as_native_obj, dag.max_active_runs = True, 1
        dag.doc_md = "A note, as Cosmos adds."

    with DAG("oracle") as stock:
        factory()
    assert_stored_alike(to_dag(ours(lambda f: f.operator(factory))), stock)


def test_a_question_to_a_person_does_not_show_the_dags_params_in_its_form():
    @dataclass
    class Settings:
        region: str = "uk"

    def wire(f):
        f.operator(lambda: ApprovalOperator(task_id="ask", subject="Ship to {{ params.region }}?"))
        f.operator(lambda: HITLEntryOperator(task_id="fill", subject="Why?", params={"why": ""}))
        f.expand.operator(lambda text: ApprovalOperator(task_id="all", subject=text), each(["a"]))
        f.operator(lambda: bash("sh", params={"own": 1}))

    dag = to_dag(ours(wire, params=Settings))
    mapped = dag.get_task("all").unmap({"subject": "a"})
    questions = [dag.get_task("ask"), dag.get_task("fill"), mapped]
    assert [list(question.serialized_params) for question in questions] == [[], ["why"], []]
    assert dag.get_task("sh").params.dump() == {"region": "uk", "own": 1}
