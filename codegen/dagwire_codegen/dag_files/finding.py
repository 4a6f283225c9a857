"""Tells which files Airflow would load, without importing Airflow."""

from __future__ import annotations

import os
import re
import sys
from collections import defaultdict
from importlib.machinery import PathFinder
from pathlib import Path

from dagwire._execution.airflow_config import airflow_setting, is_true
from dagwire_codegen.dag_files.results import IGNORE_FILE, DagsFolder
from dagwire_codegen.discovery.candidates import entry_sources, is_test_code
from dagwire_codegen.sources import find_sources, holds_sources, source_at

_IMPORT = rb"^(?:\xef\xbb\xbf)?[ \t]*(?:from|import)[ \t]+"
_IMPORTS_AIRFLOW = re.compile(_IMPORT + rb"(airflow|cosmos|dagfactory)\b", re.M)
_IMPORTS_DAGWIRE = re.compile(_IMPORT + rb"dagwire\b", re.M)
_IMPORTED_NAME = re.compile(_IMPORT + rb"(\w+)", re.M)
_MAKES_A_DAG = re.compile(rb"\bDAG\(|^[ \t]*@(\w+\.)*(dag|asset)\b|\bto_dag\(", re.M)
_SCRIPTS = frozenset({"setup.py", "noxfile.py", "webserver_config.py"})
_BESIDE_THE_DAGS = frozenset({"plugins", "include", "config"})


def find_dags_folders(path: Path) -> list[DagsFolder]:
    """Return the Dags folders at, under or around `path`, each with its files under `path`.

    A Dags folder is named `dags`. If there is none, `path` itself is taken for one, unless
    the files' imports can only work with a folder further down.
    """
    path = Path(os.path.abspath(path))
    if not path.is_dir():
        text = path.read_bytes() if path.suffix == ".py" and path.is_file() else b""
        is_wanted = _is_stock(text) and _has_markers(text)
        if not (is_wanted or _makes_a_dag(text) or (path.suffix == ".zip" and path.is_file())):
            return []
        return [DagsFolder(_dags_folder_of(path, path) or source_at(path).root, [path], False)]

    texts = {source.path: source.path.read_bytes() for source in find_sources(path)}
    roots = {file: _dags_folder_of(file, path) for file in texts}
    entries = {source.path for source in entry_sources(path)}
    # Without these two signs, a file that only speaks of Airflow would be run as a Dag file.
    is_dags_folder = not any(roots.values()) and (
        (path / IGNORE_FILE).is_file()
        or any(_IMPORTS_AIRFLOW.search(text) and _is_stock(text) for text in texts.values())
    )
    found: dict[Path, list[Path]] = defaultdict(list)
    elsewhere: dict[Path, bytes] = {}
    for file, text in texts.items():
        root = roots[file]
        if file in entries or (
            (root or not _is_for_something_else(file, path, text))
            and _has_markers(text)
            and (_makes_a_dag(text) or ((root or is_dags_folder) and _is_stock(text)))
        ):
            if root:
                found[root].append(file)
            else:
                elsewhere[file] = text
    for file, root in _guessed_folders(elsewhere, source_at(path / "__init__.py").root).items():
        found[root].append(file)
    for archive in _archives(path):
        if root := _dags_folder_of(archive, path):
            found[root].append(archive)
    return [DagsFolder(root, files) for root, files in found.items()]


def is_stock_file(path: Path) -> bool:
    """Whether a file that `find_dags_folders` gave is Airflow's alone, with nothing of dagwire."""
    return path.suffix != ".py" or _is_stock(path.read_bytes())


def _dags_folder_of(file: Path, asked: Path) -> Path | None:
    """Return the outermost `dags` on the way down from `asked`, or the nearest one above it."""
    named = [folder for folder in file.parents if folder.name == "dags"]
    inside = [folder for folder in named if folder.is_relative_to(asked)]
    if inside:
        return inside[-1]
    for folder in file.parents:
        if folder in named:
            return folder
        if (folder / ".git").exists() or (folder / "pyproject.toml").exists():
            break
    return None


def _guessed_folders(texts: dict[Path, bytes], top: Path) -> dict[Path, Path]:
    """Return the Dags folder of each file that is in no folder named `dags`."""
    with_dags = {file.parent for file, text in texts.items() if _makes_a_dag(text)}
    needed = {_folder_for_imports(file, text, top, with_dags) for file, text in texts.items()}
    needed.discard(top)
    return {file: next((f for f in reversed(file.parents) if f in needed), top) for file in texts}


def _folder_for_imports(file: Path, text: bytes, top: Path, with_dags: set[Path]) -> Path:
    """Return the folder, from `top` down to the file, in which its imports find their modules."""
    names = {name.decode() for name in _IMPORTED_NAME.findall(text)} - sys.stdlib_module_names
    missing = {name for name in names if not PathFinder.find_spec(name, [*sys.path, str(top)])}
    for folder in reversed([each for each in file.parents if each.is_relative_to(top)]):
        if any(PathFinder.find_spec(name, [str(folder)]) for name in missing):
            return folder
        if folder in with_dags or (folder / IGNORE_FILE).is_file():
            break  # Airflow must read this folder, so it is not pointed at one further down.
    return top


def _has_markers(text: bytes) -> bool:
    """Whether Airflow's safe mode lets the file through."""
    if not is_true(airflow_setting("core", "dag_discovery_safe_mode", "true")):
        return True
    text = text.lower()
    return b"airflow" in text and (b"dag" in text or b"asset" in text)


def _is_stock(text: bytes) -> bool:
    return not _IMPORTS_DAGWIRE.search(text)


def _makes_a_dag(text: bytes) -> bool:
    has_import = _IMPORTS_AIRFLOW.search(text) or b"dagwire.airflow" in text
    return bool(has_import and _MAKES_A_DAG.search(text))


def _is_for_something_else(file: Path, asked: Path, text: bytes) -> bool:
    is_beside = file.relative_to(asked).parts[0] in _BESIDE_THE_DAGS
    return is_beside or file.name in _SCRIPTS or is_test_code(file, asked, text)


def _archives(top: Path) -> list[Path]:
    found: list[Path] = []
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(name for name in subfolders if holds_sources(Path(folder, name)))
        found += [Path(folder, name) for name in sorted(names) if name.endswith(".zip")]
    return found
