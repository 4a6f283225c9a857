"""`dagwire pack`: its options, its output and what it refuses."""

from __future__ import annotations

import configparser
import json
import os
import pkgutil
import re
import shutil
from pathlib import Path

import pytest
import yaml
from airflow.sdk.coordinators.executable._bundle_reader import read_bundle_source

from dagwire_codegen.packing.manifest import airflow_regions
from tests.packing.conftest import Worker
from tests.packing.projects import archive, dag, dagwire, manifest, pack, refusal, write

HOSTILE = """it's "$(touch pwned)" `x` {{ y }} 100% é😀: #"""

HANDLERS = """
from dagwire import Builder, Bundle, TaskHandler

@Builder.Dag(id="legacy")
class Legacy:
    @Builder.Task
    def clean(self) -> int:
        return 1

def load() -> int:
    return 2

bundle = Bundle(TaskHandler("other", "load", load))
"""


def test_it_writes_dist_bundle_and_prints_settings_that_can_be_pasted(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, worker: Worker
) -> None:
    files = {"sales.py": dag(task="queue='gpu'"), "legacy.py": HANDLERS}
    monkeypatch.chdir(write(tmp_path, files))
    result = dagwire("pack")

    assert "Building the Dags twice" in result.stderr
    assert "packed: dist/bundle (" in result.stdout
    assert " MB): 1 Dag, 2 stub handlers" in result.stdout
    settings = configparser.ConfigParser()
    settings.read_string(result.stdout[result.stdout.index("[sdk]") :])
    routes = json.loads(settings["sdk"]["queue_to_coordinator"])
    assert routes == {"dagwire": "dagwire", "gpu": "dagwire"}
    bundle = tmp_path / "dist/bundle"
    assert manifest(bundle)["dags"] == {
        "legacy": {"tasks": ["clean"]},
        "other": {"tasks": ["load"]},
    }
    assert worker.task(bundle, "other", "load").result == 2


def test_the_same_input_gives_the_same_bytes_anywhere(
    bundle: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    # With the earlier bundle inside it, other times and modes, and nothing cached.
    copy = shutil.copytree(bundle.parent.parent, tmp_path / "élse where")
    for file in copy.glob("*.py"):
        os.utime(file, (0, 0))
        file.chmod(0o600)
    monkeypatch.setenv("DAGWIRE_CACHE_DIR", str(tmp_path / "cache"))
    assert pack(copy).read_bytes() == bundle.read_bytes()


def test_the_runtime_comes_without_build_time_libraries(bundle: Path) -> None:
    def tops(kind: str) -> set[str]:
        return {name.split("/")[0].split("-")[0] for name in archive(bundle, kind).namelist()}

    assert tops("runtime") == {"dagwire", "dagwire_generated"}
    assert tops("libraries") == {"msgspec"}


def test_airflow_reads_each_dags_own_source(bundle: Path) -> None:
    for name in ("sales", "stock"):
        assert read_bundle_source(bundle, name) == (bundle.parents[1] / f"{name}.py").read_text()


def test_hostile_names_stay_text(tmp_path: Path, worker: Worker) -> None:
    source = "# coding: latin-1\n# café\n" + dag()
    folder = write(tmp_path / HOSTILE, {"sales.py": source.encode("latin-1")})
    output = folder / HOSTILE
    result = dagwire("pack", folder, "-o", output, "--source", HOSTILE, "--queue", HOSTILE)

    settings = configparser.ConfigParser()
    settings.read_string(result.stdout[result.stdout.index("[sdk]") :])
    assert list(json.loads(settings["sdk"]["queue_to_coordinator"])) == [HOSTILE]
    assert manifest(output)["entrypoint_path"] == HOSTILE
    assert read_bundle_source(output, "sales") == source
    assert worker.parse(output)[0]["sales"]["tasks"][0]["__var"]["queue"] == HOSTILE
    assert worker.task(output).state == "success"
    assert not [*tmp_path.rglob("pwned"), *Path().glob("pwned")]


def test_metadata_means_the_same_as_yaml_and_as_json() -> None:
    name = "".join(map(chr, range(1, 0x100))) + "\u2028\u2029\ufeff\uffff😀" + HOSTILE
    _, metadata = airflow_regions({"main": "", name: "x"}, {"null": name}, [("on", "1.0")])
    assert yaml.safe_load(metadata.decode()) == json.loads(metadata)
    assert json.loads(metadata)["dag_source_paths"] == {"null": name}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "a", "--outdir", "b"], "not both"),
        (["-o", "bundle.pyz"], "leave out .pyz"),
        (["--queue", ""], "is not a name"),
        (["--source", "a\nb"], "is not a name"),
        (["--python-version", "3.9"], "from 3.11 on"),
        (["--platform", "windows"], "not a Linux or macOS platform"),
    ],
)
def test_wrong_usage_exits_with_2(tmp_path: Path, options: list[str], message: str) -> None:
    result = dagwire("pack", tmp_path, *options)
    assert (result.exit_code, message in result.output) == (2, True)


def test_it_never_overwrites_another_kind_of_file(tmp_path: Path) -> None:
    write(tmp_path, {"sales.py": dag(), "dist/bundle": "#!/bin/sh\nmine"})
    assert "is not a dagwire bundle" in refusal(tmp_path)
    assert (tmp_path / "dist/bundle").read_text() == "#!/bin/sh\nmine"


def test_a_failed_pack_leaves_the_previous_bundle(bundle: Path, tmp_path: Path) -> None:
    write(tmp_path, {"sales.py": dag(top="1 / 0"), "dist/bundle": bundle.read_bytes()})
    assert "sales.py:4:1: error: " in refusal(tmp_path)
    assert [file.read_bytes() for file in (tmp_path / "dist").iterdir()] == [bundle.read_bytes()]


def test_a_folder_with_no_dag_is_an_error(tmp_path: Path) -> None:
    assert "no Dag" in refusal(tmp_path)


def test_what_a_bundle_cannot_honour_is_refused_naming_to_dag(tmp_path: Path) -> None:
    operator = "f.operator(lambda: EmptyOperator(task_id='empty'), returns=str)"
    source = dag(
        top="from airflow.providers.standard.operators.empty import EmptyOperator",
        options="render_template_as_native_obj=True",
        task="email_on_failure=True, email_on_retry=False, map_index_template='{{ x }}'",
        argument=operator,
    )
    output = refusal(write(tmp_path, {"sales.py": source}))
    for refused in ("email_on_failure", "map_index_template", "render_template_as_native_obj"):
        assert f"cannot honour {refused}" in output
    assert "cannot honour email_on_retry" not in output
    assert "cannot run the operator 'empty'" in output
    assert output.count("to_dag") == 4


def test_the_guides_settings_are_ones_that_airflow_accepts() -> None:
    docs = Path(__file__).parents[2] / "docs"
    guide = (docs / "deployment.md").read_text() + (docs / "stub-handlers.md").read_text()
    blocks = re.findall(r"```ini\n(.*?)```", guide, re.S)
    assert len(blocks) == 2
    for block in blocks:
        settings = configparser.ConfigParser()
        settings.read_string(block)
        (spec,) = json.loads(settings["sdk"]["coordinators"]).values()
        coordinator = pkgutil.resolve_name(spec["classpath"])(**spec.get("kwargs", {}))
        bundles = settings.get("dag_processor", "dag_bundle_config_list", fallback="[]")
        names = [each["name"] for each in json.loads(bundles)]
        assert coordinator.task_handler_bundle_name in (names or [None])
