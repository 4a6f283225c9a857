"""XComs and state values that the first release stored are still read whole."""

import json
from pathlib import Path

import pytest

from dagwire import Client, DagDef, TaskDef
from dagwire._values.jsonb import through_jsonb
from dagwire.testing import World, run
from tests.values.stored_by_0_1_0.values import VALUES

STORED = json.loads(Path(__file__).with_name("stored_by_0_1_0").joinpath("stored.json").read_text())


@pytest.mark.parametrize("name", VALUES)
def test_a_stored_value_is_read_as_it_was_sent(name):
    kind, value = VALUES[name]
    world, read = World(), []

    def send() -> kind:
        return value

    def replace_what_is_stored(after: kind) -> None:
        (instance,) = world.xcoms
        world.xcoms[instance] = {"return_value": through_jsonb(STORED[name]["xcom"])}

    def take(it: kind, after: None, client: Client) -> None:
        client._services.state.set(None, "k", STORED[name]["state"], None)
        read.extend([it, client.task_state.get("k", kind)])

    sender = TaskDef("send", send)
    replacer = TaskDef("replace", replace_what_is_stored).inputs(sender)
    dag = DagDef("d").add_task(sender).add_task(replacer)
    dag.add_task(TaskDef("take", take).inputs(sender, replacer))
    assert run(dag, world=world)["take"].error is None
    assert read == [value, value]
    if name == "post_init":
        assert [vars(box.item) for box in read] == [{"cents": 500, "currency": "EUR"}] * 2
