"""Writes the source of a twin module.

No line depends on more than one task, so edits to different tasks merge without a conflict.
"""

from __future__ import annotations

from collections.abc import Iterator

from dagwire._problems import DagError, Problem
from dagwire._wiring import TWIN_SUFFIX
from dagwire_codegen.twins.formatting import bracketed, docstring, escaped, import_block, quoted
from dagwire_codegen.twins.interface import Base, Method, TaskClass, TwinParameter
from dagwire_codegen.twins.parsed_module import Import, ParsedModule

_HEADER = '''\
# Generated from {file} by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations'''
MARKER = "__dagwire_twin__ = True"

# A subclass may change a signature in ways that are fine for it but not for its twin.
_MAY_DIFFER = "  # type: ignore[override, unused-ignore]"
_OWN_NAMES = {
    "builtins": ("classmethod", "list", "property", "str"),
    "typing": ("TYPE_CHECKING", "ClassVar", "Unpack"),
    "dagwire": (
        *("DEFAULT", "DagDef", "DagOptions", "Each", "Expander", "In", "Ref", "TaskRef", "Twin"),
    ),
}


def render(module: ParsedModule, classes: list[TaskClass]) -> bytes:
    """Return the twin module of these classes. Raises DagError if a twin's name is in use."""
    return _Writer(module, classes).source().encode()


class _Writer:
    def __init__(self, module: ParsedModule, classes: list[TaskClass]) -> None:
        self._file, self._classes = module.source.path.name, classes
        # A wiring's parameter may mention the twin, which the twin must not import from itself.
        twin_names = {each.twin_name for each in classes}

        def is_twin(imported: Import) -> bool:
            # With `import *`, a twin that is not yet written has no module that is known.
            is_from_twin = imported.module.rpartition(".")[2] == module.stem + TWIN_SUFFIX
            is_from_star = imported.bound not in module.bindings
            return imported.bound in twin_names and (is_from_twin or is_from_star)

        self._user_imports = [
            (label, {imported for imported in imports if not is_twin(imported)})
            for each in classes
            for label, imports in _imports_of(each)
        ]
        self._taken = {each.bound for _, imports in self._user_imports for each in imports}
        self._take_twin_names()
        self._taken.update(task.name for each in classes for task in each.tasks)
        self._own_imports: dict[tuple[str, str], Import] = {}
        self._own = {
            name: self._import(home, name) for home, names in _OWN_NAMES.items() for name in names
        }

    def source(self) -> str:
        # The classes come first, since writing them shows which base classes they import.
        classes = [
            "\n\n".join(blocks)
            for each in self._classes
            for blocks in (self._expander(each), self._twin(each))
        ]
        own = [i for i in self._own_imports.values() if i.module != "builtins" or i.alias]
        sections = (
            f"    # {label}\n{import_block(imports, 1, compact=True)}".rstrip()
            for label, imports in self._user_imports
        )
        head = [
            _HEADER.format(file=escaped(self._file)),
            import_block(own, 0),
            f"if {self._own['TYPE_CHECKING']}:\n" + "\n\n".join(sections),
            MARKER,
        ]
        return "\n\n\n".join(["\n\n".join(head), *classes]) + "\n"

    def _take_twin_names(self) -> None:
        problems = []
        for each in self._classes:
            for name in (each.twin_name, f"{each.twin_name}Expand"):
                if name in self._taken:
                    message = f"the twin of {each.name} needs the name {name}, which is in use"
                    problems.append(Problem(message, each.site, fix="rename one, or set to="))
                self._taken.add(name)
        if problems:
            raise DagError(problems)

    def _import(self, module: str, name: str) -> str:
        """Import a name that the twin itself needs, under an alias if the user has taken it."""
        if (module, name) not in self._own_imports:
            spelling = name
            while spelling in self._taken:
                spelling += "_"
            self._taken.add(spelling)
            alias = None if spelling == name else spelling
            self._own_imports[module, name] = Import(module, name, alias)
        return self._own_imports[module, name].bound

    def _opening(self, name: str, bases: list[Base], suffix: str, root: str, summary: str) -> str:
        names = [
            self._import(home, base + suffix) if home else base + suffix for home, base in bases
        ]
        line = bracketed(f"class {name}{suffix}(", names or [self._own[root]], "):", 0)
        return f'{line}\n    """{summary}"""'

    def _expander(self, owner: TaskClass) -> Iterator[str]:
        own, summary = self._own, f"The tasks of {owner.name}, mapped over `each(...)`."
        yield self._opening(owner.twin_name, owner.bases, "Expand", "Expander", summary)
        for task in owner.tasks:
            takes = f"{own['In']}[{{0}}] | {own['Each']}[{{0}}]"
            yield self._task(owner, task, takes, f"{own['list']}[{task.returns}]")

    def _twin(self, owner: TaskClass) -> Iterator[str]:
        own, summary = self._own, f"The tasks of {owner.name}, taking and giving references."
        yield self._opening(owner.twin_name, owner.bases, "", "Twin", summary)
        source = bracketed("_source = (", [quoted(self._file), quoted(owner.name)], ")", 1)
        if owner.dag_id is None:
            yield source
        else:
            yield f"    DAG_ID: {own['ClassVar']}[{own['str']}] = {quoted(owner.dag_id)}\n{source}"
        if owner.params:
            note = _MAY_DIFFER if owner.inherits_params else ""
            yield (
                f"    @{own['property']}\n"
                f"    def params(self) -> {own['Ref']}[{owner.params.spelling}]:{note}\n"
                "        return self._params()"
            )
        yield (
            f"    @{own['property']}\n"
            f"    def expand(self) -> {owner.twin_name}Expand:\n"
            f"        return {owner.twin_name}Expand(self)"
        )
        if owner.is_dag:
            yield (
                f"    @{own['classmethod']}\n"
                f"    def dag(cls) -> {own['DagDef']}:\n"
                '        """The Dag\'s configuration, with no tasks."""\n'
                "        return cls._dag()"
            )
        if owner.wiring or (owner.is_dag and not owner.inherits_build):
            yield self._build(owner)
        for task in owner.tasks:
            yield self._task(owner, task, f"{own['In']}[{{0}}]", task.returns)

    def _build(self, owner: TaskClass) -> str:
        own, extra = self._own, owner.wiring.parameters if owner.wiring else []
        parameters = [
            "cls",
            *self._parameters(extra, "{0}", star=True),
            f"id: {own['str']} | None = None",
            f"**options: {own['Unpack']}[{own['DagOptions']}]",
        ]
        note = _MAY_DIFFER if owner.inherits_build else ""
        lines = [
            f"    @{own['classmethod']}",
            bracketed("def build(", parameters, f") -> {own['DagDef']}:", 1, note),
            '        """The wired Dag. `id` and the options replace those on the class."""',
            bracketed("return cls._build(", ["id", "options", *_passed_on(extra)], ")", 2),
        ]
        return "\n".join(lines)

    def _task(self, owner: TaskClass, task: Method, takes: str, returns: str) -> str:
        parameters = [task.receiver, *self._parameters(task.parameters, takes)]
        note = _MAY_DIFFER if task.name in owner.inherited_tasks else ""
        closing = f") -> {self._own['TaskRef']}[{returns}]:"
        lines = [bracketed(f"def {task.name}(", parameters, closing, 1, note)]
        if task.docstring:
            lines.append(docstring(task.docstring, 2))
        # An editor follows this name to the real method, and counts it among that one's uses.
        needed = (owner.origin.bound, self._own["TYPE_CHECKING"], "_")
        if not any(name in needed for name in (task.receiver, *(p.name for p in task.parameters))):
            lines.append(f"        if {self._own['TYPE_CHECKING']}:")
            lines.append(f"            _ = {owner.origin.bound}.{task.name}")
        arguments = [quoted(task.name), *_passed_on(task.parameters)]
        lines.append(bracketed(f"return {task.receiver}._call(", arguments, ")", 2))
        return "\n".join(lines)

    def _parameters(
        self, parameters: list[TwinParameter], takes: str, star: bool = False
    ) -> list[str]:
        """Spell parameters with their `/` and `*`. A "{0}" in `takes` becomes the type."""
        default = f" = {self._own['DEFAULT']}"

        def of_kind(kind: str) -> list[str]:
            return [
                f"{each.name}: {takes.format(each.type)}{default if each.has_default else ''}"
                for each in parameters
                if each.kind == kind
            ]

        positional, keyword = of_kind("positional"), of_kind("keyword")
        slash, asterisk = ["/"] * bool(positional), ["*"] * bool(keyword or star)
        return [*positional, *slash, *of_kind("either"), *asterisk, *keyword]


def _imports_of(owner: TaskClass) -> Iterator[tuple[str, set[Import]]]:
    """Yield a label and the imports for the class itself, and then for each of its tasks."""
    for_params = [owner.params.origin] if owner.params and owner.params.origin else []
    yield owner.name, {owner.origin, *for_params, *(owner.wiring.imports if owner.wiring else ())}
    for task in owner.tasks:
        yield f"{owner.name}.{task.name}", task.imports


def _passed_on(parameters: list[TwinParameter]) -> list[str]:
    return [f"{each.name}={each.name}" for each in parameters]
