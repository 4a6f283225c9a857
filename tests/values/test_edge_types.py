"""Which result may feed which parameter. mypy is the authority, so it is asked too."""

import enum
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Generic, Literal, NamedTuple, NewType, TypedDict, TypeVar

import pytest
from mypy import api

from dagwire import DagDef, TaskDef
from dagwire._values.assignable import assignable
from dagwire.testing import run

T = TypeVar("T")
UserId = NewType("UserId", int)


@dataclass
class Base:
    id: int


@dataclass
class Sub(Base):
    name: str


@dataclass
class Box(Generic[T]):
    item: T


@dataclass
class IntBox(Box[int]):
    pass


class Narrow(TypedDict):
    id: int


class Wide(TypedDict):
    id: int
    name: str


class Pair(NamedTuple):
    left: int
    right: str


class Mode(enum.StrEnum):
    FULL = "full"


SCOPE = {"Mapping": Mapping, "Sequence": Sequence, "Literal": Literal, **globals()}
TYPES = """
int; float; bool; str; None; Any; object; int | None; int | str; UserId; Literal['a']
Literal['a', 'b']; Mode; date; datetime; Base; Sub; Box[int]; Box[float]; IntBox; Narrow; Wide
Pair; list[int]; list[float]; list[Any]; list[Sub]; list[Base]; Sequence[float]; Sequence[Base]
tuple[int, ...]; tuple[int, str]; tuple[float, ...]; set[int]; frozenset[int]; frozenset[float]
dict[str, int]; dict[str, float]; dict[str, Any]; Mapping[str, float]; Mapping[str, object]
"""
NAMES = re.split("; |\n", TYPES.strip())


def test_every_pair_of_types_gets_mypys_verdict(tmp_path):
    pairs = [(source, target) for source in NAMES for target in NAMES]
    with open(__file__) as this:
        declarations = re.search(r"^T = .*?(?=^SCOPE)", this.read(), re.S | re.M)[0]
    header = (
        "import enum\nfrom dataclasses import dataclass\nfrom datetime import date, datetime\n"
        f"from typing import *\n{declarations}"
    )
    lines = [f"def f{n}(x: {a}) -> None: y: {b} = x" for n, (a, b) in enumerate(pairs)]
    (tmp_path / "pairs.py").write_text(header + "\n".join(lines))
    output = api.run([str(tmp_path / "pairs.py"), "--config-file=", f"--cache-dir={tmp_path}"])[0]
    first = header.count("\n") + 1
    refused = {pairs[int(line) - first] for line in re.findall(r":(\d+): error", output)}
    ours = {(a, b) for a, b in pairs if not assignable(eval(a, SCOPE), eval(b, SCOPE))}
    assert len(refused) > 1000
    assert ours == refused


@pytest.mark.parametrize(
    ("source", "value", "target", "arrives"),
    [
        (int, 3, float, 3.0),
        (bool, True, int, 1),
        (list[bool], [True], Sequence[float], [1.0]),
        (datetime, datetime(2026, 1, 2, 3), date, date(2026, 1, 2)),
        (Sub, Sub(1, "a"), Base, Sub(1, "a")),
        (Mode, Mode.FULL, str, "full"),
        (Pair, Pair(1, "a"), tuple[int, str], (1, "a")),
        (Sub, Sub(1, "a"), Any, {"id": 1, "name": "a"}),
    ],
)
def test_what_passes_the_check_also_arrives(source, value, target, arrives):
    received = []

    def give() -> source:
        return value

    def take(it: target) -> None:
        received.append(it)

    first = TaskDef("give", give)
    run(DagDef("d").add_task(first).add_task(TaskDef("take", take).inputs(first)))
    assert [(it, type(it)) for it in received] == [(arrives, type(arrives))]
