"""Reads what a twin needs from a method's signature and docstring."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from dagwire._model import signature_faults
from dagwire._model.signature_faults import Fault
from dagwire._problems import Problem
from dagwire._sites import Span
from dagwire_codegen.syntax import Function
from dagwire_codegen.twins.annotations import AnnotationError, Speller
from dagwire_codegen.twins.interface import Method, ParameterKind, TwinParameter
from dagwire_codegen.twins.parsed_module import ParsedModule
from dagwire_generated.fields import DAG_FIELDS


class _Written(NamedTuple):
    node: ast.arg
    kind: ParameterKind
    has_default: bool


class MethodReader:
    """Reads one method, and adds its mistakes to one of two lists.

    After a mistake in `faults`, the twin can still be made, and a build finds the same mistake.
    After one in `problems`, what the reader returns is not to be used.
    """

    def __init__(
        self,
        module: ParsedModule,
        function: Function,
        speller: Speller,
        faults: list[Problem],
        problems: list[Problem],
    ) -> None:
        self._module, self._function, self._speller = module, function, speller
        self._faults, self._problems = faults, problems

    def task(self, injected: Collection[str], task_inputs: Collection[str]) -> Method:
        """Read a task. The arguments name its Client and Context parameters, and its TaskInputs."""
        function = self._function
        receiver, written = self._parameters()
        if receiver is None or (receiver.annotation and receiver.arg != "self"):
            message, place = f"{function.name}() has no `self`", self._module.name_span(function)
            self._problems.append(Problem(message, place, fix="add it as the first"))
        data = [each for each in written if each.node.arg not in injected]
        whole = next((each.node for each in data if each.node.arg in task_inputs), None)
        if whole and len(data) > 1:
            other = next(each.node for each in data if each.node is not whole)
            fault = signature_faults.beside_task_input(function.name, whole.arg, other.arg)
            self._add_fault(fault, self._name_span(other))
        text = (ast.get_docstring(function) or "").strip()
        return Method(
            name=function.name,
            receiver=receiver.arg if receiver else "",
            parameters=list(map(self._parameter, data)),
            returns=self._type("return", function.returns, self._module.name_span(function)),
            docstring=[line.rstrip() for line in text.split("\n")] if text else [],
            imports=self._speller.imports,
        )

    def wiring(self) -> Method:
        """Read a wiring. Its parameters after the twin are what `build()` takes and passes on."""
        _, written = self._parameters()
        for node, _, _ in written:
            if node.arg in ("cls", "id", "options", *DAG_FIELDS):
                message = f"a wiring parameter cannot be named {node.arg!r}"
                self._refuse(f"{message}: build() needs that name", node, "rename the parameter")
        parameters = list(map(self._parameter, written))
        return Method(self._function.name, "cls", parameters, "", [], self._speller.imports)

    def _parameters(self) -> tuple[ast.arg | None, list[_Written]]:
        """Return the first positional parameter, and the others."""
        arguments = self._function.args
        for stars, node in (("*", arguments.vararg), ("**", arguments.kwarg)):
            if node:
                fault = signature_faults.variadic(self._function.name, stars, node.arg)
                self._add_fault(fault, self._name_span(node))
        written = list(_named_parameters(arguments))
        if written and written[0].kind != "keyword":
            return written[0].node, written[1:]
        return None, written

    def _parameter(self, written: _Written) -> TwinParameter:
        node = written.node
        if node.arg.startswith("__") and not node.arg.endswith("__"):
            message = f"Python renames {node.arg!r} inside a class, so it cannot be a parameter"
            self._refuse(message, node, "drop a leading underscore")
        spelled = self._type(node.arg, node.annotation, node)
        return TwinParameter(node.arg, written.kind, spelled, written.has_default)

    def _type(self, parameter: str, annotation: ast.expr | None, owner: ast.arg | Span) -> str:
        name = self._function.name
        if annotation is None:
            place = owner if isinstance(owner, Span) else self._name_span(owner)
            self._add_fault(signature_faults.no_annotation(name, parameter), place)
            return "object"
        try:
            return self._speller.spell(annotation)
        except AnnotationError as error:
            subject = signature_faults.subject(name, parameter)
            message = f"the annotation on {subject} {error.message}"
            self._problems.append(Problem(message, self._module.span(annotation), fix=error.fix))
            return "object"

    def _add_fault(self, fault: Fault, place: Span) -> None:
        self._faults.append(Problem(fault.message, place, fix=fault.fix))

    def _refuse(self, message: str, node: ast.arg, fix: str) -> None:
        self._problems.append(Problem(message, self._name_span(node), fix=fix))

    def _name_span(self, node: ast.arg) -> Span:
        span = self._module.span(node)
        return span._replace(end_line=span.line, end_column=span.column + len(node.arg))


def _named_parameters(arguments: ast.arguments) -> Iterator[_Written]:
    positional = arguments.posonlyargs + arguments.args
    first_default = len(positional) - len(arguments.defaults)
    for position, node in enumerate(positional):
        kind: ParameterKind = "positional" if position < len(arguments.posonlyargs) else "either"
        yield _Written(node, kind, position >= first_default)
    for node, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield _Written(node, "keyword", default is not None)
