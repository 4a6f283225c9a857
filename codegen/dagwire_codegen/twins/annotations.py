"""Writes the user's annotations again, in the form that a twin needs."""

from __future__ import annotations

import ast
from collections.abc import Callable

from dagwire_codegen.syntax import dotted_name, subscript_arguments
from dagwire_codegen.twins.formatting import quoted
from dagwire_codegen.twins.interface import TypeName
from dagwire_codegen.twins.name_resolver import Name
from dagwire_codegen.twins.parsed_module import Import, parsed_annotation


class AnnotationError(Exception):
    """An annotation that a twin cannot repeat. `message` follows "the annotation on ..."."""

    def __init__(self, message: str, fix: str) -> None:
        self.message = message
        self.fix = fix


class Speller:
    """Writes annotations for a twin, and gathers the imports that they need.

    It removes quotes, and the metadata of `Annotated`, which no type checker reads.
    """

    def __init__(self, look_up: Callable[[Name], TypeName]) -> None:
        self._look_up = look_up
        self.imports: set[Import] = set()
        """What the annotations that were spelled so far need."""

    def spell(self, annotation: ast.expr) -> str:
        """Return the annotation as the twin writes it. Raises AnnotationError."""
        node = self._unwrapped(annotation)
        if isinstance(node, ast.Constant) and isinstance(node.value, bool | None):
            return repr(node.value)
        if isinstance(node, ast.Constant) and node.value is ...:
            return "..."
        if name := dotted_name(node):
            return self._use(self._look_up(name))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            return f"{self.spell(node.left)} | {self.spell(node.right)}"
        if isinstance(node, ast.Subscript):
            spell = self._literal if self._is(node.value, "literal") else self.spell
            return f"{self.spell(node.value)}[{', '.join(map(spell, _arguments(node))) or '()'}]"
        if isinstance(node, ast.Starred):
            return f"*{self.spell(node.value)}"
        if isinstance(node, ast.List):
            return f"[{', '.join(map(self.spell, node.elts))}]"
        raise AnnotationError(
            "is not a type that a type checker can read",
            "write a type here; constraints can go in Annotated[...]",
        )

    def _use(self, name: TypeName) -> str:
        if name.kind == "undefined":
            raise AnnotationError(
                f"names {name.spelling.partition('.')[0]!r}, which the module does not define",
                "import or define it at the top level (a task cannot have type parameters)",
            )
        if name.origin:
            self.imports.add(name.origin)
        return name.spelling

    def _literal(self, node: ast.expr) -> str:
        if isinstance(node, ast.Constant) and node.value is not ...:
            return quoted(node.value) if isinstance(node.value, str) else repr(node.value)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return f"-{self._literal(node.operand)}"
        return self.spell(node)

    def _is(self, node: ast.expr, kind: str) -> bool:
        name = dotted_name(self._unwrapped(node))
        return bool(name) and self._look_up(name).kind == kind

    def _unwrapped(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            if (parsed := parsed_annotation(node.value)) is None:
                raise AnnotationError("is text that does not spell a type", "correct it")
            return self._unwrapped(parsed)
        if isinstance(node, ast.Subscript) and self._is(node.value, "annotated"):
            if arguments := _arguments(node):
                return self._unwrapped(arguments[0])
        return node


def _arguments(node: ast.Subscript) -> list[ast.expr]:
    """Return what is between the brackets. Raises AnnotationError for a slice."""
    arguments = subscript_arguments(node)
    if any(isinstance(argument, ast.Slice) for argument in arguments):
        raise AnnotationError("has a slice in it", "separate type arguments with commas")
    return arguments
