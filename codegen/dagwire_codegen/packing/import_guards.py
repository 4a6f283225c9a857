"""Finds the code of a module that is not guarded by a test of what the machine has."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from dagwire_codegen.syntax import FunctionOrClass

_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}
_ALL_ERRORS = {"Exception", "BaseException"}
_ABOUT_THE_MACHINE = {
    *("TYPE_CHECKING", "__name__", "__version__", "find_spec", "uname"),
    *("version_info", "hexversion", "python_version", "python_version_tuple"),
}
_QUALIFIED = {
    *("os.name", "sys.platform", "sys.modules", "sys.version", "sys.implementation"),
    *("platform.system", "platform.machine", "platform.platform", "metadata.version"),
    "platform.python_implementation",
}
_ENDINGS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_OWN_INTERPRETER = ("virtualenv", "external_python", "externalpython", "docker", "kubernetes")
"""Airflow's tasks of these kinds run their function in another environment."""


def words(node: ast.AST) -> set[str]:
    """Return the names and attribute names inside `node`, and pairs such as "os.name"."""
    found = set()
    for each in ast.walk(node):
        if isinstance(each, ast.Name):
            found.add(each.id)
        elif isinstance(each, ast.Attribute):
            owner = getattr(each.value, "id", None) or getattr(each.value, "attr", "")
            found |= {each.attr, f"{owner}.{each.attr}"}
    return found


def runs_elsewhere(node: ast.expr) -> bool:
    """Whether this decorator or operator runs a function in an environment of its own."""
    called = node.func if isinstance(node, ast.Call) else node
    name = (getattr(called, "attr", None) or getattr(called, "id", "")).lower()
    return any(kind in name for kind in _OWN_INTERPRETER) and (
        name.endswith("operator") or "task" in words(called)
    )


class Guards:
    """Knows the names that tell what the machine has, such as `HAS_YAML` or `is_windows`."""

    def __init__(self) -> None:
        self._flags = _ABOUT_THE_MACHINE | _QUALIFIED

    def learn(self, module: ast.Module) -> None:
        """Record the names that this module sets from a test of the machine."""
        for node in ast.walk(module):
            if isinstance(node, ast.Try) and _catches_import_error(node):
                # Inside a function, a handler for every error sets ordinary variables.
                exact = [each for each in node.handlers if words(each) & _IMPORT_ERRORS]
                self._flags |= _assigned(node.handlers if node in module.body else exact)
            elif isinstance(node, ast.If) and self._is_guard(node.test):
                self._flags |= _assigned([node]) if node in module.body else set()
            elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                is_test = isinstance(node.value, ast.Compare | ast.BoolOp | ast.UnaryOp)
                if (is_test or node in module.body) and self._is_guard(node.value, but="__name__"):
                    self._flags |= _assigned([node])
            elif isinstance(node, ast.FunctionDef):
                last = node.body[-1]
                tries = isinstance(last, ast.Try) and _catches_import_error(last)
                if tries or (isinstance(last, ast.Return) and self._is_guard(last, but="__name__")):
                    self._flags.add(node.name)
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    if {alias.name, f"{node.module}.{alias.name}"} & self._flags:
                        self._flags.add(alias.asname or alias.name)
            elif isinstance(node, ast.Import):
                for alias in filter(lambda each: each.asname, node.names):
                    pairs = (each.partition(".") for each in _QUALIFIED)
                    self._flags |= {f"{alias.asname}.{b}" for a, _, b in pairs if a == alias.name}

    def unguarded(self, nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
        """Yield `nodes` and all inside them that no guard covers, but no definition's body."""
        for node in nodes:
            if isinstance(node, ast.If | ast.IfExp) and self._is_guard(node.test):
                if isinstance(node, ast.If) and isinstance(node.body[-1], _ENDINGS):
                    # The branch leaves the block, so the guard covers the code after it too.
                    return
            elif isinstance(node, ast.Match) and self._is_guard(node.subject):
                pass
            elif isinstance(node, ast.Try) and _catches_import_error(node):
                yield from self.unguarded(node.finalbody)
            elif (isinstance(node, ast.With) and _suppresses_import_error(node)) or (
                isinstance(node, ast.Call) and runs_elsewhere(node)
            ):
                pass
            elif isinstance(node, FunctionOrClass):
                yield node
            else:
                yield node
                for _, value in ast.iter_fields(node):
                    inside = value if isinstance(value, list) else [value]
                    yield from self.unguarded(each for each in inside if isinstance(each, ast.AST))

    def _is_guard(self, test: ast.AST, but: str = "") -> bool:
        return bool(words(test) & self._flags - {but})


def _catches_import_error(node: ast.Try) -> bool:
    """Return whether a missing module is handled. A catch-all that raises again does not."""
    for handler in node.handlers:
        caught = words(handler.type) if handler.type else _ALL_ERRORS
        raises = isinstance(handler.body[-1], ast.Raise)
        if caught & _IMPORT_ERRORS or (caught & _ALL_ERRORS and not raises):
            return True
    return False


def _suppresses_import_error(node: ast.With) -> bool:
    used = (words(item.context_expr) for item in node.items)
    return any("suppress" in each and each & (_IMPORT_ERRORS | _ALL_ERRORS) for each in used)


def _assigned(nodes: Iterable[ast.AST]) -> set[str]:
    names = (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}
