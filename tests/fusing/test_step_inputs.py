"""What Airflow's UI is given for a fused or batched task: its inputs, and its instance's name."""

import pytest
from msgspec.structs import replace

from dagwire import Client, DagDef, each, for_each
from dagwire._execution.services import Display
from dagwire._fusing.attempt import FusedAttempt
from tests.fusing.building import add, numbers, task, total
from tests.fusing.lowered import run_lowered


@pytest.fixture
def shown(monkeypatch):
    """Everything that each fused instance has sent, by its `map_index`."""
    sent, start = {}, FusedAttempt.__init__

    class Recording(Display):
        def __init__(self, index):
            self.index = index

        def show_inputs(self, fields, label):
            sent.setdefault(self.index, []).append((fields, label))

    def start_with_display(self, task, fusion, services, defaults):
        services = replace(services, display=Recording(services.run.map_index))
        start(self, task, fusion, services, defaults)

    monkeypatch.setattr(FusedAttempt, "__init__", start_with_display)
    return sent


def test_a_fused_group_shows_each_steps_inputs_once(shown):
    def hide(client: Client, code: str, value: int) -> None:
        client.mask_secret(code)

    dag = DagDef("d")
    group = dag.group("g", fused=True)
    task(group, hide, "masked-later", task(group, total, task(dag, numbers)))
    run_lowered(dag)
    fields = {"g.total: values": [0, 1, 2], "g.hide: code": "***", "g.hide: value": 3}
    assert shown == {-1: [(fields, None)]}


def test_a_batch_is_named_before_it_runs_and_shows_the_item_that_failed(shown):
    def invert(value: int) -> float:
        return 1 / (value - 4)

    dag = DagDef("d")
    task(dag, invert, each(task(dag, numbers, 6), batch=3))
    run_lowered(dag)
    assert shown[1] == [
        ({"items": [3, 4, 5]}, "items 3 to 5"),
        ({"items": [3, 4, 5], "invert, item 4: value": 4}, "items 3 to 5"),
    ]


def test_an_item_of_a_fused_group_is_its_name_unless_it_is_a_secret(shown):
    def log_in(password: str) -> None: ...

    for function, item, label in [(add, 7, "7"), (log_in, "hunter22", "***")]:
        shown.clear()
        dag = DagDef("d")
        for_each(dag.group("g", fused=True), [item], lambda g, one, f=function: task(g, f, one))
        run_lowered(dag)
        assert {name for _, name in shown[0]} == {label}
        assert "hunter22" not in str(shown)
