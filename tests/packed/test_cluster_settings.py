"""The cluster's settings, which the light runtime follows or else refuses by name."""

from configparser import ConfigParser
from datetime import UTC, datetime, timedelta
from functools import partial
from importlib.util import module_from_spec
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from airflow import sdk
from airflow.sdk.execution_time import comms, task_runner
from airflow.serialization.serialized_objects import DagSerialization

from dagwire._execution.airflow_config import airflow_setting, secret_in_environment
from dagwire._packed.carried import starting
from dagwire._packed.task import cluster
from tests.packed.fake import parse_request, startup_details
from tests.packing.projects import write

SERVED = Path(__file__).with_name("served_settings.py")


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONFIG", str(tmp_path / "airflow.cfg"))
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    return tmp_path / "airflow.cfg"


def test_airflows_own_defaults_refuse_nothing(settings):
    settings.write_text(
        "[core]\n# A comment.\n\nxcom_backend = airflow.sdk.execution_time.xcom.BaseXCom\n"
        "default_impersonation =\n[workers]\nsecrets_backend =\n"
    )
    cluster.refuse_other_user()
    assert cluster.unused_services() == []
    cluster.refuse_worker_secrets(is_stub=False)
    cluster.refuse_foreign_xcom(is_stub=False)


def test_a_task_does_not_run_as_the_wrong_user(settings):
    settings.write_text("[core]\ndefault_impersonation = no-such-user\n")
    with pytest.raises(cluster.ClusterSettingError, match="as the user 'no-such-user'"):
        cluster.refuse_other_user()


def test_a_stock_tasks_xcom_is_not_read_past_its_backend(settings):
    settings.write_text("[core]\nxcom_backend = acme.Lake\n")
    with pytest.raises(cluster.ClusterSettingError, match=r"acme\.Lake.*--with-airflow"):
        cluster.refuse_foreign_xcom(is_stub=True)


def test_a_secrets_backend_counts_only_if_the_api_server_has_another(settings, monkeypatch):
    settings.write_text("[workers]\nsecrets_backend = acme.Vault\n[secrets]\nbackend = acme.Vault")
    cluster.refuse_worker_secrets(is_stub=False)
    monkeypatch.setenv("AIRFLOW__WORKERS__SECRETS_BACKEND_KWARGS", '{"path": "workers"}')
    with pytest.raises(cluster.ClusterSettingError, match=r"acme\.Vault.*--with-airflow"):
        cluster.refuse_worker_secrets(is_stub=False)


@pytest.mark.parametrize(
    "text",
    [
        "[core]\r\nName = a = b\r\n; comment = 1\r\nurl: x://y=z\r\nempty =\r\n\r\n[sdk]\r\n",
        "[sdk]\n  list = [\n\t\t  [1],\n   # comment\n    owner = é]\n  name=b # not a comment",
        "[core]\nname = 100%% sure\nurl = x://p%%40ss\n  %%%%\n",
        "[core]\nlist =\n  a\n\n  # comment\n\n  b\n\n\nname = c\n  [sdk]\n",
        "[DEFAULT]\nname = a\nurl = b\n[core] # comment\nurl = c\n[Sdk]\nowner = d\n",
        "[core]\rname = a\rurl = b\x0cc\r",
    ],
)
def test_the_file_is_read_as_configparser_reads_it(settings, text):
    settings.write_bytes(text.encode())
    expected = ConfigParser()
    expected.read(settings, encoding="utf-8")
    for section in ("core", "sdk"):
        for key in ("name", "url", "empty", "list", "owner", "comment"):
            assert airflow_setting(section, key, "-") == expected.get(section, key, fallback="-")


def test_a_light_task_runs_without_the_clusters_services_and_names_them(launch, settings):
    settings.write_text(
        '[core]\nxcom_backend = acme.Lake\n[openlineage]\ntransport = {"type": "x"}\n'
        "[workers]\nstate_store_backend = acme.Shelf"
    )
    plugin = "class Audit(AirflowPlugin):\n    listeners = [audit]\n"
    write(settings.parent, {"plugins/team/audit.py": plugin, "plugins/macros.py": "AirflowPlugin"})
    home = {"AIRFLOW_CONFIG": str(settings), "AIRFLOW_HOME": str(settings.parent)}
    ran = task(launch, "keeps_state", **home).finish()
    assert ran.state == "success"
    assert ("team/audit.py" in ran.log, "macros.py" in ran.log) == (True, False)
    for service in ("acme.Lake", "acme.Shelf", "OpenLineage"):
        assert f"does without {service}" in ran.log


def test_a_carried_airflow_says_when_it_cannot_report_lineage(settings, monkeypatch):
    settings.write_text("[openlineage]\nconfig_path = /etc/lineage.yml")
    monkeypatch.setattr("sys.path", [])
    with patch.dict("os.environ"):
        (warning,) = starting.adapt_settings()
    assert "has no apache-airflow-providers-openlineage" in warning


def test_a_carried_airflow_takes_no_secret_that_a_missing_backend_may_overrule(monkeypatch):
    def send(request):
        if isinstance(request, comms.GetConnection):
            unset = dict.fromkeys(["host", "schema", "password", "port", "extra"])
            return comms.ConnectionResult(conn_id="c", conn_type="ftp", login="team", **unset)
        if request.key == "own":
            return comms.ErrorResponse(error="VARIABLE_NOT_FOUND")
        return comms.VariableResult(key=request.key, value="served")

    supervisor = SimpleNamespace(send=lambda msg: None if "Mask" in msg.type else send(msg))
    monkeypatch.setattr(task_runner, "SUPERVISOR_COMMS", supervisor, raising=False)
    monkeypatch.setattr("airflow.sdk.configuration._secrets_backend_cache", {})
    on_the_worker = {
        "AIRFLOW__SECRETS__BACKEND": "no_such.vault.Backend",
        "AIRFLOW__SECRETS__BACKEND_KWARGS": '{"path": "airflow"}',
        "AIRFLOW_VAR_OWN": "the worker's",
        "AIRFLOW_VAR_BOTH": "the worker's",
        "AIRFLOW_CONN_SAME": "ftp://team@",
        "AIRFLOW_CONN_BOTH": "ftp://admin@",
    }
    with patch.dict("os.environ", on_the_worker):
        starting.adapt_settings()
        assert [sdk.Variable.get(key) for key in ("own", "other")] == ["the worker's", "served"]
        assert sdk.Connection.get("same").login == "team"
        for read in (sdk.Connection.get, partial(sdk.Variable.get, default=None)):
            with pytest.raises(PermissionError, match="'both' has one value in this worker's"):
                read("both")


def test_a_carried_airflow_starts_no_pod_without_the_clusters_hook(tmp_path, monkeypatch):
    files = {
        "airflow/providers/cncf/kubernetes/__init__.py": "",
        "airflow_local_settings.py": "import only_on_the_worker\ndef pod_mutation_hook(pod): ...",
    }
    monkeypatch.syspath_prepend(write(tmp_path, files))
    spec = starting._LocalSettingsFinder(log=None).find_spec("airflow_local_settings")
    with pytest.raises(starting.AirflowStartError, match=r"pod_mutation_hook.*only_on_the_worker"):
        spec.loader.exec_module(module_from_spec(spec))


def test_a_teams_secret_comes_first_and_cannot_be_named_by_another(settings, monkeypatch):
    settings.write_text("[core]\nmulti_team = True")
    monkeypatch.setenv("AIRFLOW_VAR_V", "shared")
    monkeypatch.setenv("AIRFLOW_VAR__RED___V", "red's")
    found = [secret_in_environment("VAR", "v", team) for team in ("red", "blue", None)]
    assert found == ["red's", "shared", "shared"]
    assert secret_in_environment("VAR", "_red___v", "blue") is None


def task(launch, name, **environment):
    return launch(SERVED, **environment).begin(startup_details("native", name))


def test_the_workers_own_secrets_come_before_airflows(launch):
    secrets = {"AIRFLOW_VAR_V": "four", "AIRFLOW_CONN_DB": "postgresql://me:s3cret-word@db/sales"}
    assert task(launch, "variable", **secrets).finish().result == 4
    ran = task(launch, "connection", **secrets).finish()
    as_basic_auth = ["bWU6czNjcmV0LXdvcmQ=", "bWU6czNjcmV0LXdvcmQ%3D"]
    assert (ran.result, ran.requests[0]["value"]) == ("postgres", ["s3cret-word", *as_basic_auth])


def test_a_secret_that_the_backend_may_have_too_must_agree(launch):
    ran = task(launch, "variable", AIRFLOW_VAR_V="four", AIRFLOW__SECRETS__BACKEND="acme.Vault")
    ran.reply(ran.next_request(), {"type": "VariableResult", "key": "v", "value": "other"})
    assert "Variable 'v' has one value in this worker's environment" in ran.finish().log


def test_state_lasts_as_long_as_the_file_says(launch, settings):
    settings.write_text("[state_store]\ndefault_retention_days = 400")
    ran = task(launch, "keeps_state", AIRFLOW_CONFIG=str(settings)).finish()
    expiry = datetime.fromisoformat(str(ran.requests[0]["expires_at"]))
    assert expiry > datetime.now(UTC) + timedelta(days=399)


def test_the_clusters_defaults_fill_in_what_a_task_does_not_state(launch, settings):
    settings.write_text(
        "[core]\ndefault_task_retries = 3\ndefault_task_execution_timeout = 900\n"
        "default_task_retry_delay = 7\n[operators]\ndefault_owner = data team"
    )
    parsed = launch(SERVED, AIRFLOW_CONFIG=str(settings)).begin(parse_request()).finish()
    dag = DagSerialization.from_dict(parsed.requests[0]["serialized_dags"][0]["data"])
    plain, stated = dag.task_dict["variable"], dag.task_dict["stated"]
    assert (plain.retries, plain.retry_delay.seconds, plain.owner) == (3, 7, "data team")
    assert (stated.retries, stated.execution_timeout.seconds) == (0, 60)
    ran = task(launch, "keeps_state", AIRFLOW_CONFIG=str(settings)).finish()
    assert ran.requests[0] == {"type": "SetExecutionTimeout", "timeout_seconds": 900}
