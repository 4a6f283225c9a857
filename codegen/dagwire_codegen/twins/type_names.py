"""Decides how a twin treats, spells and imports each name in a class's annotations."""

from __future__ import annotations

import ast
import builtins

from dagwire_codegen.syntax import dotted_name
from dagwire_codegen.twins.interface import TypeName, TypeNameKind
from dagwire_codegen.twins.name_resolver import Meaning, Name, NameResolver, SourceDefinition
from dagwire_codegen.twins.parameter_kinds import ANNOTATED
from dagwire_codegen.twins.parsed_module import Import, ParsedModule

_KINDS: dict[Meaning, TypeNameKind] = {
    "typing.Literal": "literal",
    "typing_extensions.Literal": "literal",
    **dict.fromkeys(ANNOTATED, "annotated"),
}


def type_name_in(resolver: NameResolver, module: ParsedModule, name: Name) -> TypeName:
    """Return what `name` is in this module, and how its twin can import it."""
    spelling = ".".join(name)
    binding = module.bindings.get(name[0])
    if isinstance(binding, Import):
        origin = binding if binding.name or binding.alias else _module_import(module, name)
    elif binding:
        origin = own_import(module, name[0])
    elif star := resolver.star_origin(module, name[0]):
        origin = Import(star, name[0])
    elif hasattr(builtins, name[0]):
        return TypeName("type", spelling)
    elif module.star_imports:
        origin = own_import(module, name[0])
    else:
        return TypeName("undefined", spelling)
    return TypeName(_KINDS.get(resolver.resolve(module, name), "type"), spelling, origin)


def params_type(
    resolver: NameResolver, value: SourceDefinition, module: ParsedModule
) -> TypeName | None:
    """Return the class of a `params=` value, or None if the source does not show it."""
    name = dotted_name(value.node.func if isinstance(value.node, ast.Call) else value.node)
    target = resolver.resolve(value.module, name)
    if isinstance(target, str) and value.module is module:
        looks_like_class = name[-1][0].isupper() and not name[-1].isupper()
        return type_name_in(resolver, module, name) if looks_like_class else None
    if not isinstance(target, SourceDefinition):
        return None
    target = target.seen_from(value.route)
    if isinstance(target.node, ast.Call) and not isinstance(value.node, ast.Call):
        return params_type(resolver, target, module)
    if not isinstance(target.node, ast.ClassDef):
        return None
    for spelling in (name if value.module is module else (), (target.node.name,)):
        here = resolver.resolve(module, spelling)
        # Inside the twin, `params` means the property and not a module of that name.
        if (
            isinstance(here, SourceDefinition)
            and here.node is target.node
            and spelling[0] != "params"
        ):
            return type_name_in(resolver, module, spelling)
    # The module has no usable name for the class, so the twin imports it from its home.
    alias = f"{target.node.name}_" if target.node.name in module.bindings else None
    origin = Import(_importable(target.route), target.node.name, alias)
    return TypeName("type", origin.bound, origin)


def _module_import(module: ParsedModule, name: Name) -> Import:
    """Return the import that makes `name` reachable, given `import a.b` and `import a.c`."""
    candidates = [each for each in module.module_imports if each.bound == name[0]]
    spelling = ".".join(name)
    return max(candidates, key=lambda each: (spelling.startswith(f"{each.module}."), each.module))


def own_import(module: ParsedModule, name: str) -> Import:
    """Return the import by which a twin gets a name from its own source."""
    in_package = module.source.module != module.stem
    return Import(_importable(f".{module.stem}" if in_package else module.stem), name)


def _importable(route: str) -> str:
    package = route.removesuffix("__init__")
    return package.removesuffix(".") if package.strip(".") else package or route
