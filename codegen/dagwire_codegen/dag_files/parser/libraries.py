"""Imports the installed libraries that Dag files use, so that each file's process has them."""

from __future__ import annotations

import ast
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from dagwire._sites import is_installed
from dagwire_codegen.syntax import try_parse

_times_imported: Counter[str] = Counter()


def preload(files: Iterable[Path], import_folders: list[str]) -> None:
    """Import what the files import at their top, and what the user's modules among that do."""
    pending = list(files)
    seen = set(pending)
    while pending:
        for module, names in _imports(pending.pop()):
            if is_library(module):
                _import(module, names)
                continue
            stems = [module.replace(".", "/") + end for end in ("", *(f"/{n}" for n in names))]
            own = {
                Path(folder, stem + end)
                for folder in import_folders
                for stem in stems
                for end in (".py", "/__init__.py")
            }
            pending += sorted(filter(Path.is_file, own - seen))
            seen |= own


def learn(modules: Iterable[str]) -> None:
    """Record what one file imported, and preload each library that a second file needs too."""
    for module in modules:
        _times_imported[module] += 1
        if _times_imported[module] == 2 and is_library(module):
            _import(module, [])


def _imports(file: Path) -> Iterator[tuple[str, list[str]]]:
    try:
        tree = try_parse(file.read_bytes())
    except OSError:  # Loading the file reports it, as it does a syntax error.
        return
    statements = list(tree.body) if tree else []
    for node in statements:
        if isinstance(node, ast.Try | ast.With):
            statements += node.body
        elif isinstance(node, ast.Import):
            yield from ((alias.name, []) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module, [alias.name for alias in node.names]


def is_library(module: str) -> bool:
    """Whether it is installed. The user's own modules must run anew for each file."""
    top = module.partition(".")[0]
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return False
    places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    is_standard = top in sys.stdlib_module_names and top not in ("antigravity", "this")
    return is_standard or any(map(is_installed, places))


def _import(module: str, names: list[str]) -> None:
    with suppress(Exception, SystemExit):  # The file's own import will raise it again.
        imported = import_module(module)
        for name in names:
            if not hasattr(imported, name):
                import_module(f"{module}.{name}")
