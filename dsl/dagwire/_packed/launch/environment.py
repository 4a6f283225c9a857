"""Gives a bundle's process its files, and makes them the Python environment that it runs in.

The runtime and the libraries are shared with other processes. The project and a small virtual
environment are lent to one process at a time, so a task can write there without harm to another.
"""

from __future__ import annotations

import os
import site
import subprocess
import sys
import zlib

from dagwire._packed.launch.cache import Cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dagwire._packed.launch.bootstrap import BundleFile


class Environment:
    """The folders of an unpacked bundle."""

    def __init__(self, runtime: str, libraries: str, own: str) -> None:
        self.runtime = runtime
        self.libraries = libraries
        self.project = f"{own}/project"
        self.venv = f"{own}/venv"
        self.commands = f"{self.venv}/bin"
        self.python = f"{self.commands}/python"
        self.site_packages = "{}/lib/python{}.{}/site-packages".format(self.venv, *sys.version_info)


def provide_environment(bundle: BundleFile) -> Environment:
    """Find the bundle's folders in the cache, and unpack those that are missing or changed."""
    cache = Cache("unpacked")
    runtime = _shared_folder(cache, bundle, "runtime")
    libraries = _shared_folder(cache, bundle, "libraries")

    def fill(folder: str) -> None:
        # Imported here, because only a first start needs them.
        from dagwire._packed.launch.unpacking import unpack
        from dagwire._packed.launch.venv import create_venv

        environment = Environment(runtime, libraries, folder)
        os.mkdir(environment.project)
        unpack(bundle, "project", environment.project)
        _, shared_roots = bundle.load(bundle.header["project"])
        create_venv(environment, shared_roots)

    _, _, digest, size = bundle.header["archives"]["project"]
    # The virtual environment holds these paths.
    links = (runtime, libraries, os.path.realpath(sys.executable), bundle.header["project"][2])
    name = f"project-{digest[:32]}-{zlib.crc32(ascii(links).encode()):08x}"
    return Environment(runtime, libraries, cache.provide(name, size, fill, alone=True))


def _shared_folder(cache: Cache, bundle: BundleFile, kind: str) -> str:
    def fill(folder: str) -> None:
        from dagwire._packed.launch.unpacking import unpack

        unpack(bundle, kind, folder)

    _, _, digest, size = bundle.header["archives"][kind]
    return cache.provide(f"{kind}-{digest[:32]}-{sys.implementation.cache_tag}", size, fill)


def activate(environment: Environment) -> None:
    """Make this process, and those that it starts, run in the bundle's virtual environment."""
    sys.executable = environment.python
    sys.prefix = sys.exec_prefix = environment.venv
    site.PREFIXES = [environment.venv]
    os.environ["VIRTUAL_ENV"] = environment.venv
    os.environ["PATH"] = os.pathsep.join([environment.commands, *os.get_exec_path()])
    for name in ("PYTHONPATH", "PYTHONHOME"):  # They lead to Airflow's packages.
        os.environ.pop(name, None)
    add_site_folders(environment.site_packages)
    # multiprocessing and joblib start their helpers with this process's flags. With the launcher's
    # -I and -S, those would not see the virtual environment.
    vars(subprocess)["_args_from_interpreter_flags"] = list


def add_site_folders(*folders: str) -> None:
    """Do for these folders what Python does for site-packages when it starts without -S."""
    site.setquit()  # Scripts call exit().
    for folder in folders:
        site.addsitedir(folder)
