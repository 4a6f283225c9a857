"""The plain data from which a twin is written."""

from __future__ import annotations

from typing import Literal, NamedTuple

from dagwire._sites import Span
from dagwire_codegen.twins.parsed_module import Import

TypeNameKind = Literal["type", "literal", "annotated", "undefined"]
ParameterKind = Literal["positional", "either", "keyword"]


class TypeName(NamedTuple):
    """A dotted name in an annotation: what it is, and how the twin spells and imports it."""

    kind: TypeNameKind
    spelling: str
    origin: Import | None = None


class TwinParameter(NamedTuple):
    """One data parameter. `type` is its annotation as the twin writes it."""

    name: str
    kind: ParameterKind
    type: str
    has_default: bool


class Method(NamedTuple):
    """A task or a wiring, without its injected parameters. `receiver` is its name for `self`."""

    name: str
    receiver: str
    parameters: list[TwinParameter]
    returns: str
    docstring: list[str]
    imports: set[Import]
    """What its annotations need."""


class Base(NamedTuple):
    """A twin to inherit from. `module` is None when it is in the same file."""

    module: str | None
    name: str


class TaskClass(NamedTuple):
    """A Dag class, or a base class with tasks."""

    name: str
    origin: Import
    """How the twin imports the class."""
    twin_name: str
    is_dag: bool
    dag_id: str | None
    params: TypeName | None
    bases: list[Base]
    inherits_build: bool
    inherits_params: bool
    inherited_tasks: frozenset[str]
    wiring: Method | None
    tasks: list[Method]
    site: Span
