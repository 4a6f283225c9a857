"""Notes and params: what stored data may do, and what it may hold."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from http import HTTPStatus
from typing import Any, NamedTuple

import pydantic
import pytest

from dagwire import Client, DagDef, TaskDef, ValueMismatchError
from dagwire._execution.conf import params_from
from dagwire._execution.previews import preview
from dagwire._model.inputs import Constant
from dagwire._values.class_names import class_named
from dagwire.testing import run
from tests.values.sending import arrives


def test_a_note_inside_a_note_does_not_survive_from_outside():
    hidden = {"__dagwire__": {"value": {"a": 1, "__dagwire__": {"type": "this:X"}}}}
    assert params_from({}, {"p": hidden}) == {"p": {"a": 1}}


def test_a_note_imports_only_a_module_that_defines_its_class(tmp_path, monkeypatch):
    (tmp_path / "wipe_tables.py").write_text("def main(): ...\nraise SystemExit('it ran')")
    (tmp_path / "late_models.py").write_text("class Late: ...")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("wipe_tables:main", "wipe_tables.inner:Absent", "this:Absent", "venv.__main__:No"):
        with pytest.raises(ValueMismatchError, match="cannot find that class"):
            class_named(name)
    assert "this" not in sys.modules
    assert class_named("late_models:Late") is sys.modules.pop("late_models").Late


def test_a_preview_shows_no_notes():
    note = {"__dagwire__": {"built": "Login", "attributes": {"_pin": "73514"}}}
    encoded = [{"user": "ann", **note}, {"__dagwire__": {"zone": "Asia/Tokyo", "value": "09:00"}}]
    assert preview("it", Constant(encoded), encoded, ()) == [{"user": "ann"}, "09:00"]


class Color(StrEnum):
    RED = "red"


class Refund(Decimal):
    pass


class Point(NamedTuple):
    x: int


class Batch(list):
    pass


SUBCLASSES = [
    (str, Color.RED),
    (int, True),
    (int, HTTPStatus.OK),
    (Decimal, Refund("1.5")),
    (tuple[int], Point(1)),
    (Sequence[int], Point(1)),
    (list[int], Batch([1])),
]


@pytest.mark.parametrize(("base", "value"), SUBCLASSES)
def test_a_subclass_of_a_scalar_or_a_sequence_arrives_as_itself(base, value):
    for annotation in (dict[str, base], Any):
        arrived = arrives(annotation, {"it": value})["it"]
        assert (type(arrived), arrived) == (type(value), value)


def test_an_enum_arrives_as_a_key():
    assert [*map(type, arrives(dict[str, int], {Color.RED: 1}))] == [Color]


def test_a_subclass_fails_its_sender_where_no_reader_would_look_for_its_class():
    with pytest.raises(ValueMismatchError, match=r"plain str; declare Color.*\$\[1\]"):
        arrives(list[str], ["blue", Color.RED])


def test_a_subclass_with_attributes_fails_its_sender():
    (batch := Batch([1])).source = "orders"
    with pytest.raises(ValueMismatchError, match="this Batch would arrive as a plain list"):
        arrives(Any, batch)


class Login(pydantic.BaseModel):
    user: str = "ann"
    phone: str | None = None
    _password: str = ""


def test_a_secret_that_the_json_leaves_out_is_not_stored_beside_it():
    login = Login()
    login._password = "hunter2-hunter2"
    with pytest.raises(ValueMismatchError, match="'_password' holds a secret") as caught:
        arrives(list[Login], [login])
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "keep", [lambda c, it: c.set_xcom("k", it), lambda c, it: c.task_state.set("k", it)]
)
def test_a_known_secret_is_not_stored_in_a_note_under_any_name(keep):
    @dataclass
    class Source:
        table: str

    def store(client: Client) -> None:
        (source := Source("orders")).url = f"db://ann:{client.get_variable('db_password')}@host"
        keep(client, source)

    dag = DagDef("d").add_task(TaskDef("store", store))
    result = run(dag, variables={"db_password": "hunter2-hunter2"})
    assert "'url' holds a secret" in str(result.tasks["store"].error)


def test_a_param_keeps_its_unset_fields():
    @dataclass
    class Given:
        login: Login

    def changes(given: Given) -> dict[str, Any]:
        return given.login.model_dump(exclude_unset=True)

    dag = DagDef("d").config("params", Given)
    dag.add_task(TaskDef("changes", changes).inputs(dag.params))
    result = run(dag, params=Given(Login(user="bob")))
    assert result.tasks["changes"].value == {"user": "bob"}
