"""Writes the virtual environment through which a task's subprocesses see the bundle's packages."""

from __future__ import annotations

import os
import shlex
import sys
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagwire._packed.launch.environment import Environment

PORTABLE_SHEBANG = b"#!python"
"""How a wheel's script starts when it is meant for whichever Python it is installed into."""

# Both a shell script and a Python script. A plain `#!` line cannot hold a long path or a space.
_COMMAND = """\
#!/bin/sh
'''exec' {python} "$0" "$@"
' '''
if __name__ == "__main__":
    {code}
"""


def create_venv(environment: Environment, shared_roots: list[str]) -> None:
    """Create it with the libraries, the project's `shared_roots`, and the commands of both."""
    _create_empty(environment)
    roots = [os.path.normpath(f"{environment.project}/{root}") for root in shared_roots]
    lines = [
        f"import site; site.addsitedir({environment.runtime!a})",
        f"import site; site.addsitedir({environment.libraries!a})",
        # Python reads this file twice in a virtual environment.
        f"import sys; sys.path[:] = dict.fromkeys(sys.path + {roots!a})",
    ]
    Path(environment.site_packages, "bundle.pth").write_text("\n".join(lines), encoding="ascii")

    for distribution in metadata.distributions(path=roots):  # The project was never installed.
        for entry in distribution.entry_points:
            if entry.group in ("console_scripts", "gui_scripts"):
                target = f"pkgutil.resolve_name({f'{entry.module}:{entry.attr}'!a})"
                _add_command(environment, entry.name, f"import pkgutil, sys; sys.exit({target}())")
    for file in sorted(Path(environment.libraries).glob("bin/*")):
        if _is_python_script(file):
            run = f"runpy.run_path({str(file)!a}, run_name='__main__')"
            _add_command(environment, file.name, f"import runpy; {run}")
        elif not os.path.lexists(link := Path(environment.commands, file.name)):
            link.symlink_to(file)


def _create_empty(environment: Environment) -> None:
    # Not the `venv` module: it imports `sysconfig`, which would remember Airflow's environment.
    python = os.path.realpath(sys._base_executable)  # type: ignore[attr-defined]
    os.makedirs(environment.site_packages)
    os.mkdir(environment.commands)
    major, minor, micro = sys.version_info[:3]
    for name in ("python", f"python{major}", f"python{major}.{minor}"):
        os.symlink(python, f"{environment.commands}/{name}")
    settings = [
        f"home = {os.path.dirname(python)}",
        "include-system-site-packages = false",
        f"version = {major}.{minor}.{micro}",
    ]
    Path(environment.venv, "pyvenv.cfg").write_text("\n".join(settings) + "\n", encoding="utf-8")


def _is_python_script(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as script:
        return script.read(len(PORTABLE_SHEBANG)) == PORTABLE_SHEBANG


def _add_command(environment: Environment, name: str, code: str) -> None:
    """Write a command that runs one line of Python, unless there is one of that name."""
    path = Path(environment.commands, os.path.basename(name))
    if not os.path.lexists(path):
        text = _COMMAND.format(python=shlex.quote(environment.python), code=code)
        path.write_bytes(os.fsencode(text))
        path.chmod(0o755)
