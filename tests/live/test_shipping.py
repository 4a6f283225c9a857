"""The guides of docs/shipping.md, followed with the page's own files, commands and settings."""

import configparser
import json
import os
import subprocess
import sys

import pytest

from tests.packed.fake import FakeSupervisor, startup_details
from tests.packing.projects import dag, pack, write
from tests.test_docs import FILE_NAME, ROOT, blocks
from tools.local_airflow import LocalAirflow, wait_for

pytestmark = pytest.mark.wide

PAGE = ROOT / "docs/shipping.md"


def block(language, holding):
    (text,) = [text for kind, text in blocks(PAGE) if kind == language and holding in text]
    return text


def settings(holding):
    parser = configparser.ConfigParser()
    parser.read_string(block("ini", holding))
    return {section: dict(parser[section]) for section in parser.sections()}


@pytest.mark.live
def test_a_bundle_goes_through_git_to_a_celery_worker(tmp_path, monkeypatch, request):
    sources = [text for kind, text in blocks(PAGE) if kind == "python"]
    project = write(tmp_path / "project", {FILE_NAME.match(text)[1]: text for text in sources})
    remote, clone, libraries = tmp_path / "remote.git", tmp_path / "clone", tmp_path / "libraries"
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", remote], check=True)
    subprocess.run(["git", "clone", "-q", remote, clone], check=True)
    identity = {
        f"GIT_{who}_{what}": "ci" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    environment = {**os.environ, **identity, "DEPLOY": str(clone), "LIBRARIES": str(libraries)}
    command = f'dagwire() {{ "{sys.executable}" -m dagwire_codegen "$@"; }}\n'

    def ship():
        script = command + block("sh", "git push")
        subprocess.run(["sh", "-ec", script], cwd=project, env=environment, check=True)

    ship()
    config = settings("GitDagBundle")
    (deploy,) = json.loads(config["dag_processor"]["dag_bundle_config_list"])
    deploy["kwargs"]["repo_url"] = str(remote)
    config["dag_processor"]["dag_bundle_config_list"] = [deploy]
    config["dag_processor"]["min_file_process_interval"] = 1
    config["core"] = {"default_timezone": "Asia/Tokyo"}
    airflow = LocalAirflow.start(tmp_path / "airflow", config=config, celery=True)
    request.addfinalizer(airflow.stop)
    airflow.set_variable("sales_bucket", "lake")

    def versions():
        return airflow.query("SELECT DISTINCT bundle_version FROM dag_version")

    wait_for(versions, "a parse", 120)
    first = airflow.trigger("sales").wait()
    assert first.value("export") == "all rows to lake"
    assert first.instance("export")["queue"] in block("sh", "celery worker").split(",")[1].split()
    (row,) = airflow.query("SELECT data FROM serialized_dag")
    assert row["data"]["dag"]["timezone"] == "Europe/Paris"

    write(project, {"sales.py": (project / "sales.py").read_text().replace("rows", "orders")})
    ship()
    assert (len(list(libraries.iterdir())), (clone / "dags/sales").stat().st_size < 2e6) == (
        1,
        True,
    )
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=clone, text=True).strip()
    wait_for(lambda: airflow.query("SELECT 1 FROM dag WHERE bundle_version = ?", head), "a parse")
    assert airflow.trigger("sales").wait().value("export") == "all orders to lake"


BUILD_POD = """
import json, sys
from airflow.providers.cncf.kubernetes.pod_generator import PodGenerator
from airflow.sdk.execution_time.coordinator import get_coordinator_manager
named = get_coordinator_manager().extra_for_queue("dagwire")["pod_template_file"]
pod = PodGenerator.construct_pod(
    "sales", "work", "pod", 1, "airflow", None, ["run"], None,
    PodGenerator.deserialize_model_file(sys.argv[1] + named), "default", "1",
)
print(json.dumps(PodGenerator.serialize_pod(pod)))
"""


def test_pods_share_the_cache_on_their_volume(tmp_path, request):
    sdk = settings("pod_template_file")["sdk"]
    template = json.loads(sdk["coordinators"])["dagwire"]["extra"]["pod_template_file"]
    write(tmp_path, {template.lstrip("/"): block("yaml", "kind: Pod")})
    variables = {f"AIRFLOW__SDK__{name.upper()}": value for name, value in sdk.items()}
    environment = {**os.environ, **variables, "AIRFLOW_HOME": str(tmp_path / "home")}
    built = subprocess.check_output([sys.executable, "-c", BUILD_POD, tmp_path], env=environment)
    (container,) = json.loads(built.splitlines()[-1])["spec"]["containers"]
    cache = {each["name"]: each["value"] for each in container["env"]}["DAGWIRE_CACHE_DIR"]
    assert [mount["mountPath"] for mount in container["volumeMounts"]] == [cache]

    volume = tmp_path / cache.lstrip("/")
    volume.mkdir(parents=True)
    project = write(tmp_path / "project", {"sales.py": dag()})
    bundle = pack(project, "--libraries", str(tmp_path / "libraries"))
    for _ in range(2):
        # What Kubernetes does to a volume for `fsGroup`.
        subprocess.run(["chmod", "-R", "g+rwX", volume], check=True)
        subprocess.run(
            ["find", volume, "-type", "d", "-exec", "chmod", "g+s", "{}", "+"], check=True
        )
        pod = FakeSupervisor(tmp_path, bundle, DAGWIRE_CACHE_DIR=str(volume))
        request.addfinalizer(pod.close)
        assert pod.begin(startup_details("sales", "work")).finish().result == 1
        for archive in (tmp_path / "libraries").iterdir():  # The second pod must not need it.
            archive.unlink()
