"""Finds the classes of a module that get twins, and gathers their interface."""

from __future__ import annotations

import ast
import keyword
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from dagwire import Twin
from dagwire._problems import Problem, Remark
from dagwire._wiring import TWIN_SUFFIX
from dagwire_codegen.syntax import Function, dotted_name, literal_text
from dagwire_codegen.twins.annotations import Speller
from dagwire_codegen.twins.interface import Base, TaskClass, TypeName
from dagwire_codegen.twins.name_resolver import Name, NameResolver, SourceDefinition, joined
from dagwire_codegen.twins.options import option_problems
from dagwire_codegen.twins.parameter_kinds import special_parameters
from dagwire_codegen.twins.parsed_module import ParsedModule, bound_by, statements
from dagwire_codegen.twins.signatures import MethodReader
from dagwire_codegen.twins.type_names import own_import, params_type, type_name_in

_DAG, _TASK, _WIRING = "dagwire.Builder.Dag", "dagwire.Builder.Task", "dagwire.wiring"
_RESERVED = frozenset({*dir(Twin), "_scope", "_source", "build", "dag"})


class ModuleClasses(NamedTuple):
    """The classes of one module that get twins, and the mistakes in them."""

    module: ParsedModule
    classes: list[TaskClass]
    base_modules: list[ParsedModule]
    """The modules whose twins this module's twin imports."""
    problems: list[Problem]
    """Mistakes after which no twin can be made."""
    faults: list[Problem]
    """Mistakes in signatures and options that leave a twin possible. A build finds them too."""


class _Class(NamedTuple):
    """A class with a twin, and what its subclasses inherit from that twin."""

    declared: TaskClass
    module: ParsedModule
    ancestors: frozenset[ast.ClassDef]
    task_names: frozenset[str]
    node: ast.ClassDef


class ClassFinder:
    """Reads classes. It reads a base class once, however many modules use it."""

    def __init__(self, resolver: NameResolver) -> None:
        self._resolver = resolver
        self._found: dict[ParsedModule, ModuleClasses] = {}
        self._classes: dict[ast.ClassDef, _Class | None] = {}

    def classes_of(self, module: ParsedModule) -> ModuleClasses:
        """Find the module's classes that get twins. Call it once for each module."""
        classes = [self._class(module, node) for node in module.classes]
        found = self._found_in(module)
        found.classes.extend(each.declared for each in classes if each)
        return found

    def _found_in(self, module: ParsedModule) -> ModuleClasses:
        if module not in self._found:
            self._found[module] = ModuleClasses(module, [], [], [], [])
        return self._found[module]

    def _class(self, module: ParsedModule, node: ast.ClassDef) -> _Class | None:
        if node not in self._classes:
            self._classes[node] = None  # Ends the search if the class is its own ancestor.
            try:
                self._classes[node] = self._read_class(module, node)
            except BaseException:
                del self._classes[node]
                raise
        return self._classes[node]

    def _read_class(self, module: ParsedModule, node: ast.ClassDef) -> _Class | None:
        dag = self._decorators(module, node).get(_DAG)
        functions, wiring = self._methods(module, node)
        if not (dag or functions or wiring):
            return None
        call = dag.node if dag and isinstance(dag.node, ast.Call) else None
        options = {each.arg: each.value for each in call.keywords} if call else {}
        params = None
        if dag and "params" in options:
            params = params_type(self._resolver, dag._replace(node=options["params"]), module)
        if dag and "task_defaults" in options:
            self._decorator(dag.module, options["task_defaults"], module)

        bases = self._bases(module, node)
        for base, _ in bases:
            self._found_in(module).base_modules.append(base.module)
            if base.module.bindings.get(base.node.name) is not base.node:
                message = f"{base.node.name} is inside another class, so it cannot have a twin"
                fix = "move it to the top level of its module"
                self._found_in(module).problems.append(
                    Problem(message, base.declared.site, fix=fix)
                )
        inherited = frozenset().union(*(base.task_names for base, _ in bases))
        parents = [base.declared for base, _ in bases]
        found, look_up = self._found_in(module), self._type_names(module, node)

        def reader(method: Function) -> MethodReader:
            return MethodReader(module, method, Speller(look_up), found.faults, found.problems)

        tasks = [
            reader(function).task(*special_parameters(self._resolver, module, function))
            for function in functions.values()
        ]
        declared = TaskClass(
            name=node.name,
            origin=own_import(module, node.name),
            twin_name=self._twin_name(module, dag, options.get("to")) or f"{node.name}Ref",
            is_dag=dag is not None,
            dag_id=_dag_id(node, options) if dag else None,
            params=params,
            bases=[
                Base(
                    None if base.module is module else f"{route}{TWIN_SUFFIX}",
                    base.declared.twin_name,
                )
                for base, route in bases
            ],
            inherits_build=any(p.inherits_build or p.is_dag or p.wiring for p in parents),
            inherits_params=any(p.inherits_params or p.params for p in parents),
            inherited_tasks=inherited,
            wiring=reader(wiring).wiring() if wiring else None,
            tasks=tasks,
            site=module.name_span(node),
        )
        ancestors = frozenset().union(*({base.node, *base.ancestors} for base, _ in bases))
        return _Class(declared, module, ancestors, inherited.union(functions), node)

    def _methods(
        self, module: ParsedModule, node: ast.ClassDef
    ) -> tuple[dict[str, Function], Function | None]:
        """Return the class's tasks by method name, and its wiring."""
        tasks: dict[str, Function] = {}
        wiring = None
        for function in statements(node.body):
            if not isinstance(function, Function):
                continue
            marks = self._decorators(module, function)
            if _WIRING in marks:
                wiring = function
            elif _TASK in marks:
                earlier = tasks.get(function.name)
                twice = earlier if earlier and earlier in node.body else None
                if problem := _task_problem(module, function, twice):
                    self._found_in(module).problems.append(problem)
                tasks[function.name] = function
        return tasks, wiring

    def _decorators(
        self, module: ParsedModule, node: ast.ClassDef | Function
    ) -> dict[str, SourceDefinition]:
        marks = (self._decorator(module, decorator, module) for decorator in node.decorator_list)
        return dict(mark for mark in marks if mark)

    def _decorator(
        self, module: ParsedModule, decorator: ast.expr, user: ParsedModule
    ) -> tuple[str, SourceDefinition] | None:
        """Return which of dagwire's decorators this is, and the expression with its options."""
        use = SourceDefinition(module, decorator, f".{module.stem}")
        seen: set[ast.AST] = set()
        while True:
            call = use.node if isinstance(use.node, ast.Call) else None
            name = self._resolver.resolve(use.module, dotted_name(call.func if call else use.node))
            if not isinstance(name, SourceDefinition) or name.node in seen:
                break
            # A house style: `patient = Builder.Task(retries=9)`, or a function that returns that.
            seen.add(name.node)
            last = name.node.body[-1] if isinstance(name.node, ast.FunctionDef) else None
            returned = last.value if isinstance(last, ast.Return) else None
            use = name._replace(node=returned or name.node).seen_from(use.route)
        if not isinstance(name, str) or name not in (_DAG, _TASK, _WIRING):
            return None
        # `return Builder.Task(method)` in a function applies the decorator, and gives no options.
        if call and name != _WIRING and not (seen and call.args):
            problems = option_problems(use.module, call, name == _DAG)
            self._found_in(user).faults.extend(problems)
        return name, use

    def _twin_name(
        self, module: ParsedModule, dag: SourceDefinition | None, to: ast.expr | None
    ) -> str | None:
        if not (dag and to) or (isinstance(to, ast.Constant) and to.value is None):
            return None
        name = literal_text(to)
        if name and name.isidentifier() and not keyword.iskeyword(name):
            return name
        message = "to= must be a class name in a string literal: the generator runs no code"
        problem = Problem(message, dag.module.span(to), fix='write it like to="SalesRef"')
        self._found_in(module).problems.append(problem)
        return None

    def _bases(self, module: ParsedModule, node: ast.ClassDef) -> list[tuple[_Class, str]]:
        """Return the nearest ancestors that have twins, each with the route to its module."""
        found: dict[ast.ClassDef, tuple[_Class, str]] = {}
        self._collect_bases(SourceDefinition(module, node, f".{module.stem}"), node, found, {node})
        implied = frozenset().union(*(base.ancestors for base, _ in found.values()))
        return [pair for base, pair in found.items() if base not in implied]

    def _collect_bases(
        self,
        child: SourceDefinition,
        node: ast.ClassDef,
        found: dict[ast.ClassDef, tuple[_Class, str]],
        seen: set[ast.ClassDef],
    ) -> None:
        for expression in node.bases:
            generic = expression.value if isinstance(expression, ast.Subscript) else expression
            base = self._resolver.resolve(child.module, dotted_name(generic), libraries=True)
            if not isinstance(base, SourceDefinition) or not isinstance(base.node, ast.ClassDef):
                continue
            if base.node in seen:
                continue
            seen.add(base.node)
            if twinned := self._class(base.module, base.node):
                found[base.node] = twinned, joined(child.route, base.route)
            else:
                self._collect_bases(base.seen_from(child.route), base.node, found, seen)

    def _type_names(self, module: ParsedModule, node: ast.ClassDef) -> Callable[[Name], TypeName]:
        """Return a function that looks up a name as the class's own annotations see it."""
        members = {
            name
            for statement in statements(node.body)
            for name, binding in bound_by(statement)
            if isinstance(
                binding, ast.ClassDef | ast.Name | ast.Attribute | ast.Subscript | ast.BinOp
            )
        }

        @cache
        def look_up(name: Name) -> TypeName:
            full_name = (node.name, *name) if name[0] in members else name
            return type_name_in(self._resolver, module, full_name)

        return look_up


def _dag_id(node: ast.ClassDef, options: dict[str | None, ast.expr]) -> str | None:
    """Return the Dag's id, or None if only running the code would tell it."""
    if "id" in options:
        return literal_text(options["id"])
    return None if None in options else node.name


def _task_problem(
    module: ParsedModule, function: Function, earlier: Function | None
) -> Problem | None:
    name = function.name
    if name in _RESERVED or name.startswith("__"):
        fix = f'rename the method, and keep the task id with @Builder.Task(id="{name}")'
        message = f"a task method cannot be named {name!r}: the twin needs that name"
        return Problem(message, module.name_span(function), fix=fix)
    if earlier:
        first = Remark("the first is", module.name_span(earlier))
        message = f"the task {name}() is defined twice"
        return Problem(message, module.name_span(function), (first,), "rename one of them")
    for decorator in function.decorator_list:
        if getattr(decorator, "id", None) in ("staticmethod", "classmethod", "property"):
            message = f"the task {name}() must be an ordinary method"
            fix = "remove this decorator, and take `self` as the first parameter"
            return Problem(message, module.span(decorator), fix=fix)
    return None
