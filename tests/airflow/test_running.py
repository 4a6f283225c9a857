"""`to_dag` on a real Airflow. What all targets share is in tests/conformance."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from dagwire_codegen.twins import refresh_twins
from tools.local_airflow import EXAMPLES, deploy_example, wait_for

pytestmark = pytest.mark.live

TEAM = Path(__file__).parent / "dags" / "team"
DAG_FILES = ("inside.py", "providers.py", "stock.py")


def connection_to(address):
    """Airflow's own database serves as the one that SQL operators query."""
    url = urlsplit(address)
    if url.scheme != "postgresql":
        return {"conn_type": "sqlite", "host": address}
    place = {"host": url.hostname, "port": url.port, "schema": url.path[1:]}
    return {"conn_type": "postgres", "login": url.username, "password": url.password, **place}


@pytest.fixture(scope="module")
def runs(airflow, tmp_path_factory):
    database = tmp_path_factory.mktemp("shop") / "shop.db"
    airflow.set_connection("shop_db", "sqlite", host=str(database))
    airflow.set_connection("to_dag_postgres", **connection_to(airflow.database.address))
    for helper in (TEAM / "__init__.py", *TEAM.glob("*_ref.py")):
        airflow.deploy(f"team/{helper.name}", helper)
    dag_files = [airflow.deploy(f"team/{n}", TEAM / n) for n in DAG_FILES]
    example = deploy_example(airflow, EXAMPLES / "operators")
    dag_ids = ["shop", *(dag_id for file in dag_files for dag_id in file.wait().dag_ids())]
    yield {dag_id.removeprefix("to_dag_"): airflow.trigger(dag_id) for dag_id in dag_ids}
    shutil.rmtree(airflow.dags_folder / "team")
    for file in example:
        file.remove()


@pytest.fixture
def inside(runs):
    return runs["inside"].wait()


@pytest.fixture
def providers(runs):
    return runs["providers"].wait()


@pytest.fixture
def stock(runs):
    return runs["stock"].wait()


def assert_ended(run, task_id, state, *logged):
    log = run.log(task_id)
    assert (run.states()[task_id], [text for text in logged if text not in log]) == (state, []), log


def test_dags_in_a_sub_folder_load_even_with_no_name_in_their_module(runs):
    assert sorted(runs) == ["inside", "providers", "shop", "slow", "stock"]


def test_a_body_can_use_hooks_and_airflows_context(inside):
    assert inside.value("hook") == [42, "hook"]


def test_airflows_own_exceptions_keep_their_meaning(inside):
    assert_ended(inside, "stock_skip", "skipped", "nothing to do")
    assert_ended(inside, "stock_fail", "failed", "hopeless")
    assert inside.instance("stock_fail")["try_number"] == 1
    assert inside.value("stock_reschedule") == 1


def test_a_callback_from_default_args_sees_the_bodys_own_exception(inside):
    assert_ended(inside, "broken", "failed", "Airflow's own callback saw KeyError('lost')")
    assert "attempt.py" not in inside.log("broken")


def test_a_forked_child_ends_on_sigterm_and_cannot_use_the_client(inside):
    assert inside.value("forks") == [-15, 1]


def test_eight_threads_share_one_client(inside):
    assert inside.value("threads") == list(range(8))


def test_sigterm_sets_cancelled_and_fails_the_task(inside):
    assert_ended(inside, "terminated", "failed", "cancelled: True", "SIGTERM")


def test_a_body_that_swallows_its_timeout_is_ended_and_still_notifies(inside):
    assert_ended(inside, "deaf", "failed", "did not stop", "callback saw TaskTimeoutError")


def test_a_timeout_from_default_args_is_the_executors_too(runs):
    assert_ended(runs["slow"].wait(), "sleep", "failed", "ours saw TaskTimeoutError")


def test_mapping_over_dicts_with_keys_that_airflow_reserves(inside):
    found = [inside.value("keys", index) for index in (0, 1)]
    assert found == [["__classname__", "__version__"], ["__id__"]]


def test_a_map_index_template_can_read_the_arguments(inside):
    assert inside.instance("resize", 0)["rendered_map_index"] == "cat"


def test_an_outlets_event_is_read_back_with_its_extra(inside):
    assert inside.value("latest") == [["publish", inside.run_id]]


def test_an_operator_takes_every_kind_of_reference_as_plain_json_never_rendered(providers):
    report = {"rows": 2, "files": ["{{ ds }}", "b.sh"], "at": "2020-01-01T00:00:00Z"}
    wanted = [report, "{{ ds }}", {"rows": 2, "fixed": 1}, "uk", 7, "{{ literal }}", [2, 4]]
    assert providers.value("echo") == wanted


def test_a_task_can_supply_a_whole_command(providers):
    assert providers.value("sh") == "{{ ds }}"


def test_an_operator_has_its_input_again_after_deferring(providers):
    assert providers.value("deferring") == 2


def test_an_operators_result_arrives_as_the_declared_type(providers):
    assert providers.value("describe") == "(datetime.date(2026, 1, 2), Decimal('1.5'))"


def test_an_operators_result_is_checked_when_it_is_read(providers):
    assert providers.states()["text"] == "success"
    assert_ended(providers, "misfit", "failed", "'number'", "`int`")


def test_operators_decide_and_follow_branches(providers):
    states = providers.states()
    assert (states["not_chosen"], states["whatever"]) == ("skipped", "skipped")
    assert providers.value("chosen") == ["uk"]  # The lambda's own text is Airflow's template.


def test_a_failed_operator_runs_our_callback_and_the_alert(providers):
    assert_ended(providers, "exits", "failed")
    assert wait_for(lambda: providers.xcoms("exits").get("noted"), "the callback") == (
        "exits: AirflowException"
    )
    assert (providers.value("alert"), providers.state) == (["paged"], "failed")


def values(run, task_id):
    indexes = [row["map_index"] for row in run.instances() if row["task_id"] == task_id]
    return [run.xcoms(task_id, index).get("return_value") for index in sorted(indexes)]


def test_a_mapped_operator_gets_the_fields_of_its_item_never_rendered(stock):
    assert values(stock, "fields") == ["{{ ds }} N1!", "b N2!"], stock.log("fields", 0)


def test_an_input_and_a_siblings_result_can_be_put_into_text(stock):
    assert stock.value("second") == "b again"


def test_an_input_in_text_is_right_after_a_fused_group_and_inside_for_each(stock):
    assert stock.value("after_fused") == "7"
    assert values(stock, "words.last") == ["1 again", "0 again", "2 again"]


def test_mapping_needs_no_added_task_and_takes_the_survivors_under_all_done(stock):
    assert not [id for id in stock.states() if "__each" in id]
    assert values(stock, "divide") == [8, None, 4]
    assert values(stock, "survivors") == [8, 4]
    assert (values(stock, "gathered"), values(stock, "gathered_sh")) == ([1, 5], ["1", "5"])


def test_airflows_own_expand_works_on_an_input(stock):
    assert values(stock, "own.divide") == [2, 1]
    assert values(stock, "per_item.divide__1") == [25, 50]
    assert stock.states()["after_group"] == "success"


def test_task_functions_of_every_flavour_run(stock):
    states = stock.states()
    assert [states[id] for id in ("ready", "many")] == ["success", "success"]
    assert [states[id] for id in ("few", "stopped")] == ["skipped", "skipped"]
    assert (stock.value("kind_of"), stock.value("shout")) == ("datetime", "QUIET")


def test_sql_takes_an_input_as_a_parameter(airflow, stock):
    if not airflow.database.address.startswith("postgresql"):
        pytest.skip("the query needs PostgreSQL")
    assert [row["__data__"] for row in stock.value("sql")] == [[3], [5]], stock.log("sql")


def test_a_notifier_in_default_args_fires_unless_the_task_has_its_own_callback(stock):
    def alerts(task_id, index=-1):
        return {k: v for k, v in stock.xcoms(task_id, index).items() if k in ("paged", "noted")}

    assert wait_for(lambda: alerts("default_alert"), "a page") == {"paged": "default_alert"}
    assert wait_for(lambda: alerts("own_alert"), "a note") == {"noted": "own_alert"}
    assert wait_for(lambda: alerts("mapped_alert", 0), "a note") == {"noted": "mapped_alert"}


def test_the_example_runs_a_sensor_bash_and_sql(runs):
    run = runs["shop"].wait()
    assert set(run.states().values()) == {"success"}
    assert run.value("summarize") == {"text": "3 orders", "is_record": True}
    assert run.value("announce") == "A record: 3 orders"


MISTAKEN = """\
from dagwire import Builder, wiring
from dagwire.airflow import to_dag
from {name}_ref import MistakenRef

@Builder.Dag
class Mistaken:
    @Builder.Task
    def name(self) -> str: ...
    @Builder.Task
    def load(self, total: float) -> None: ...
    @wiring
    def flow(f: MistakenRef) -> None:
        f.load(f.name())

dag = to_dag(Mistaken)
"""


def test_a_wiring_mistake_and_a_stale_twin_are_import_errors_at_the_users_line(airflow, tmp_path):
    files = []
    for name, edit in (("to_dag_wrong", "total: float"), ("to_dag_stale", "total: str")):
        source = MISTAKEN.format(name=name)
        (tmp_path / f"{name}.py").write_text(source)
        refresh_twins(tmp_path)
        files.append(airflow.deploy(f"{name}_ref.py", tmp_path / f"{name}_ref.py"))
        files.append(airflow.deploy(f"{name}.py", source.replace("total: float", edit)))
    wrong, stale = (file.wait(check=False).import_error() for file in files[1::2])
    for file in files:
        file.remove()
    assert "to_dag_wrong.py:13:16: error: load() needs float" in wrong
    assert 'to_dag_wrong.py", line 15' in wrong
    assert "to_dag_stale.py:10:5: error: MistakenRef no longer matches" in stale
    assert "run `dagwire gen`" in stale
