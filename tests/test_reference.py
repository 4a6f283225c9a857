"""The reference agrees with the code: every public name, signature, option and flag."""

import inspect
import re
from pathlib import Path
from typing import Any, get_args, get_overloads

import click
import pytest
from msgspec import UNSET

import dagwire
import dagwire.airflow
import dagwire.testing
from dagwire._model.options import GroupOptions
from dagwire_codegen.cli import main
from dagwire_generated.options import TriggerRule, WeightRule

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = (DOCS / "reference.md").read_text(encoding="utf-8")
NAMES = {
    name: getattr(module, name)
    for module in (dagwire, dagwire.testing, dagwire.airflow)
    for name in module.__all__
}
# What the reference calls an instance of each class.
INSTANCES = {
    "bundle": "Bundle",
    "f": "Twin",
    "f.expand": "Expander",
    "ref": "Ref",
    "handle": "TaskRef",
    "dag": "DagDef",
    "task": "TaskDef",
    "group": "GroupDef",
    "client": "Client",
    "state": "StateStore",
    "task_state": "TaskStateStore",
    "ctx": "Context",
    "connection": "Connection",
    "file": "File",
    "world": "World",
    "result": "RunResult",
    "task_result": "TaskResult",
    "operator": "DagwireTask",
}
# dagwire's own modules use these, so they have no underscore, but they are not for users.
INTERNAL_MEMBERS = {
    "Bundle": "plans task_plan definitions handlers failures",
    "Context": "get keys items update",
    "DagDef": "source site",
    "DagwireTask": (
        "execute resume_execution on_kill iter_mapped_dependants inherits_from_skipmixin"
    ),
    "GroupDef": "name parent site fused prefix",
    "RunResult": "info start_date",
    "TaskDef": "name parent site body role",
    "TaskResult": "keep of_instances reused",
}
INTERNAL_PARAMETERS = {"Builder.Dag": "dag", "Builder.Task": "method", "World": "dags"}
# dagwire makes the instances of these, or the class is only a base or a decorator.
NEVER_CALLED = """Builder Client Context DagOptions DagwireTask AssetCondition Each Expander
GroupDef Ref RunResult StateStore TaskInput TaskOptions TaskRef TaskResult TaskStateStore Twin
wiring"""
# How the reference writes the private types in a signature.
SPELLINGS = {
    " | Body": "",
    "Registrable": "type | DagDef | TaskHandler",
    "Modifiers": "Twin",
    "T_co": "T",
    "~": "",
}
ENTRIES = dict(re.findall(r"^\| `([\w.]+)([(:].*?)` \|", REFERENCE.replace(r"\|", "|"), re.M))


def owner_and_name(entry):
    prefix, _, name = entry.rpartition(".")
    return NAMES[INSTANCES.get(prefix, prefix)] if prefix else None, name


def members_of(cls):
    """Return the names of its methods, properties and instance attributes."""
    found = set()
    for base in cls.__mro__:
        if base.__module__.startswith("dagwire"):
            for name, member in vars(base).items():
                if inspect.isroutine(member) or isinstance(member, property):
                    found.add(name)
            if inspect.isfunction(constructor := vars(base).get("__init__")):
                found.update(re.findall(r"self\.(\w+)[:, ]", inspect.getsource(constructor)))
    return {name for name in found if name[0].islower()}


def spelled(annotation):
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    if union := re.fullmatch(r"Union\[(.*)\]", text):
        text = union[1].replace(", ", " | ")
    for private, public in SPELLINGS.items():
        text = text.replace(private, public)
    return re.sub(r"\w+\.(?=\w)", "", text)


def described(function, *, with_types, without=()):
    """Return a signature as texts to compare. The reference writes `...` for "no value"."""
    signature = inspect.signature(function)
    parts = []
    for each in signature.parameters.values():
        if each.name not in ("self", *without):
            is_left_out = each.default is UNSET or repr(each.default) == "<factory>"
            parts.append(f"{each.kind.name} {each.name} = {... if is_left_out else each.default!r}")
            parts += [spelled(each.annotation)] * with_types
    if with_types and not inspect.isclass(function):
        parts.append(spelled(signature.return_annotation))
    return parts


@pytest.mark.parametrize("entry", ENTRIES)
def test_a_signature_is_the_one_in_the_code(entry):
    owner, name = owner_and_name(entry)
    written = ENTRIES[entry]
    if written.startswith(":"):
        assert name in members_of(owner)
        if isinstance(member := getattr(owner, name, None), property):
            assert spelled(member.fget.__annotations__["return"]) == spelled(written[2:])
        return
    real = getattr(owner, name) if owner else NAMES[name]
    namespace = {"Any": Any}
    exec(f"from __future__ import annotations\ndef documented{written}: ...", namespace)
    # The reference sums up a function's overloads, so there only names and defaults can agree.
    with_types = not get_overloads(real)
    documented = described(namespace["documented"], with_types=with_types)
    without = INTERNAL_PARAMETERS.get(entry, "").split()
    expected = described(real, with_types=with_types, without=without)
    assert documented[: -1 if with_types and inspect.isclass(real) else None] == expected


def test_every_public_name_is_listed_and_each_callable_has_its_signature():
    missing = []
    for name, value in NAMES.items():
        is_called = inspect.isfunction(value) or inspect.isclass(value)
        if is_called and not name.endswith("Error") and name not in NEVER_CALLED.split():
            missing += [name] * (name not in ENTRIES)
        elif not re.search(rf"`{name}\b", REFERENCE):
            missing.append(name)
    assert missing == []


@pytest.mark.parametrize("name", sorted(set(INSTANCES.values()) - {"World"}))
def test_every_member_is_listed(name):
    cls = NAMES[name]
    listed = {m for owner, m in map(owner_and_name, ENTRIES) if owner and issubclass(cls, owner)}
    assert members_of(cls) - listed - set(INTERNAL_MEMBERS.get(name, "").split()) == set()


def test_each_error_has_its_base():
    errors = {name: value for name, value in NAMES.items() if name.endswith("Error")}
    listed = dict(re.findall(r"^\| `(\w+Error)` \| `(\w+)` \|", REFERENCE, re.M))
    assert listed == {name: error.__base__.__name__ for name, error in errors.items()}


@pytest.mark.parametrize(
    ("heading", "options"),
    [("Dag", dagwire.DagOptions), ("task", dagwire.TaskOptions), ("group", GroupOptions)],
)
def test_the_options_are_those_in_the_code(heading, options):
    section = REFERENCE.split(f"### Of a {heading}\n")[1].split("\n#")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.M))
    assert set(re.findall(r"`(\w+)`", first_cells)) == set(options.__annotations__)


def test_every_trigger_rule_and_weight_rule_is_listed():
    rules = [*get_args(TriggerRule), *get_args(WeightRule)]
    assert [rule for rule in rules if f"`{rule}`" not in REFERENCE] == []


@pytest.mark.parametrize("name", main.list_commands(None))
def test_a_commands_section_has_exactly_its_flags(name):
    command = main.get_command(None, name)
    if isinstance(command, click.Group):
        (command,) = command.commands.values()
    page = (DOCS / "commands.md").read_text(encoding="utf-8")
    section = re.split(rf"^## {name}\b", page, flags=re.M)[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`-.*?) \|", section, re.M))
    flags = {flag for each in command.params for flag in each.opts if flag.startswith("-")}
    assert set(re.findall(r"`(-[\w-]+)", first_cells)) == flags
