"""Keeps the modules in the worker's plugins and config folders apart from the bundle's own.

Airflow runs every file in the plugins folder, at any depth, and puts it in `sys.modules` under its
bare name. So `plugins/hooks/utils.py` would take the place of a project's `utils.py`.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from dagwire._execution import airflow_config

_LOADER = "_load_plugins_from_plugin_directory"


def keep_plugins_apart(project: str) -> None:
    """Make Airflow load the plugins folder through `load_apart`, whenever it does so."""
    # Airflow has imported the local settings and the backends by now, and what those import.
    folders = f"{airflow_config.airflow_home()}/config", airflow_config.plugins_folder()
    _give_names_back(project, folders, {})
    # The Task SDK and the core each have a loader. The core takes its own as it is imported.
    homes = ("airflow.sdk.plugins_manager", "airflow._shared.plugins_manager")
    for module in [*map(import_module, homes), sys.modules.get("airflow.plugins_manager")]:
        if module:
            setattr(module, _LOADER, partial(load_apart, getattr(module, _LOADER), project))


def load_apart(load: Callable[..., Any], project: str, plugins_folder: str, **options: Any) -> Any:
    """Load the plugins with the project out of sight, and then give the bundle its names back."""
    if not os.path.isdir(plugins_folder):
        return load(plugins_folder, **options)
    modules, path = dict(sys.modules), list(sys.path)
    hidden = _modules_from((project,), {})
    for name in hidden:
        del sys.modules[name]
    sys.path[:] = [entry for entry in path if not _is_under(entry, (project,))]
    try:
        return load(plugins_folder, **options)
    finally:
        sys.path[:] = path + [entry for entry in sys.path if entry not in path]
        _give_names_back(project, (plugins_folder,), modules)
        sys.modules.update(modules)


def _give_names_back(project: str, folders: tuple[str, ...], known: dict[str, ModuleType]) -> None:
    """Forget the new modules from the worker's `folders` whose names the bundle has too."""
    if loaded := _modules_from(folders, known):
        files = Path(project).rglob("*.py")
        own = {part.removesuffix(".py") for f in files for part in f.relative_to(project).parts}
        others = [entry for entry in sys.path if not _is_under(entry, folders)]
        for name in loaded:
            top = name.partition(".")[0]
            if top in own or PathFinder.find_spec(top, others):
                del sys.modules[name]


def _modules_from(folders: tuple[str, ...], known: dict[str, ModuleType]) -> list[str]:
    """Name the modules that were imported from these folders, and are not `known`."""
    return [
        name
        for name, module in list(sys.modules.items())
        if module is not known.get(name)
        and any(_is_under(place, folders) for place in _places(module))
    ]


def _places(module: object) -> list[str]:
    # Not getattr: it would wake lazy modules.
    names = vars(module) if type(module) is ModuleType else {}
    return [names["__file__"]] if names.get("__file__") else list(names.get("__path__", ()))


def _is_under(path: object, folders: tuple[str, ...]) -> bool:
    return any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in folders)
