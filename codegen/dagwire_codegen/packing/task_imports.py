"""Refuses an import that a task would reach and that the bundle cannot satisfy.

Building the Dags runs the imports at the top of their modules. The imports inside functions run
only on the worker, so they are read from the source. Reading starts at the Dags' modules and
follows each name that the code uses, so tests, scripts and unused helpers do not count.
"""

from __future__ import annotations

import ast
from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dagwire._problems import Problem
from dagwire._sites import Span
from dagwire_codegen.packing.import_guards import Guards, runs_elsewhere, words
from dagwire_codegen.packing.module_search import ModuleSearch
from dagwire_codegen.packing.project import ProjectFolder
from dagwire_codegen.packing.storage_calls import needed_by_storage
from dagwire_codegen.sources import Source
from dagwire_codegen.syntax import FunctionOrClass, dotted_name, literal_text, try_parse

_DECLARING = {"Task", "Dag", "TaskHandler", "wiring", "task", "dag", "task_group", "register"}
"""A function or class with one of these in a decorator is used even if no code names it."""
_DEEPEST = 20
"""Ends a circle of imports in which a dotted name keeps growing."""


def missing_imports(
    project: ProjectFolder,
    sources: Sequence[Source],
    copy: Path,
    libraries: Path,
    imported: Collection[str] = (),
) -> list[Problem]:
    """Check the bundle's `copy` of the project. The problems point at the project's own files.

    `imported` names the modules that a build from that copy did import.
    """
    reader = _Reader(ModuleSearch(copy, project.roots, libraries))
    for source in sources:
        reader.load(source.module, copy / project.relative(source.root))
    reader.read_all()
    # Code that extends sys.path can import any module of the project by its bare name.
    anywhere = {
        part.removesuffix(".py")
        for file in (copy.rglob("*.py") if reader.changes_path else ())
        for part in file.relative_to(copy).parts
    }

    def place(file: Path, node: ast.stmt | ast.expr) -> Span:
        return Span(str(project.path / file.relative_to(copy)), node.lineno, node.col_offset + 1)

    for_storage = [
        Problem(
            f"client.storage() needs {package} here, which is not in the bundle",
            place(file, node),
            fix="add it to pyproject.toml's dependencies",
        )
        for file, node, package in reader.for_storage
    ]
    return for_storage + [
        Problem(
            f"this imports {name}, which is not in the bundle",
            place(file, node),
            fix="add its package to pyproject.toml's dependencies, or guard the import with "
            "`try` and `except ImportError`; if it is yours, see `dagwire pack --list`",
        )
        for file, node, name in reader.missing
        if name not in imported and name.partition(".")[0] not in anywhere
    ]


@dataclass(eq=False)
class _Module:
    """One of the project's modules, as far as it has been read."""

    package: str
    file: Path
    root: Path
    definitions: dict[str, list[FunctionOrClass]] = field(default_factory=lambda: defaultdict(list))
    imported: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The dotted names that each local name stands for. Star imports are under "*"."""
    used: set[str] = field(default_factory=set)


class _Reader:
    """Follows the names that code uses, from module to module, and reads what they lead to."""

    def __init__(self, search: ModuleSearch) -> None:
        self.missing: list[tuple[Path, ast.stmt | ast.expr, str]] = []
        self.for_storage: list[tuple[Path, ast.expr, str]] = []
        """The packages that calls of `client.storage` lack."""
        self.changes_path = False
        self._search = search
        self._guards = Guards()
        self._modules: dict[Path, _Module] = {}
        self._blocks: deque[tuple[_Module, ast.Module | FunctionOrClass]] = deque()
        self._uses: list[tuple[_Module, str]] = []
        self._seen: set[ast.AST] = set()
        # The class of an object is not known, so a method counts once any code uses its name.
        self._attributes: set[str] = set()
        self._methods: list[tuple[_Module, FunctionOrClass]] = []

    def load(self, name: str, root: Path) -> _Module | None:
        """Queue the module's top level, and that of its packages, if they are the project's."""
        if "." in name:
            self.load(name.rpartition(".")[0], root)
        found = self._search.find(name, root)
        if not (found and (file := found.file)):
            return None
        if file not in self._modules:
            package = name if file.name == "__init__.py" else name.rpartition(".")[0]
            self._modules[file] = _Module(package, file, root)
            tree = parse_file(file)
            self._guards.learn(tree)
            self._blocks.append((self._modules[file], tree))
        return self._modules[file]

    def read_all(self) -> None:
        """Read until no more code is reached."""
        while self._blocks or self._uses:
            if self._blocks:
                self._read(*self._blocks.popleft())
            else:
                self._follow(*self._uses.pop())
            if not (self._blocks or self._uses):
                for module, method in self._methods:
                    if method.name in self._attributes or method.name.startswith("__"):
                        self._reach(module, method)

    def _reach(self, module: _Module, definition: FunctionOrClass) -> None:
        if definition not in self._seen and not any(map(runs_elsewhere, definition.decorator_list)):
            self._seen.add(definition)
            self._blocks.append((module, definition))

    def _read(self, module: _Module, block: ast.Module | FunctionOrClass) -> None:
        header = [*block.bases, *block.keywords] if isinstance(block, ast.ClassDef) else []
        arguments = getattr(block, "args", None)
        nodes = [*header, *getattr(block, "decorator_list", []), *filter(None, [arguments])]
        for node in self._guards.unguarded([*nodes, *block.body]):
            if isinstance(node, FunctionOrClass):
                self._define(module, node, block)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._import(module, node)
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                self._attributes.add(getattr(node, "attr", ""))
                if name := ".".join(dotted_name(node)):
                    self.changes_path |= name == "sys.path" or name.endswith("addsitedir")
                    self._uses.append((module, name))
            elif isinstance(node, ast.Call) and (name := imported_by_call(node)):
                self._require(module, node, name)
            elif isinstance(node, ast.Call):
                for name, package in needed_by_storage(node, block).items():
                    if self._search.find(name, module.root) is None:
                        self.for_storage.append((module.file, node, package))

    def _define(
        self, module: _Module, node: FunctionOrClass, block: ast.Module | FunctionOrClass
    ) -> None:
        if any(words(each) & _DECLARING for each in node.decorator_list):
            self._reach(module, node)
        if isinstance(block, ast.ClassDef):
            self._methods.append((module, node))
        else:
            module.definitions[node.name].append(node)
            self._use_again(module, node.name)

    def _import(self, module: _Module, node: ast.Import | ast.ImportFrom) -> None:
        if isinstance(node, ast.Import):
            for alias in node.names:
                self._require(module, node, alias.name)
                top = alias.name.partition(".")[0]
                self._bind(module, alias.asname or top, alias.name if alias.asname else top)
            return
        base = module_of(node, module.package)
        if base and self._require(module, node, base):
            found = self._search.find(base, module.root)
            for alias in node.names:
                # A namespace package, such as google.cloud, holds nothing but submodules.
                if found and found.is_closed and not found.file and alias.name != "*":
                    self._require(module, node, f"{base}.{alias.name}")
                self.load(f"{base}.{alias.name}", module.root)
                self._bind(module, alias.asname or alias.name, f"{base}.{alias.name}")

    def _require(self, module: _Module, node: ast.stmt | ast.expr, name: str) -> bool:
        if self._search.find(name, module.root) is None:
            self.missing.append((module.file, node, name))
            return False
        self.load(name, module.root)
        return True

    def _bind(self, module: _Module, name: str, dotted: str) -> None:
        if dotted not in module.imported[name]:
            module.imported[name].append(dotted)
            self._use_again(module, name)

    def _use_again(self, module: _Module, name: str) -> None:
        """Follow the uses of a name once more, since it has gained a meaning."""
        again = {each for each in module.used if each.partition(".")[0] == name}
        module.used -= again
        self._uses += [(module, each) for each in sorted(again)]

    def _follow(self, module: _Module, dotted: str) -> None:
        """Reach what a name such as `helpers.load` means in this module."""
        if dotted in module.used or dotted.count(".") > _DEEPEST:
            return
        module.used.add(dotted)
        name, dot, rest = dotted.partition(".")
        for definition in module.definitions[name]:
            self._reach(module, definition)
        starred = [star.removesuffix("*") + name for star in module.imported["*"]]
        for meaning in module.imported[name] + starred:
            parts = f"{meaning}{dot}{rest}".split(".")
            for count in range(1, len(parts)):
                if other := self.load(".".join(parts[:count]), module.root):
                    self._uses.append((other, ".".join(parts[count:])))


def module_of(node: ast.ImportFrom, package: str) -> str:
    """Return the full name of the module that code in `package` imports from."""
    packages = package.split(".") if node.level else []
    packages = packages[: len(packages) + 1 - node.level]
    return ".".join(filter(None, [*packages, node.module]))


def imported_by_call(node: ast.AST) -> str:
    """Return the name in a call such as `import_module("yaml")`, and "" for anything else."""
    if not (isinstance(node, ast.Call) and node.args):
        return ""
    text = literal_text(node.args[0]) or ""
    imports = dotted_name(node.func)[-1:] in (("import_module",), ("__import__",))
    return text if imports and text[:1].isidentifier() else ""


def parse_file(file: Path) -> ast.Module:
    """Parse a module. It counts as empty if only the worker's newer Python can read it."""
    return try_parse(file.read_bytes()) or ast.Module([], [])
