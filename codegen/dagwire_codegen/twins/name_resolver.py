"""Follows a name through imports and aliases, from file to file, to what it stands for."""

from __future__ import annotations

import ast
import os
import sys
from pathlib import Path
from typing import NamedTuple

from dagwire_codegen.sources import Read, import_roots, source_at
from dagwire_codegen.syntax import dotted_name
from dagwire_codegen.twins.parsed_module import Binding, Import, ParsedModule, bound_by, statements

Name = tuple[str, ...]


class SourceDefinition(NamedTuple):
    """A class, function or value in a file that we can read.

    `route` names that file as an import in the asking module would, and always ends with the
    file's stem: "common", "..base" or "tasks.__init__".
    """

    module: ParsedModule
    node: ast.stmt | ast.expr
    route: str

    def seen_from(self, route: str) -> SourceDefinition:
        """Return this definition for a module that reached the asking one by `route`."""
        return SourceDefinition(self.module, self.node, joined(route, self.route))


# Text is the full name of something in a library, such as "dagwire.Client". None is unknown.
Meaning = SourceDefinition | str | None


class NameResolver:
    """Follows names. Raises DagError when the answer lies in a file that is not valid Python."""

    def __init__(self, read: Read, library_folders: list[str]) -> None:
        self._read = read
        self._library_folders = library_folders
        self._modules: dict[str, ParsedModule] = {}
        self._roots: dict[Path, list[str]] = {}
        self._targets: dict[tuple[ParsedModule, Name, bool], Meaning] = {}
        self._following: set[tuple[ParsedModule, Name]] = set()

    def parsed(self, path: str) -> ParsedModule | None:
        """Return the file, parsed, or None if it does not exist."""
        if path not in self._modules:
            if (content := self._read(path)) is None:
                return None
            self._modules[path] = ParsedModule(source_at(Path(path), self._read), content)
        return self._modules[path]

    def resolve(self, module: ParsedModule, name: Name, libraries: bool = False) -> Meaning:
        """Return what `name` stands for. With `libraries`, read installed packages too."""
        key = (module, name, libraries)
        if key in self._targets:
            return self._targets[key]
        if not name or (module, name[:1]) in self._following:
            return None
        outermost = not self._following
        self._following.add((module, name[:1]))
        try:
            target = self._in_module(module, name, libraries)
        finally:
            self._following.remove((module, name[:1]))
        if outermost:  # An inner answer may have been cut short by an import cycle.
            self._targets[key] = target
        return target

    def star_origin(self, module: ParsedModule, name: str) -> str | None:
        """Return the module whose `import *` supplies `name`, if its source shows that."""
        for origin in reversed(module.star_imports):
            if origin in ("dagwire", "typing"):
                if name in __import__(origin).__all__:
                    return origin
            elif self._in_files(module, origin, (name,), libraries=False):
                return origin
        return None

    def _in_module(self, module: ParsedModule, name: Name, libraries: bool) -> Meaning:
        binding = module.bindings.get(name[0])
        if binding is None and (origin := self.star_origin(module, name[0])):
            binding = Import(origin, name[0])
        return self._follow(module, binding, name[1:], libraries)

    def _follow(
        self, module: ParsedModule, binding: Binding | None, rest: Name, libraries: bool
    ) -> Meaning:
        if binding is None:
            return None
        if isinstance(binding, Import):
            return self._imported(module, binding, rest, libraries)
        if aliased := dotted_name(binding):
            return self.resolve(module, aliased + rest, libraries)
        if not rest:
            return SourceDefinition(module, binding, f".{module.stem}")
        if isinstance(binding, ast.ClassDef):
            members = dict(pair for each in statements(binding.body) for pair in bound_by(each))
            return self._follow(module, members.get(rest[0]), rest[1:], libraries)
        return None

    def _imported(
        self, module: ParsedModule, imported: Import, rest: Name, libraries: bool
    ) -> Meaning:
        origin = imported.module if imported.name or imported.alias else imported.bound
        rest = (imported.name, *rest) if imported.name else rest
        target = self._in_files(module, origin, rest, libraries)
        return target or (None if origin.startswith(".") else ".".join((origin, *rest)))

    def _in_files(self, module: ParsedModule, origin: str, rest: Name, libraries: bool) -> Meaning:
        dots, modules = _split(origin)
        if dots:
            folder = os.path.normpath(os.path.join(module.path, *[os.pardir] * len(dots)))
            return self._under(folder, dots, modules, rest, libraries)
        if modules[0] != "dagwire" and modules[0] not in sys.stdlib_module_names:
            for folder in [*self._project_roots(module), *self._library_folders * libraries]:
                if target := self._under(folder, "", modules, rest, libraries):
                    return target
        return None

    def _under(self, folder: str, dots: str, modules: Name, rest: Name, libraries: bool) -> Meaning:
        """Look for `rest` in the module, then take its first part for a submodule, and so on."""
        while rest:
            for file in [(*modules, "__init__"), modules][: 2 if modules else 1]:
                module = self.parsed(f"{folder}{os.sep}{os.sep.join(file)}.py")
                if module and (target := self.resolve(module, rest, libraries)):
                    route = dots + ".".join(file)
                    return (
                        target.seen_from(route) if isinstance(target, SourceDefinition) else target
                    )
            modules, rest = (*modules, rest[0]), rest[1:]
        return None

    def _project_roots(self, module: ParsedModule) -> list[str]:
        """Return the module's own import root, then those of the nearest pyproject.toml."""
        root = module.source.root
        if root not in self._roots:
            self._roots[root] = list(map(str, import_roots(root, self._read)))
        return self._roots[root]


def joined(route: str, imported: str) -> str:
    """Return the route of an import that is written in the file at `route`."""
    levels, names = _split(imported)
    if not levels:
        return imported
    dots, start = _split(route)
    kept = start[: -len(levels)]
    return dots + "." * max(len(levels) - len(start), 0) + ".".join(kept + names)


def _split(module: str) -> tuple[str, Name]:
    names = module.lstrip(".")
    return module.removesuffix(names), tuple(names.split(".")) if names else ()
