"""From an interface to the source of its twin module."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2
import libcst as cst

from dagwire._problems import DagError, Problem
from dagwire._wiring import TWIN_SUFFIX
from dagwire_codegen.twins import text
from dagwire_codegen.twins.annotations import Speller
from dagwire_codegen.twins.interface import Base, Declared, Interface, Method
from dagwire_codegen.twins.outline import Import, Outline
from dagwire_codegen.twins.signatures import MethodReader, Parameter, Signature
from dagwire_codegen.twins.stamp import UNSTAMPED, stamped

_NEEDED_AT_RUN_TIME = {
    "builtins": ("classmethod", "list", "property", "str"),
    "typing": ("TYPE_CHECKING", "ClassVar", "Unpack"),
}
_HOME = {name: module for module, names in _NEEDED_AT_RUN_TIME.items() for name in names}


class _Twin(NamedTuple):
    declared: Declared
    params: str | None
    build_parameters: list[Parameter]
    tasks: list[Signature]


class _OwnNames:
    """Names that the twin itself needs. Where the user has taken one, ours gives way."""

    def __init__(self, taken: set[str]) -> None:
        self._taken = taken
        self._spellings: dict[tuple[str, str], str] = {}
        self.imports: set[Import] = set()

    def __call__(self, name: str, module: str | None = None) -> str:
        module = module or _HOME.get(name, "dagwire")
        if (module, name) not in self._spellings:
            spelling = name
            while spelling in self._taken:
                spelling += "_"
            self._taken.add(spelling)
            self._spellings[module, name] = spelling
            if module != "builtins" or spelling != name:
                self.imports.add(Import(module, name, spelling if spelling != name else None))
        return self._spellings[module, name]

    def bases(self, bases: list[Base], suffix: str, default: str) -> list[str]:
        names = [self(name + suffix, module) if module else name + suffix for module, name in bases]
        return names or [self(default)]


def render(interface: Interface) -> bytes:
    """Raises DagError with every mistake in the signatures."""
    module = interface.module
    problems: list[Problem] = []
    imports: set[Import] = set()
    twins = [_read(module, declared, imports, problems) for declared in interface.classes]
    # A wiring's parameter may mention the twin, which the twin must not import from itself.
    own_classes = {(module.stem + TWIN_SUFFIX, each.twin_name) for each in interface.classes}
    imports = {i for i in imports if (i.module.rpartition(".")[2], i.bound) not in own_classes}
    taken = {each.bound for each in imports}
    for declared in interface.classes:
        for name in (declared.twin_name, f"{declared.twin_name}Expand"):
            if name in taken:
                message = f"the twin of {declared.name} needs the name {name}, which is in use"
                problems.append(Problem(message, declared.site, fix="rename one, or set to="))
            taken.add(name)
    if problems:
        raise DagError(problems)

    own = _OwnNames(taken | {task.name for twin in twins for task in twin.tasks})
    macros = _template().make_module({"own": own, "file": module.source.path.name})
    # The classes come first, since writing them shows which imports they need.
    classes = "\n\n".join(macros.twin(twin) for twin in twins)  # type: ignore[attr-defined]
    guard = own("TYPE_CHECKING") if imports else None
    head = macros.head(own.imports, guard, imports, UNSTAMPED)  # type: ignore[attr-defined]
    return stamped(f"{head}\n\n{classes}".encode(), interface.digest())


def _read(
    module: Outline, declared: Declared, imports: set[Import], problems: list[Problem]
) -> _Twin:
    speller = Speller(declared.meanings)

    def reader(method: Method) -> MethodReader:
        try:
            return MethodReader(module, method, speller, problems)
        except (cst.ParserSyntaxError, cst.CSTValidationError):
            message = f"libcst cannot parse the start of {method.name}()"
            fix = "simplify its signature, or begin its body with a docstring"
            problem = Problem(message, module.name_span(method.node), fix=fix)
            raise DagError([*problems, problem]) from None

    twin = _Twin(
        declared,
        declared.params and speller.use(declared.params),
        reader(declared.wiring).wiring_parameters() if declared.wiring else [],
        [reader(task).task() for task in declared.tasks],
    )
    imports |= speller.imports
    return twin


def _parameter_list(
    parameters: list[Parameter], annotation: str, default: str, star: bool = False
) -> list[str]:
    """Parameters with their `/` and `*`. Each "{0}" in `annotation` becomes the user's type."""

    def of_kind(kind: str) -> list[str]:
        return [
            f"{each.name}: {annotation.format(each.type)}" + f" = {default}" * each.has_default
            for each in parameters
            if each.kind == kind
        ]

    positional, keyword = of_kind("positional"), of_kind("keyword")
    slash, asterisk = ["/"] * bool(positional), ["*"] * bool(keyword or star)
    return [*positional, *slash, *of_kind("either"), *asterisk, *keyword]


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(quoted=text.quoted, escaped=text.escaped)
    environment.globals.update(
        bracketed=text.bracketed,
        docstring=text.docstring,
        import_block=text.import_block,
        parameter_list=_parameter_list,
        passed_on=lambda parameters: [f"{each.name}={each.name}" for each in parameters],
    )
    return environment.from_string(Path(__file__).with_name("twin.py.jinja").read_text("utf-8"))
