"""Settings of the cluster that the light runtime cannot follow."""

import pytest

from dagwire._packed.task import cluster


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONFIG", str(tmp_path / "airflow.cfg"))
    return tmp_path / "airflow.cfg"


def test_airflows_own_defaults_refuse_nothing(settings):
    settings.write_text(
        "[core]\n# A comment.\n\nxcom_backend = airflow.sdk.execution_time.xcom.BaseXCom\n"
        "default_impersonation =\n[workers]\nsecrets_backend =\n"
    )
    cluster.refuse_other_user()
    cluster.refuse_worker_secrets(is_stub=False)
    assert cluster.custom_xcom_backend() is None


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
