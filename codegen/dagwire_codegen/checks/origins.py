"""Following an expression back through a project's source to the library names it is made from."""

from __future__ import annotations

import ast
import linecache
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.util import resolve_name
from types import ModuleType
from typing import NamedTuple, TypeAlias

from dagwire._sites import Span

_Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.Module)
_MAX_STEPS = 4


class _Import(NamedTuple):
    name: str
    """Dotted and absolute."""


class _Lead(NamedTuple):
    """A value to follow, of which only the part at `steps` (attributes and keys) matters."""

    module: _Module
    value: ast.AST | _Import
    steps: tuple[object, ...] = ()
    called: bool = False
    """Inside a function reached through a call, whose arguments are being followed already."""


class _Module:
    def __init__(self, path: str, package: str) -> None:
        self.path = path
        self.package = package
        self.text = "".join(linecache.getlines(path))

    @cached_property
    def tree(self) -> ast.Module:
        with warnings.catch_warnings(action="ignore"):  # The import has given them.
            return ast.parse(self.text)

    @cached_property
    def scopes(self) -> dict[ast.AST, ast.AST]:
        """For each node, the nearest function, class or module around it."""
        scopes: dict[ast.AST, ast.AST] = {}
        for parent in ast.walk(self.tree):
            decorators = getattr(parent, "decorator_list", ())
            for child in ast.iter_child_nodes(parent):
                inside = isinstance(parent, _SCOPES) and child not in decorators
                scopes[child] = parent if inside else scopes[parent]
        return scopes

    @cached_property
    def by_lines(self) -> dict[tuple[int | None, int | None], list[ast.expr]]:
        """Expressions by first and last line, outermost first."""
        found = defaultdict(list)
        for node in self.scopes:
            if isinstance(node, ast.expr):
                found[node.lineno, node.end_lineno].append(node)
        return dict(found.items())

    @cached_property
    def bindings(self) -> dict[tuple[ast.AST, str], list[ast.AST | _Import]]:
        """Whatever each scope gives to each name. A function's results go under "return"."""
        bound = defaultdict(list)
        for node, scope in self.scopes.items():
            for name, value in self._bound_by(node):
                bound[scope, name].append(value)
        return bound

    def _bound_by(self, node: ast.AST) -> Iterator[tuple[str, ast.AST | _Import]]:
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    yield from _unpacked(target, value)
            case (
                ast.AnnAssign(target=target, value=ast.expr() as value)
                | ast.AugAssign(target=target, value=value)
                | ast.NamedExpr(target=target, value=value)
                | ast.For(target=target, iter=value)
                | ast.comprehension(target=target, iter=value)
            ):
                yield from _unpacked(target, value)
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.arg(name):
                yield name, node
            case ast.Return(ast.expr() as value) | ast.Yield(ast.expr() as value):
                yield "return", value
            case ast.Import(aliases):
                for alias in aliases:
                    top = alias.name.partition(".")[0]
                    yield alias.asname or top, _Import(alias.name if alias.asname else top)
            case ast.ImportFrom(module, aliases, level) if self.package or not level:
                base = resolve_name("." * level + (module or ""), self.package)
                for alias in aliases:
                    name = base if alias.name == "*" else f"{base}.{alias.name}"
                    yield alias.asname or alias.name, _Import(name)

    def span(self, node: ast.expr) -> Span:
        line = linecache.getline(self.path, node.lineno).encode()
        return Span(self.path, node.lineno, len(line[: node.col_offset].decode()) + 1)


class Origins:
    def __init__(self, modules: Mapping[str, ModuleType]) -> None:
        self._modules = {
            name: _Module(path, module.__package__ or "")
            for name, module in modules.items()
            if (path := getattr(module, "__file__", None) or "").endswith(".py")
            and not hasattr(module, "__dagwire_twin__")
        }
        self._by_path = {module.path: module for module in self._modules.values()}

    def mention(self, words: re.Pattern[str]) -> bool:
        return any(words.search(module.text) for module in self._modules.values())

    def library_names(self, span: Span, keyword: str | None) -> Iterator[tuple[str, Span]]:
        """The dotted names from outside the project that the expression at `span` depends on."""
        module = self._by_path.get(span.path)
        if module is None:
            return
        nodes = module.by_lines.get((span.line, span.end_line), [])
        start = next((node for node in nodes if module.span(node).column == span.column), None)
        if start is None:
            return
        pending = [(_Lead(module, start), span)]
        if isinstance(start, ast.Call) and keyword:
            # The option has no place of its own when it comes in `**options`.
            spread = [each.value for each in start.keywords if each.arg is None]
            pending = [(_Lead(module, value, (keyword,)), span) for value in spread] or pending
        seen = set()
        while pending:
            lead, place = pending.pop()
            if lead in seen:
                continue
            seen.add(lead)
            if isinstance(lead.value, ast.expr):
                place = lead.module.span(lead.value)
            if isinstance(lead.value, _Import):
                parts = [*lead.value.name.split("."), *map(str, lead.steps)]
                inner = self._within_project(parts)
                if inner is None:
                    yield from ((".".join(parts[:end]), place) for end in range(2, len(parts) + 1))
                pending += [(each, place) for each in inner or ()]
            else:
                pending += [(each, place) for each in self._sources(lead, lead.value)]

    def _within_project(self, parts: list[str]) -> list[_Lead] | None:
        for end in range(len(parts), 0, -1):
            if module := self._modules.get(".".join(parts[:end])):
                if end == len(parts):
                    return []
                return list(
                    _lookup(_Lead(module, module.tree, tuple(parts[end + 1 :])), parts[end])
                )
        return None

    def _sources(self, lead: _Lead, node: ast.AST) -> Iterator[_Lead]:
        """What `node` is made from, one step back."""
        module, _, steps, called = lead

        def to(value: ast.AST | _Import, *steps: object, called: bool = called) -> _Lead:
            return _Lead(module, value, steps[:_MAX_STEPS], called)

        match node:
            case ast.Name(name):
                yield from _lookup(lead._replace(value=module.scopes[node]), name)
            case ast.Attribute(value, name):
                yield to(value, name, *steps)
            case ast.Subscript(value, ast.Constant(key)):
                yield to(value, key, *steps)
            case ast.Dict(keys, values):
                for key_node, value in zip(keys, values, strict=True):
                    if not (steps and isinstance(key_node, ast.Constant)):
                        yield to(value, *steps)
                    elif key_node.value == steps[0]:
                        yield to(value, *steps[1:])
            case ast.Call(ast.Attribute(value, "get"), [ast.Constant(key), *default]):
                yield from (to(value, key, *steps), *map(to, default))
            case ast.Call(function, arguments, keywords):
                # In Settings(start=..., built=...).start, only that keyword counts.
                named = [each.value for each in keywords if steps and each.arg == steps[0]]
                if not named:
                    yield to(function, *steps)
                yield from map(to, named or [*arguments, *(each.value for each in keywords)])
            case ast.FunctionDef():
                for result in module.bindings.get((node, "return"), ()):
                    yield to(result, *steps, called=True)
            case ast.ClassDef():
                members = module.bindings.get((node, str(steps[0])), ()) if steps else None
                for member in _fields(node) if members is None else members:
                    yield to(member, *steps[1:])
                yield from (to(base, *steps) for base in node.bases if not members)
            case ast.arg():
                yield from self._arguments(lead, node)
            case ast.IfExp(_, body, otherwise):
                yield from (to(body, *steps), to(otherwise, *steps))
            case _:
                yield from map(to, ast.iter_child_nodes(node))

    def _arguments(self, lead: _Lead, parameter: ast.arg) -> Iterator[_Lead]:
        """What a parameter may receive: its default, and what the project's calls pass."""
        function = lead.module.scopes[parameter]
        assert isinstance(function, _Function)
        signature = function.args
        positional = [*signature.posonlyargs, *signature.args]
        defaults = {
            **dict(zip(reversed(positional), reversed(signature.defaults), strict=False)),
            **dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True)),
        }
        if default := defaults.get(parameter):
            yield lead._replace(value=default)
        if lead.called or isinstance(function, ast.Lambda):
            return
        positional = [each for each in positional if each.arg not in ("self", "cls")]
        for module in self._modules.values():
            for call in module.scopes if function.name in module.text else ():
                if isinstance(call, ast.Call) and function.name in _last_name(call.func):
                    passed = [
                        *(each.value for each in call.keywords if each.arg == parameter.arg),
                        *(v for p, v in zip(positional, call.args, strict=False) if p is parameter),
                    ]
                    yield from (_Lead(module, value, lead.steps) for value in passed)


def _lookup(lead: _Lead, name: str) -> Iterator[_Lead]:
    """The values of `name` as seen from the scope `lead.value`."""
    module = lead.module
    scope = lead.value
    while isinstance(scope, ast.AST):
        if values := module.bindings.get((scope, name)):
            yield from (lead._replace(value=value) for value in values)
            return
        if scope is module.tree:
            break
        scope = module.scopes[scope]
        while isinstance(scope, ast.ClassDef):  # A method does not see its class's names.
            scope = module.scopes[scope]
    for star in module.bindings.get((module.tree, "*"), ()):
        yield _Lead(module, star, (name, *lead.steps)[:_MAX_STEPS])


def _unpacked(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    match target, value:
        case ast.Name(name), _:
            yield name, value
        case ast.Tuple(targets), ast.Tuple(values) if len(targets) == len(values):
            for pair in zip(targets, values, strict=True):
                yield from _unpacked(*pair)
        case ast.Tuple(targets), _:
            for each in targets:
                yield from _unpacked(each, value)
        case ast.Subscript(ast.Name(name), key), _:
            yield name, ast.copy_location(ast.Dict([key], [value]), value)


def _fields(node: ast.ClassDef) -> list[ast.expr]:
    return [each.value for each in node.body if isinstance(each, ast.AnnAssign) and each.value]


def _last_name(node: ast.expr) -> tuple[object, object]:
    return getattr(node, "id", None), getattr(node, "attr", None)
