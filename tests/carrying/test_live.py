"""A bundle that carries Airflow, on a real Airflow. The `wide` tests have the long cases."""

import uuid

import pytest

from tests.carrying.projects import OLDER, packed, prepare_mail, sources
from tests.live.deadlines import assert_both_callbacks_ran, late_source
from tests.live.deploying import result

pytestmark = pytest.mark.live


def test_a_dag_with_operators_runs_beside_a_light_one(airflow, tmp_path, monkeypatch, request):
    monkeypatch.setenv("AIRFLOW__CORE__DEFAULT_TASK_RETRIES", "7")
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    (tmp_path / "airflow.cfg").write_text("[operators]\ndefault_owner = the packer\n")
    prefix = f"carried_{uuid.uuid4().hex[:6]}"
    files = sources("mail.py", "greet.sh", "plain.py", "child.py", prefix=prefix)
    files["late.py"] = late_source(f"{prefix}_late", tmp_path / "mark", "bundle = Bundle(late)\n")
    bundle = packed(tmp_path / "project", {"pyproject.toml": OLDER, **files})
    assert bundle.stat().st_size < 2e6
    prepare_mail(airflow)
    request.addfinalizer(airflow.deploy(prefix, bundle).wait().remove)
    mail, plain, child = (airflow.trigger(f"{prefix}_{id}") for id in ("mail", "plain", "child"))
    late = airflow.trigger(f"{prefix}_late")

    assert result(mail, "provider") == ["ImapHook", "3.9.4"]
    assert result(mail, "greet") == "ImapHook hello mail.py"
    assert result(plain, "has_airflow") is False
    assert result(child, "ask") == "hello"
    assert_both_callbacks_ran(late, tmp_path / "mark")
    stored = airflow.api("GET", f"/dags/{prefix}_mail/tasks/greet")
    assert (stored["retries"], stored["owner"], stored["queue"]) == (0, "airflow", "dagwire")
