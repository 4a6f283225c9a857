"""Respells one of the user's annotations, as libcst read it, for use in a twin."""

from __future__ import annotations

import unicodedata
from contextlib import suppress

import libcst as cst
from libcst.helpers import get_full_name_for_node

from dagwire_codegen.twins.interface import Meaning, Role
from dagwire_codegen.twins.outline import Import
from dagwire_codegen.twins.shapes import parsed_annotation
from dagwire_codegen.twins.text import quoted

_CONSTANTS = ("None", "True", "False")


class AnnotationError(Exception):
    def __init__(self, message: str, fix: str) -> None:
        self.message = message
        self.fix = fix


class Speller:
    """Unquotes strings and drops Annotated's metadata, which no type checker reads."""

    def __init__(self, meanings: dict[str, Meaning]) -> None:
        self._meanings = meanings
        self.imports: set[Import] = set()

    def _role(self, annotation: cst.BaseExpression) -> Role:
        meaning = self._meaning(self._unwrapped(annotation))
        return meaning.role if meaning else "type"

    def spell(self, annotation: cst.BaseExpression) -> str:
        node = self._unwrapped(annotation)
        if isinstance(node, cst.Name) and node.value in _CONSTANTS:
            return node.value
        if isinstance(node, cst.Ellipsis):
            return "..."
        if meaning := self._meaning(node):
            return self.use(meaning)
        if isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.BitOr):
            return f"{self.spell(node.left)} | {self.spell(node.right)}"
        if isinstance(node, cst.Subscript):
            spell = self._literal if self._role(node.value) == "literal" else self.spell
            arguments = ", ".join(star + spell(item) for star, item in _arguments(node))
            return f"{self.spell(node.value)}[{arguments or '()'}]"
        if isinstance(node, cst.List):
            return f"[{', '.join(self.spell(element.value) for element in node.elements)}]"
        raise AnnotationError(
            "is not a type that a type checker can read",
            "write a type here; constraints can go in Annotated[...]",
        )

    def use(self, meaning: Meaning) -> str:
        if meaning.role == "undefined":
            raise AnnotationError(
                f"names {meaning.spelling.partition('.')[0]!r}, which the module does not define",
                "import or define it at the top level (a task cannot have type parameters)",
            )
        if meaning.origin:
            self.imports.add(meaning.origin)
        return meaning.spelling

    def _literal(self, node: cst.BaseExpression) -> str:
        if isinstance(node, cst.SimpleString | cst.ConcatenatedString):
            if (value := node.evaluated_value) is not None:
                return quoted(value) if isinstance(value, str) else repr(value)
        elif isinstance(node, cst.Integer | cst.Float):
            return repr(node.evaluated_value)
        elif isinstance(node, cst.UnaryOperation) and isinstance(node.operator, cst.Minus):
            return f"-{self._literal(node.expression)}"
        return self.spell(node)

    def _meaning(self, node: cst.BaseExpression) -> Meaning | None:
        root = node
        while isinstance(root, cst.Attribute):
            root = root.value
        if not isinstance(root, cst.Name):
            return None
        return self._meanings.get(identifier(get_full_name_for_node(node) or ""))

    def _unwrapped(self, node: cst.BaseExpression) -> cst.BaseExpression:
        if isinstance(node, cst.SimpleString | cst.ConcatenatedString):
            text = node.evaluated_value
            if isinstance(text, str):
                return self._unwrapped(_parsed(text))
        elif isinstance(node, cst.Subscript) and self._role(node.value) == "annotated":
            for _, annotated in _arguments(node):
                return self._unwrapped(annotated)
        return node


def identifier(spelling: str) -> str:
    """A name as Python itself understands it: the micro sign and Greek mu are one letter."""
    return unicodedata.normalize("NFKC", spelling)


def _parsed(text: str) -> cst.BaseExpression:
    # Python's parser goes first because it refuses deep nesting that would crash libcst.
    if parsed_annotation(text):
        with suppress(cst.ParserSyntaxError, cst.CSTValidationError):
            return cst.parse_expression(f"(\n{text}\n)")
    raise AnnotationError("is text that does not spell a type", "correct it")


def _arguments(node: cst.Subscript) -> list[tuple[str, cst.BaseExpression]]:
    """What is between the brackets, each with its `*` if it has one."""
    indexes = [element.slice for element in node.slice]
    arguments = [("*" * bool(i.star), i.value) for i in indexes if isinstance(i, cst.Index)]
    if len(arguments) < len(indexes):
        raise AnnotationError("has a slice in it", "separate type arguments with commas")
    if len(arguments) == 1 and isinstance(bracketed := arguments[0][1], cst.Tuple):
        return [
            ("*" * isinstance(element, cst.StarredElement), element.value)
            for element in bracketed.elements
        ]
    return arguments
