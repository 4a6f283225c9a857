"""Everything that a twin is made from, as plain data. Its digest tells whether a twin is fresh."""

from __future__ import annotations

import hashlib
import json
from typing import Literal, NamedTuple

from dagwire._sites import Span
from dagwire_codegen.twins.outline import Function, Import, Outline

# Raise it when the same interface starts to give another twin. A test holds it to that.
FORMAT = 1

Role = Literal["type", "literal", "annotated", "undefined"]


class Meaning(NamedTuple):
    """A dotted name in an annotation: what it is, and how the twin spells and imports it."""

    role: Role
    spelling: str
    origin: Import | None = None


class Method(NamedTuple):
    """`shape` is the signature and docstring without layout, comments or default values."""

    name: str
    shape: str
    injected: list[str]
    task_inputs: list[str]
    overrides: bool
    node: Function


class Base(NamedTuple):
    """A twin to inherit from. `module` is None when it is in the same file."""

    module: str | None
    name: str


class Declared(NamedTuple):
    """A Dag class, or a base class with tasks."""

    name: str
    twin_name: str
    is_dag: bool
    dag_id: str | None
    params: Meaning | None
    bases: list[Base]
    inherits_build: bool
    inherits_params: bool
    meanings: dict[str, Meaning]
    wiring: Method | None
    tasks: list[Method]
    site: Span

    def essence(self) -> list[object]:
        """Without the places in the file: moving a method down a line changes no twin."""
        *facts, wiring, tasks, _ = self
        return [*facts, wiring and wiring.shape, [task[:-1] for task in tasks]]


class Interface(NamedTuple):
    module: Outline
    classes: list[Declared]

    def digest(self) -> str:
        essence = [FORMAT, self.module.stem, [each.essence() for each in self.classes]]
        return short_hash(json.dumps(essence, sort_keys=True).encode())


def short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
