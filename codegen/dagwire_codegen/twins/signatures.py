"""Reads a method's signature and docstring with libcst, and keeps what the twin needs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

import libcst as cst

from dagwire._problems import Problem
from dagwire._sites import Span
from dagwire_codegen.twins.annotations import AnnotationError, Speller, identifier
from dagwire_codegen.twins.interface import Method
from dagwire_codegen.twins.outline import Outline
from dagwire_codegen.twins.shapes import docstring_lines
from dagwire_generated.fields import DAG_FIELDS

Kind = Literal["positional", "either", "keyword"]


class Parameter(NamedTuple):
    name: str
    kind: Kind
    type: str
    has_default: bool


class Signature(NamedTuple):
    """`receiver` is the method's own word for `self`. Only data parameters are listed."""

    name: str
    receiver: str
    parameters: list[Parameter]
    returns: str
    docstring: list[str]
    overrides: bool


class MethodReader:
    """Mistakes go to `problems`; what it returns after one is not to be used."""

    def __init__(
        self, module: Outline, method: Method, speller: Speller, problems: list[Problem]
    ) -> None:
        self._module = module
        self._method = method
        self._speller = speller
        self._problems = problems
        # Only the opening is parsed: bodies are most of a file, and libcst is slow.
        self._tree = cst.parse_module(f"class _:\n{module.opening_of(method.node)}\n")
        block = cst.ensure_type(self._tree.body[0], cst.ClassDef).body
        self._function = cst.ensure_type(block.body[0], cst.FunctionDef)

    def task(self) -> Signature:
        name = self._method.name
        receiver, declared = self._declared()
        if receiver is None or (receiver.annotation and receiver.name.value != "self"):
            self._report(f"{name}() has no `self`", self._function.name, "add it as the first")
        data = [(kind, node) for kind, node in declared if _name(node) not in self._method.injected]
        self._check_task_inputs([node for _, node in data])
        return Signature(
            name=name,
            receiver=_name(receiver) if receiver else "",
            parameters=[self._parameter(kind, node) for kind, node in data],
            returns=self._type("the result", self._function.returns, self._function.name),
            docstring=docstring_lines(self._function.get_docstring()),
            overrides=self._method.overrides,
        )

    def wiring_parameters(self) -> list[Parameter]:
        """Those after the twin, which `build()` takes and passes on."""
        _, declared = self._declared()
        for _, node in declared:
            if (name := node.name.value) in ("cls", "id", "options", *DAG_FIELDS):
                message = f"a wiring parameter cannot be named {name!r}: build() needs that name"
                self._report(message, node.name, "rename the parameter")
        return [self._parameter(kind, node) for kind, node in declared]

    def _declared(self) -> tuple[cst.Param | None, list[tuple[Kind, cst.Param]]]:
        """The first positional parameter, and the others."""
        parameters = self._function.params
        for variadic in (parameters.star_arg, parameters.star_kwarg):
            if isinstance(variadic, cst.Param):
                message = f"{self._method.name}() cannot take {variadic.star}{variadic.name.value}"
                self._report(message, variadic.name, "name each parameter, or take a list or dict")
        declared = list(_by_kind(parameters))
        if declared and declared[0][0] != "keyword":
            return declared[0][1], declared[1:]
        return None, declared

    def _parameter(self, kind: Kind, node: cst.Param) -> Parameter:
        name = _name(node)
        if name.startswith("__") and not name.endswith("__"):
            message = f"Python renames {name!r} inside a class, so it cannot be a parameter"
            self._report(message, node.name, "drop a leading underscore")
        type_ = self._type(f"parameter {name!r}", node.annotation, node.name)
        return Parameter(name, kind, type_, node.default is not None)

    def _type(self, subject: str, annotation: cst.Annotation | None, owner: cst.Name) -> str:
        subject = f"{subject} of {self._method.name}()"
        if annotation is None:
            fix = "annotate it: edges are checked and decoded by type (Any is allowed)"
            self._report(f"{subject} has no type annotation", owner, fix)
            return ""
        try:
            return self._speller.spell(annotation.annotation)
        except AnnotationError as error:
            message = f"the annotation on {subject} {error.message}"
            self._report(message, annotation.annotation, error.fix)
            return ""

    def _check_task_inputs(self, data: list[cst.Param]) -> None:
        inputs = [node for node in data if _name(node) in self._method.task_inputs]
        if not inputs or len(data) == 1:
            return
        other = next(node for node in data if node is not inputs[0])
        kind = "a second TaskInput" if other in inputs else "the data parameter"
        self._report(
            f"{self._method.name}() takes the TaskInput {inputs[0].name.value!r} "
            f"and {kind} {other.name.value!r}",
            other.name,
            "take either one TaskInput with every field in it, or flat parameters",
        )

    def _report(self, message: str, node: cst.CSTNode, fix: str) -> None:
        from libcst.metadata import MetadataWrapper, PositionProvider

        place = MetadataWrapper(self._tree, unsafe_skip_copy=True).resolve(PositionProvider)[node]
        shift = self._method.node.lineno - 2
        start, end = place.start, place.end
        span = Span(
            self._module.path,
            start.line + shift,
            start.column + 1,
            end.line + shift,
            end.column + 1,
        )
        self._problems.append(Problem(message, span, fix=fix))


def _name(parameter: cst.Param) -> str:
    return identifier(parameter.name.value)


def _by_kind(parameters: cst.Parameters) -> Iterator[tuple[Kind, cst.Param]]:
    yield from (("positional", node) for node in parameters.posonly_params)
    yield from (("either", node) for node in parameters.params)
    yield from (("keyword", node) for node in parameters.kwonly_params)
