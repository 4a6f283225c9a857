"""Airflow's own operators inside `for_each` and `repeat`, and around a fused group."""

import json
import subprocess
import sys

import pytest

from tools.airflow_server import database_only

DAG = """\
import json
from airflow.providers.standard.operators.bash import BashOperator
from dagwire import DagDef, TaskDef, each, for_each, repeat
from dagwire.airflow import to_dag

def task(group, id, function, *inputs):
    group.add_task(added := TaskDef(id, function).inputs(*inputs))
    return added

def bash(group, id, text):
    def make(text):
        return BashOperator(task_id=id, bash_command='echo "$T!"', env={{"T": text}})
    group.add_task(added := TaskDef.operator(make, text, returns=str))
    return added

def words() -> list[str]:
    return ["a", "b", "c"]

def upper(text: str) -> str:
    return text.upper()

def joined(texts: list[str]) -> str:
    return "".join(texts)

def keep(items: list[str], looped: str, fused: str) -> None:
    open({file!r}, "w").write(json.dumps([items, looped, fused]))

dag = DagDef("mixed")
listed = task(dag, "words", words)
items = for_each(dag.group("each"), listed, lambda g, w: task(g, "up", upper, bash(g, "sh", w)))
looped = repeat(dag.group("loop"), "x", lambda g, text: bash(g, "sh", text), max_iterations=2)
group = dag.group("fused", fused=True)
first = task(group, "joined", joined, task(dag, "batched", upper, each(listed, batch=2)))
task(group, "other", upper, bash(dag, "before", "y"))
task(dag, "keep", keep, items, looped, bash(dag, "after", first))
mixed = to_dag(dag)
"""


@pytest.mark.wide
def test_operators_get_an_item_a_pass_and_a_steps_result(tmp_path):
    home, file = tmp_path / "airflow", tmp_path / "kept.json"
    with database_only(home) as environment:
        (home / "dags").mkdir(exist_ok=True)
        (home / "dags" / "mixed.py").write_text(DAG.format(file=str(file)))
        line = [sys.executable, "-m", "airflow", "dags", "test", "mixed"]
        done = subprocess.run(line, env=environment, capture_output=True, text=True)
    assert file.exists(), done.stdout[-6000:] + done.stderr[-3000:]
    assert json.loads(file.read_text()) == [["A!", "B!", "C!"], "x!!", "ABC!"]
