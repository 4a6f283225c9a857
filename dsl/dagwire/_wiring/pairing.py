"""Finds a class's twin and a twin's class, and checks that they still match."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, get_args

from dagwire._model.options import site_of
from dagwire._model.signature import resolved, underlying
from dagwire._problems import DagError, Problem
from dagwire._sites import Site, caller
from dagwire._values.types import bare, class_of, members
from dagwire._wiring import TWIN_SUFFIX
from dagwire._wiring.calls import task_calls
from dagwire._wiring.methods import TaskMethod, declaration_of, twin_name_of, wirings
from dagwire._wiring.modifiers import Modifiers
from dagwire_generated.builder import DECLARED_DAGS


def _stale(what: str, site: Site | None) -> DagError:
    return DagError([Problem(f"{what}: run `dagwire gen`", site)])


def class_of_twin(twin: type[Modifiers]) -> type:
    """Return the Dag class that a twin was generated from. Raises DagError."""
    file, name = twin._source
    module = twin.__module__.removesuffix(TWIN_SUFFIX)
    folder = os.path.dirname(sys.modules[twin.__module__].__file__ or "")
    path = os.path.realpath(os.path.join(folder, file))
    if module not in sys.modules:
        # Run as a script, or loaded by Airflow under another name: importing would run it twice.
        for (declared_in, declared_name), cls in reversed(DECLARED_DAGS.items()):
            if declared_name == name and cls.__module__ != module:
                if os.path.realpath(declared_in) == path:
                    return cls
    found = getattr(import_module(module), name, None)
    if not hasattr(found, "__dagwire_dag__"):
        raise _stale(
            f"{twin.__name__} is the twin of {name}, which is not a Dag in {file}", caller()
        )
    return found  # type: ignore[return-value]


def twin_of_class(cls: type) -> type[Modifiers]:
    """Return the twin of a Dag class, and import it if need be. Raises DagError."""
    declaration, name = declaration_of(cls), twin_name_of(cls)
    module = sys.modules.get(cls.__module__)
    scope = vars(module) if module else wirings(cls)[0].__globals__
    twin = scope.get(name)
    if not _is_twin_of(twin, cls):  # Imported under another name, or only for type checkers.
        stem = os.path.splitext(os.path.basename(scope.get("__file__", "")))[0]
        twin_module = ".".join(filter(None, [scope.get("__package__"), stem + TWIN_SUFFIX]))
        # `isinstance` would ask lazy proxies for their class, which makes them load.
        classes = [value for value in scope.values() if issubclass(type(value), type)]
        twin = next((value for value in classes if _is_twin_of(value, cls)), None)
        try:
            twin = twin or getattr(import_module(twin_module), name, None)
        except ModuleNotFoundError as error:
            if error.name != twin_module:
                raise
    if not _is_twin_of(twin, cls) and "." in cls.__qualname__:
        message = (
            f"{cls.__name__} has no twin: `dagwire gen` sees only a module's top-level classes"
        )
        raise DagError([Problem(message, site_of(declaration), fix="move it to the top level")])
    if not _is_twin_of(twin, cls):
        raise _stale(f"{cls.__name__} has no twin named {name}", site_of(declaration))
    return twin  # type: ignore[return-value]


def _is_twin_of(twin: object, cls: type) -> bool:
    is_twin = isinstance(twin, type) and issubclass(twin, Modifiers)
    return is_twin and vars(twin).get("_source", ("", ""))[1] == cls.__name__


def require_match(
    twin: type[Modifiers], cls: type, dag_id: str, methods: Mapping[str, TaskMethod]
) -> None:
    """Raise DagError if the twin is out of date, as type checkers would then pass bad wiring."""
    stale = f"{twin.__name__} no longer matches {cls.__name__}"
    site = site_of(declaration_of(cls))
    written_id = vars(twin)["DAG_ID"]
    if isinstance(written_id, str) and written_id != dag_id:
        raise _stale(f"{stale}'s id", site)
    calls = task_calls(twin)
    for name in calls:
        if name not in methods and hasattr(cls, name):
            fix = (
                "in a test, use run(..., mocks={...}) and not a patch; a decorator above the task "
                "needs @functools.wraps; and if it is no longer a task, run `dagwire gen`"
            )
            message = f"{cls.__name__}.{name} has lost its @Builder.Task"
            raise DagError([Problem(message, site, fix=fix)])
        if name not in methods:
            raise _stale(f"{stale}, which has no task {name}()", site)
    evaluated: dict[tuple[int, str], Any] = {}
    for name, method in methods.items():
        if name not in calls or not _same_signature(calls[name], method, evaluated):
            raise _stale(f"{stale}.{name}()", method.declared.site)


def _same_signature(
    call: Callable[..., Any], method: TaskMethod, evaluated: dict[tuple[int, str], Any]
) -> bool:
    signature = method.declared.signature
    if signature.faults:  # These are reported elsewhere, and a new twin would not fix them.
        return True
    code = call.__code__
    names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    positional = code.co_argcount - 1
    optional = {
        *names[positional - len(call.__defaults__ or ()) : positional],
        *(call.__kwdefaults__ or ()),
    }
    shape = [(name, name in optional, place >= positional) for place, name in enumerate(names)]
    if shape != [(p.name, p.has_default, p.keyword_only) for p in signature.data.values()]:
        return False
    scope = underlying(method.declared.function).__globals__
    types = {name: parameter.type for name, parameter in signature.data.items()}
    for name, wanted in (types | {"return": signature.returns}).items():
        text = call.__annotations__.get(name, "")
        key = (id(method.declared.owner), text)
        if key not in evaluated:
            inner = text[text.find("[") + 1 : text.rfind("]")].strip().removesuffix(",")
            try:
                evaluated[key] = resolved(f"({inner})", scope, vars(method.declared.owner))
            except Exception:
                return False
        if not _same_type(evaluated[key], wanted):
            return False
    return True


def _same_type(written: Any, wanted: Any) -> bool:
    if written == wanted:
        return True
    # Evaluating Annotated[...] twice makes two pieces of metadata, which need not be equal.
    written, wanted = bare(written), bare(wanted)
    if wanted is type(None):
        return written is wanted or getattr(written, "_name", None) in ("NoReturn", "Never")
    if len(members(written)) > 1 or len(members(wanted)) > 1:  # A union has two spellings.
        matches = [[_same_type(a, b) for b in members(wanted)] for a in members(written)]
        return all(map(any, matches)) and all(map(any, zip(*matches, strict=True)))
    ours, theirs = get_args(written), get_args(wanted)
    return (
        class_of(written) == class_of(wanted)
        and len(ours) == len(theirs)
        and all(map(_same_type, ours, theirs))
    )
