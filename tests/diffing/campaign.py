"""Compares `diff` with what happens to random stored values, for random changes of a type.

Run `python -m tests.diffing.campaign FIRST LAST` for more seeds than the tests try. The values
here are drawn at random, and share no code with the examples that `diff` makes.
"""

import copy
import json
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from dagwire._values.codec import ValueMismatchError, codec_for
from dagwire._values.exact_copy import join, may_have_copy, split
from dagwire_codegen.diffing.comparing import compare

HEADER = """\
import datetime as dt, enum
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple
from uuid import UUID
import attrs, msgspec, pydantic
from typing_extensions import TypedDict, NotRequired
class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"
"""
DAG = """
from dagwire import *
from {id}_ref import DemoRef
@Builder.Dag(id="{id}")
class Demo:
    @Builder.Task
    def extract(self) -> Result: ...
    @Builder.Task
    def load(self, value: Result) -> None: ...
    @wiring
    def wire(f: DemoRef) -> None:
        f.load(f.extract())
"""
SCALARS = {
    "int": lambda r: r.randint(-(10 ** r.randint(0, 12)), 10 ** r.randint(0, 12)),
    "float": lambda r: r.uniform(-1e6, 1e6),
    "bool": lambda r: r.random() < 0.5,
    "str": lambda r: "".join(r.choices("abc 12-é", k=r.randint(0, 9))),
    "dt.date": lambda r: Code(f"dt.date(2021, 3, {r.randint(1, 28)})"),
    "dt.datetime": lambda r: Code(f"dt.datetime(2021, 3, 4, {r.randint(0, 23)}, tzinfo=dt.UTC)"),
    "Decimal": lambda r: Code(f"Decimal('{r.randint(-999, 999)}.25')"),
    "UUID": lambda r: Code(f"UUID(int={r.getrandbits(128)})"),
    "Colour": lambda r: Code(f"Colour.{r.choice(['RED', 'BLUE'])}"),
    "Literal['red']": lambda r: "red",
    "Literal['red', 'blue', 'green']": lambda r: r.choice(["red", "blue", "green"]),
}
LIBRARIES = {
    "dataclass": "@dataclass\nclass {}:",
    "attrs": "@attrs.define\nclass {}:",
    "struct": "class {}(msgspec.Struct):",
    "strict_struct": "class {}(msgspec.Struct, forbid_unknown_fields=True):",
    "model": "class {}(pydantic.BaseModel):",
    "named_tuple": "class {}(NamedTuple):",
    "typed_dict": "class {}(TypedDict):",
}
SPELLINGS = {
    "list": "list[{}]",
    "open_tuple": "tuple[{}, ...]",
    "dict": "dict[str, {}]",
    "optional": "{} | None",
    "or_text": "{} | str",
    "pair": "tuple[int, {}]",
}
VALUES_PER_TYPE = 300


class Code(str):
    """Source text that stands for a value."""

    def __repr__(self):
        return str(self)


def draw_type(r, depth=0):
    roll = r.random()
    if depth > 2 or roll < 0.15 + 0.2 * depth:
        return {"kind": r.choice(sorted(SCALARS))}
    if roll < 0.4 + 0.2 * depth:
        return {"kind": r.choice(sorted(SPELLINGS)), "inner": draw_type(r, depth + 1)}
    fields = {name: draw_type(r, depth + 1) for name in "abc"[: r.randint(1, 3)]}
    name = f"Record{r.getrandbits(24)}"
    return {"kind": r.choice(sorted(LIBRARIES)), "name": name, "fields": fields, "extra": False}


def nodes(node):
    yield node
    for child in [node["inner"]] if "inner" in node else node.get("fields", {}).values():
        yield from nodes(child)


def changed(r, old):
    new = copy.deepcopy(old)
    node = r.choice(list(nodes(new)))
    ways = ["replace", "optional", "or_text"]
    ways += ["add", "default", "drop", "library", "library", "rename"] * ("fields" in node)
    ways += ["unwrap", "container"] * ("inner" in node)
    way, before = r.choice(ways), dict(node)
    if way == "add":
        node["fields"]["z"] = draw_type(r, 2)
    elif way == "default":
        node["extra"] = True
    elif way == "drop" and len(node["fields"]) > 1:
        del node["fields"][r.choice(sorted(node["fields"]))]
    elif way in ("library", "container"):
        node["kind"] = r.choice(sorted(LIBRARIES if way == "library" else SPELLINGS))
    elif way == "rename":
        node["name"] += "New"
    elif way != "drop":
        other = {"replace": draw_type(r, 2), "unwrap": before.get("inner")}
        node.clear()
        node.update(other.get(way) or {"kind": way, "inner": before})
    return new


def is_valid(root):
    """Whether no pydantic model holds a class that pydantic does not know."""
    held = [inner for node in nodes(root) if node["kind"] == "model" for inner in nodes(node)]
    return not any(node["kind"] in ("attrs", "struct", "strict_struct") for node in held)


def spelled(node):
    if "inner" in node:
        return SPELLINGS[node["kind"]].format(spelled(node["inner"]))
    return node.get("name", node["kind"])


def source(root):
    lines = [HEADER]
    for node in reversed([node for node in nodes(root) if "fields" in node]):
        lines.append(LIBRARIES[node["kind"]].format(node["name"]))
        lines += [f"    {name}: {spelled(kind)}" for name, kind in node["fields"].items()]
        if node["extra"]:
            lines.append("    z: " + ("NotRequired[int]" if "dict" in node["kind"] else "int = 0"))
    return "\n".join([*lines, f"Result = {spelled(root)}"])


def draw_value(r, node):
    kind = node["kind"]
    if kind in SCALARS:
        return SCALARS[kind](r)
    if "fields" in node:
        fields = ", ".join(f"{n}={draw_value(r, child)!r}" for n, child in node["fields"].items())
        return Code(f"{node['name']}({fields})")
    one, many = draw_value(r, node["inner"]), r.randint(0, 3)
    if kind in ("optional", "or_text"):
        return one if r.random() < 0.7 else None if kind == "optional" else SCALARS["str"](r)
    keys = [f"k{n}" for n in range(many)]
    made = {"list": [one] * many, "open_tuple": (one,) * many, "dict": dict.fromkeys(keys, one)}
    return made.get(kind, (r.randint(-9, 9), one))


def module_of(name, node):
    module = sys.modules[name] = ModuleType(name)
    exec(compile(source(node), name, "exec", dont_inherit=True), vars(module))
    return module


def some_value_fails(r, id, old, new):
    """Store random values under the old type, and load them under the new one."""
    sender, receiver = module_of(f"{id}_old", old), module_of(f"{id}_new", new)
    writing, reading = codec_for(sender.Result), codec_for(receiver.Result)
    for _ in range(VALUES_PER_TYPE):
        value = eval(repr(draw_value(r, old)), vars(sender))
        parts = split(writing.encode(value), writing.traits)
        stored = json.loads(json.dumps(parts.plain))
        if may_have_copy(stored, reading.traits.hides_changes):
            stored = join(stored, parts.copy)[0]
        try:
            reading.decode(stored)
        except ValueMismatchError:
            return True
    return False


def disagreements(seeds, folder):
    """Return the cases that `diff` gets wrong, and how many of all the cases are breaking."""
    cases = {}
    for seed in seeds:
        r, id = random.Random(seed), f"case{seed}"
        old = draw_type(r)
        cases[id] = r, old, changed(r, old)
        while not all(map(is_valid, cases[id][1:])):
            old = draw_type(r)
            cases[id] = r, old, changed(r, old)
        for side, node in zip(("old", "new"), cases[id][1:], strict=True):
            (folder / side).mkdir(exist_ok=True)
            (folder / side / f"{id}.py").write_text(source(node) + DAG.format(id=id))
    changes = compare(str(folder / "old"), str(folder / "new")).changes
    assert all(change.breaking and change.dag for change in changes), changes
    said = {change.dag: change.change for change in changes}
    wrong = [
        (id, said.get(id), source(old).removeprefix(HEADER), source(new).removeprefix(HEADER))
        for id, (r, old, new) in cases.items()
        if some_value_fails(r, id, old, new) != (id in said)
    ]
    return wrong, len(said)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        seeds = range(int(sys.argv[1]), int(sys.argv[2]))
        wrong, breaking = disagreements(seeds, Path(scratch))
    for case in wrong:
        print(*case, sep="\n", end="\n\n")
    print(f"{len(seeds)} changes, {breaking} called breaking, {len(wrong)} wrong")
    sys.exit(bool(wrong))
