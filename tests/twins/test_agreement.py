"""The build compares a twin with its class. It must accept whatever the generator has written."""

import importlib
import sys
from collections.abc import Callable, Iterator
from types import ModuleType

import pytest

from dagwire import Bundle, DagError
from tests.twins.project import Project

SOURCE = """
import datetime, enum, typing
from dataclasses import dataclass
from typing import Annotated, Any, List, Literal, NoReturn, Optional, TypeAlias, Union
import msgspec, pydantic
from dagwire import Builder, Client, Context, wiring
from agreed_ref import AgreedRef

@dataclass
class Row:
    n: int
class Mode(enum.Enum):
    FULL = "full"
Rows: TypeAlias = "list[Row]"
Api = Annotated[Client, "ours"]

class Base:
{methods}

@Builder.Dag
class Agreed(Base):
    @Builder.Task
    def only(self) -> None: ...
    @wiring
    def flow(f: AgreedRef) -> None:
        f.only()
"""
TYPES = [
    "Any",
    "None",
    "Rows",
    "'Row | None'",
    "List['Row']",
    "list['Row']",
    "Optional['Row']",
    "Union[int, str, None]",
    "typing.Dict[str, datetime.date]",
    "tuple[int, ...]",
    "Literal['a]', \"[b'\", -1, None]",
    "Annotated[int, pydantic.Field(gt=0)]",
    "Annotated[int, pydantic.Field(gt=0)] | None",
    "Optional[Annotated[int | str, object()]]",
    "dict[str, list[Annotated[float, msgspec.Meta(ge=0)]]]",
    "Inner",
    "list[Inner]",
]
INJECTED = ["Client", "'Context'", "Api", "Client | None", "Optional[Context]"]
Load = Callable[[str], ModuleType]


@pytest.fixture
def load(project: Project, monkeypatch: pytest.MonkeyPatch) -> Iterator[Load]:
    def generate_and_import(source: str) -> ModuleType:
        project.write("agreed.py", source)
        result = project.gen()
        assert result.exit_code == 0, result.output
        monkeypatch.syspath_prepend(project.root)
        return importlib.import_module("agreed")

    yield generate_and_import
    for name in ("agreed", "agreed_ref"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("first_line", ["", "from __future__ import annotations"])
def test_every_spelling_of_a_type_builds(load: Load, first_line: str) -> None:
    signatures = [f"(self, x: {each}, *, y: {each} = None) -> {each}" for each in TYPES]
    signatures += [f"(self, c: {each}, /, x: int) -> NoReturn" for each in INJECTED]
    methods = "    class Inner(msgspec.Struct): ...\n" + "".join(
        f"    @Builder.Task\n    def task{number}{signature}: ...\n"
        for number, signature in enumerate(signatures)
    )
    module = load(first_line + SOURCE.format(methods=methods))
    assert list(Bundle(module.Agreed).plans) == ["Agreed"]


def test_a_twin_that_was_not_generated_again_is_refused(load: Load) -> None:
    module = load(SOURCE.format(methods="    pass"))
    module.Agreed.only.__annotations__["return"] = int
    with pytest.raises(DagError, match="run `dagwire gen`"):
        Bundle(module.Agreed)


def test_an_id_that_the_source_does_not_show_is_not_the_parents(load: Load) -> None:
    child = "@Builder.Dag(id='chi' + 'ld')\nclass Child(Agreed): ...\n"
    load(SOURCE.format(methods="    pass") + child)
    assert sys.modules["agreed_ref"].ChildRef.DAG_ID == "child"
