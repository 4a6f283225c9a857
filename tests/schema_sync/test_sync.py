import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import pytest
from click.testing import CliRunner, Result

from dagwire import DagError
from dagwire_codegen.cli import main
from dagwire_codegen.schema_sync import GENERATED_FOLDER, RULES, SCHEMA_FOLDER, option_modules
from dagwire_generated import messages
from dagwire_generated.fields import DAG_FIELDS, TASK_FIELDS

REPOSITORY = Path(__file__).parents[2]
Properties = dict[str, Any]


def sync(*arguments: str) -> Result:
    return CliRunner().invoke(main, ["schema", "sync", *arguments], catch_exceptions=False)


def modules_after(definition: str, change: Callable[[Properties], object]) -> dict[str, str]:
    """The generated modules, had Airflow changed this definition's properties."""
    vendored = {
        path.name: path.read_bytes() for path in (REPOSITORY / SCHEMA_FOLDER).glob("*.json")
    }
    schema = json.loads(vendored["serialization.json"])
    change(schema["definitions"][definition]["properties"])
    vendored["serialization.json"] = json.dumps(schema).encode()
    return option_modules(vendored, REPOSITORY / RULES)


def test_the_committed_files_are_what_a_sync_gives(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(REPOSITORY)
    result = sync("--check")
    assert result.exit_code == 0, result.output


def test_check_reports_an_edit_and_sync_undoes_it(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    for folder in (SCHEMA_FOLDER, GENERATED_FOLDER):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    fields = GENERATED_FOLDER / "fields.py"
    fields.write_text("edited\n")

    result = sync("--check")
    assert result.exit_code == 1 and f"{fields}:1:1: error" in result.stderr
    assert fields.read_text() == "edited\n"
    assert sync().stdout == f"wrote {fields}\n"
    assert fields.read_text() == (REPOSITORY / fields).read_text()


def test_it_refuses_to_run_outside_the_repository(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    result = sync()
    assert result.exit_code == 1 and "dagwire checkout" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_private_required_structured_and_excluded_keys_are_not_options() -> None:
    left_out = {"_logger_name", "has_on_retry_callback", "task_id", "template_ext", "is_setup"}
    assert left_out.isdisjoint(TASK_FIELDS)
    assert {"dag_id", "fileloc", "timetable", "bundle_name"}.isdisjoint(DAG_FIELDS)
    assert TASK_FIELDS["retries"].kind == "int"
    assert TASK_FIELDS["retry_exponential_backoff"].kind == "float"
    assert "none_failed" in TASK_FIELDS["trigger_rule"].choices


@pytest.mark.parametrize(
    ("definition", "key"),
    [("operator", "doc_rst"), ("operator", "weight_rule"), ("dag", "tags"), ("dag", "bundle_name")],
)
def test_a_rule_about_a_key_that_is_gone_fails_at_that_rule(definition: str, key: str) -> None:
    with pytest.raises(DagError, match=f"'{key}', which the schema no longer has") as raised:
        modules_after(definition, lambda properties: properties.pop(key))
    [problem] = raised.value.problems
    assert (
        problem.span and key in (REPOSITORY / RULES).read_text().splitlines()[problem.span.line - 1]
    )


@pytest.mark.parametrize(
    ("definition", "key"),
    [("operator", "id"), ("dag", "to"), ("dag", "schedule"), ("dag", "class"), ("dag", "a-b")],
)
def test_a_key_that_cannot_be_an_option_fails(definition: str, key: str) -> None:
    with pytest.raises(DagError, match=f"the schema key '{key}' (collides|cannot)"):
        modules_after(definition, lambda properties: properties.update({key: {"type": "string"}}))


PROGRAM = """
from dagwire import Builder, Bundle, DagDef, DagError, TaskDef
from dagwire._serialization import serialize_dag

Builder.Task(gpus=2, warm_up="PT1M")

def work() -> None: ...

task = TaskDef("work", work).config("gpus", 2).config("warm_up", "PT1M")
[serialized] = serialize_dag(Bundle(DagDef("d").add_task(task)).plans["d"])["dag"]["tasks"]
print(serialized["__var"]["gpus"], serialized["__var"]["warm_up"])
try:
    TaskDef("work", work).config("gpus", "two")
except DagError as error:
    print(error.problems[0].message)
Builder.Task(gpus="two")
"""


def test_a_new_scalar_key_becomes_a_typed_working_option(tmp_path: Path) -> None:
    new = {"gpus": {"type": ["integer", "null"]}, "warm_up": {"$ref": "#/definitions/timedelta"}}
    package = tmp_path / "dagwire_generated"
    package.mkdir()
    for name, source in modules_after("operator", lambda known: known.update(new)).items():
        (package / name).write_text(source)
    (tmp_path / "program.py").write_text(PROGRAM)

    def output_of(*arguments: str) -> list[str]:
        command = [sys.executable, *arguments, "program.py"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.stderr == ""
        return result.stdout.splitlines()

    lowered, refusal = output_of()
    assert lowered == "2 60.0" and refusal.startswith("gpus must be a whole number")
    report = output_of("-m", "mypy", "--follow-imports=silent", f"--cache-dir={os.devnull}")
    flagged = {line.split(":")[1] for line in report if line.startswith("program.py")}
    assert flagged == {str(len(PROGRAM.splitlines()))}


def test_a_message_carries_its_type_and_any_json_exactly() -> None:
    sent = messages.XComResult(key="k", value={"big": 2**63 - 1})
    frame = msgspec.msgpack.encode(sent)
    assert msgspec.msgpack.decode(frame)["type"] == "XComResult"
    assert msgspec.msgpack.Decoder(messages.Message).decode(frame) == sent
