"""A secret that a task has read is masked in every form, whichever road it came by."""

import json
import subprocess
import sys
from base64 import b64encode

import pytest
from airflow.sdk._shared.secrets_masker import secrets_masker as airflows

from dagwire import Client, Context, DagDef, TaskDef, testing
from dagwire._execution.previews import preview
from dagwire._execution.secrets import is_sensitive
from dagwire._model.inputs import Constant

PROGRAM = """
import atexit, json, pydantic
from dagwire import Bundle, Client, DagDef, TaskDef, variable

class Api(pydantic.BaseModel):
    token: str
    port: int

def wired(api: Api) -> None: ...

def parsed(client: Client) -> None:
    Api.model_validate(json.loads(client.get_variable("api")))

def prints(client: Client) -> int:
    print(client.get_variable("file_token").strip(), client.get_variable("house_pin"))
    print(client.get_variable("deploy_private_key").splitlines()[1])
    extra = client.get_connection("lake").extra_dejson
    print(extra["apiKey"], json.loads(extra["settings"])["password"])
    atexit.register(print, client.get_variable("file_token"))
    return extra["apiKey"]

dag = DagDef("d").add_task(TaskDef("wired", wired).inputs(variable("api", Api)))
bundle = Bundle(dag.add_task(TaskDef("parsed", parsed)).add_task(TaskDef("prints", prints)))
"""


def test_run_shows_no_secret(tmp_path, monkeypatch):
    (tmp_path / "d.py").write_text(PROGRAM)
    (tmp_path / "airflow.cfg").write_text("[core]\nsensitive_var_conn_names = house_pin, other\n")
    monkeypatch.setenv("AIRFLOW_CONFIG", str(tmp_path / "airflow.cfg"))
    extra = {"apiKey": 424242001, "settings": json.dumps({"password": "HIDDEN-inner"})}
    variables = {
        "api": json.dumps({"token": "HIDDEN-start-0123456789-0123456789-0123456789-end-HIDDEN"}),
        "file_token": "HIDDEN-line\n",
        "house_pin": "424242002",
        "deploy_private_key": "-----BEGIN-----\nHIDDEN-0123456789abcdef\n-----END-----",
    }
    arguments = [f"--var={key}={text}" for key, text in variables.items()]
    arguments.append(f"--conn=lake={json.dumps({'conn_type': 'x', 'extra': extra})}")
    command = [sys.executable, "-m", "dagwire_codegen", "run", "--json", *arguments]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(ran.stdout)["tasks"]["prints"] == {"state": "success", "value": "***"}
    assert "validation error" in ran.stderr and ran.stderr.rstrip().endswith("***")
    assert "HIDDEN" not in ran.stderr and "424242" not in ran.stderr


@pytest.mark.parametrize(
    "name",
    [
        *sorted(airflows.DEFAULT_SENSITIVE_FIELDS),
        *sorted(airflows.DEFAULT_SENSITIVE_FIELD_NAMES),
        *("privateKey", "APIKey", "api-key", "extra__k8s__kube_config", "kube_config_path", "rate"),
    ],
)
def test_a_name_is_sensitive_if_airflow_says_so(name):
    masker = airflows.SecretsMasker()
    masker.sensitive_variables_fields = list(airflows.DEFAULT_SENSITIVE_FIELDS)
    assert is_sensitive(name) == masker.should_hide_value_for_key(name)


@pytest.mark.parametrize(
    "message",
    [
        "no access with HIDDEN-of-the-environment",
        "401 for url: https://shop/orders?api_key=HIDDEN-key&page=2",
        "cannot reach postgresql://etl:HIDDEN%2Fword@db as HIDDEN/word",
        "bad login: HIDDEN-in-a-url",
        f"sent Basic {b64encode(b'etl:HIDDEN-password').decode()}",
    ],
    ids=range(5),
)
def test_an_error_is_stored_without_the_secrets_that_it_quotes(monkeypatch, message):
    monkeypatch.setenv("SHOP_API_TOKEN", "HIDDEN-of-the-environment")

    def fail(client: Client) -> None:
        client.get_variable("warehouse")
        client.get_connection("shop")
        raise ValueError(message)

    def page(ctx: Context) -> str | None:
        return ctx.failures[0].error

    failing = TaskDef("fail", fail)
    alert = TaskDef("page", page).on_failure()
    dag = DagDef("d").add_task(failing).add_task(alert)
    result = testing.run(
        dag,
        variables={"warehouse": "postgresql://etl:HIDDEN-in-a-url@db"},
        connections={"shop": "https://etl:HIDDEN-password@shop"},
    )
    assert "***" in result["page"].value
    assert "HIDDEN" not in result["page"].value


def test_an_input_shows_no_password_of_a_url():
    url = "postgresql://etl:HIDDEN-word@db/sales"
    assert preview("url", Constant(url), url, ()) == "postgresql://etl:***@db/sales"
