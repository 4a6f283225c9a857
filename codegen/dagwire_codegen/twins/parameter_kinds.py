"""Finds a task's injected parameters and its TaskInput, by their types."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dagwire_codegen.syntax import Function, dotted_name, literal_text, subscript_arguments
from dagwire_codegen.twins.name_resolver import Meaning, NameResolver, SourceDefinition
from dagwire_codegen.twins.parsed_module import ParsedModule, parsed_annotation

ANNOTATED = ("typing.Annotated", "typing_extensions.Annotated")
_UNIONS = ("typing.Optional", "typing.Union")


def special_parameters(
    resolver: NameResolver, module: ParsedModule, function: Function
) -> tuple[list[str], list[str]]:
    """Return the names of the injected parameters, and of those that are TaskInputs."""
    injected, task_inputs = [], []
    for parameter in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs):
        types = list(_alternatives(resolver, module, parameter.annotation, set()))
        if types in (["dagwire.Client"], ["dagwire.Context"]):
            injected.append(parameter.arg)
        elif len(types) == 1 and _is_task_input(resolver, types[0], set()):
            task_inputs.append(parameter.arg)
    return injected, task_inputs


def _alternatives(
    resolver: NameResolver, module: ParsedModule, node: ast.AST | None, aliases: set[ast.AST]
) -> Iterator[Meaning]:
    """Yield each type but None that an annotation admits, through strings and aliases."""
    parts: list[ast.expr | None] = []
    if isinstance(node, ast.Constant):
        parts = [parsed_annotation(literal_text(node) or "")]
    elif isinstance(node, ast.BinOp):
        parts = [node.left, node.right]
    elif isinstance(node, ast.Subscript):
        generic = resolver.resolve(module, dotted_name(node.value))
        arguments = subscript_arguments(node)
        if generic in ANNOTATED or generic in _UNIONS:
            parts = [*(arguments[:1] if generic in ANNOTATED else arguments)]
        else:
            yield None
    elif node:
        target = resolver.resolve(module, dotted_name(node))
        if not (isinstance(target, SourceDefinition) and isinstance(target.node, ast.expr)):
            yield target
        elif target.node not in aliases:
            aliases.add(target.node)
            module, parts = target.module, [target.node]
    for part in parts:
        yield from _alternatives(resolver, module, part, aliases)


def _is_task_input(resolver: NameResolver, target: Meaning, seen: set[ast.AST]) -> bool:
    if not isinstance(target, SourceDefinition):
        return target == "dagwire.TaskInput"
    if not isinstance(target.node, ast.ClassDef) or target.node in seen:
        return False
    seen.add(target.node)
    bases = (resolver.resolve(target.module, dotted_name(base)) for base in target.node.bases)
    return any(_is_task_input(resolver, base, seen) for base in bases)
