"""Run the tests in the other places where dagwire must work: `python dev.py test-wide`.

Each part installs what it needs in a temporary environment, and runs pytest there.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable
from functools import partial
from importlib.metadata import metadata
from pathlib import Path

import click
from packaging.specifiers import SpecifierSet
from packaging.version import Version
from uv import find_uv_bin

from tools import programs
from tools.airflow_server import ROOT
from tools.processes import NO_CALLS_HOME

_PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
_PROJECT = _PYPROJECT["project"]
_EXTRAS = _PROJECT["optional-dependencies"]
_LOCK = "requirements.lock"
_PROVIDERS_LOCK = "tools/providers.lock"
_EXAMPLES_ON_AIRFLOW = "tests/live/test_examples.py"
_DATABASE_PACKAGES = [
    "apache-airflow-providers-postgres",
    "apache-airflow-providers-sqlite",
    "psycopg[binary]",
    "psycopg2-binary",
    "asyncpg",
]
_ON_ANOTHER_AIRFLOW = [
    "-p",
    "tests.live.older_airflow",
    "tests/conformance",
    "tests/airflow/test_running.py",
    "tests/airflow/in_memory",
]
_WITHOUT_AIRFLOW = ["-p", "tests.without_airflow", "-m", "not live"]
_TEST_TOOLS = [
    *(name for name in _PYPROJECT["dependency-groups"]["dev"] if "airflow" not in name),
    *("httpx", "pendulum", "psutil"),  # Elsewhere, these come with Airflow.
]


class Environment:
    """A new virtual environment."""

    def __init__(self, folder: Path, python: str = sys.executable) -> None:
        self.folder = folder
        self.python = str(folder / "bin" / "python")
        _output(find_uv_bin(), "venv", "--clear", "--python", python, str(folder))

    def install(self, *arguments: str) -> set[str]:
        """Run `uv pip install`, and return everything that is now installed, as `name==version`."""
        _output(find_uv_bin(), "pip", "install", "--python", self.python, *arguments)
        return set(_output(find_uv_bin(), "pip", "freeze", "--python", self.python).splitlines())

    def pytest(self, *arguments: str) -> bool:
        """Run pytest in this environment, and tell whether it passed."""
        ignored = ("DAGWIRE_TEST_AIRFLOW", "PYTHONDONTWRITEBYTECODE")
        variables = {name: value for name, value in os.environ.items() if name not in ignored}
        path = f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
        variables |= NO_CALLS_HOME | {"VIRTUAL_ENV": str(self.folder), "PATH": path}
        # A part's first test also waits for Airflow to start, and for the runs of all the others.
        command = [self.python, "-m", "pytest", "--require-postgres", "--timeout=1800", *arguments]
        tests = subprocess.Popen(command, cwd=ROOT, env=variables)
        try:
            return tests.wait() == 0
        finally:
            tests.wait()  # Ctrl-C reaches pytest too, which needs time to stop its servers.


Prepared = tuple[Environment, list[str]]
"""An environment that is ready, and the arguments that select its tests."""


def providers(folder: Path) -> Prepared:
    """The tests marked `wide`, with Google, Amazon, Cosmos and the other providers."""
    return _with_providers(folder), ["-m", "wide"]


def celery(folder: Path) -> Prepared:
    """The examples and the conformance suite on CeleryExecutor, with Redis and a worker."""
    tests = ["--celery", "-m", "live", _EXAMPLES_ON_AIRFLOW, "tests/conformance"]
    return _with_providers(folder), tests


def older_airflow(version: str, as_of: str, folder: Path) -> Prepared:
    """The tests of `to_dag` and of `--operators` on the last release of an older Airflow."""
    environment = Environment(folder)
    # Packages that came out later can break an old Airflow.
    wanted = [f"apache-airflow=={version}", "--exclude-newer", as_of]
    _add_dagwire(environment, environment.install(*wanted, *_DATABASE_PACKAGES))
    # Of the conformance suite's targets, only `to_dag` supports these versions.
    return environment, [*_ON_ANOTHER_AIRFLOW, "-k", "to_dag or not conformance"]


def first_airflow_for_bundles(folder: Path) -> Prepared:
    """The live tests of bundles and of `to_dag` on Airflow 3.4.0."""
    environment = Environment(folder)
    environment.install("apache-airflow==3.4.1", *_DATABASE_PACKAGES)
    # These two hold the code. `apache-airflow` only names them, and may not be on offer as 3.4.0.
    code = ["apache-airflow-core==3.4.0", "apache-airflow-task-sdk==1.4.0"]
    _add_dagwire(environment, environment.install("--no-deps", *code))
    return environment, [*_ON_ANOTHER_AIRFLOW, _EXAMPLES_ON_AIRFLOW, "tests/carrying/test_live.py"]


def newest_python(folder: Path) -> Prepared:
    """The tests that need no Airflow, on the newest Python. Airflow may not support it yet."""
    environment = Environment(folder, _newest_python(folder, ""))
    environment.install("--constraints", _LOCK, "--editable", ".[schema,storage,svg]", *_TEST_TOOLS)
    return environment, _WITHOUT_AIRFLOW


def newest_python_for_airflow(folder: Path) -> Prepared:
    """The live tests, on the newest Python that Airflow supports."""
    supported = metadata("apache-airflow")["Requires-Python"]
    environment = Environment(folder, _newest_python(folder, supported))
    environment.install("--requirements", _LOCK, "--editable", ".")
    return environment, ["-m", "live"]


def lowest_versions(folder: Path) -> Prepared:
    """The commands, with the lowest version of each dependency that pyproject.toml allows."""
    environment = Environment(folder)
    environment.install("--requirements", _LOCK, "--editable", ".")
    environment.install(*_lowest([*_PROJECT["dependencies"], *_EXTRAS["svg"]]))
    folders = "commands discovery graph packing running scaffold terminal twins"
    tests = [f"tests/{folder}" for folder in folders.split()]
    return environment, ["-p", "tests.lowest_versions", "-m", "not live", *tests]


def lowest_extras(folder: Path) -> Prepared:
    """The examples, with the lowest `storage` extra too. Airflow needs a newer one."""
    lowest = _lowest([*_PROJECT["dependencies"], *_EXTRAS["storage"]])
    environment = Environment(folder)
    environment.install(
        "--editable",
        ".",
        *lowest,
        "httpx",
        "psutil",
        "psycopg[binary]",
        "pytest-timeout",
        "hypothesis",
    )
    return environment, [
        *_WITHOUT_AIRFLOW,
        "tests/test_examples.py",
    ]


PARTS: dict[str, Callable[[Path], Prepared]] = {
    "providers": providers,
    "celery": celery,
    "airflow-3.1": partial(older_airflow, "3.1.*", "2026-03-15"),
    "airflow-3.2": partial(older_airflow, "3.2.*", "2026-06-20"),
    "airflow-3.3": partial(older_airflow, "3.3.*", "2026-11-01"),
    "airflow-3.4.0": first_airflow_for_bundles,
    "newest-python": newest_python,
    "airflow-python": newest_python_for_airflow,
    "lowest-versions": lowest_versions,
    "lowest-extras": lowest_extras,
}

_LISTING = "\b\nParts:\n" + "\n".join(
    f"  {name:<17}{getattr(part, 'func', part).__doc__}" for name, part in PARTS.items()
)


@click.command(
    epilog=_LISTING, context_settings={"ignore_unknown_options": True, "max_content_width": 120}
)
@click.argument("arguments", nargs=-1, metavar="[PART]... [PYTEST OPTION]...")
def main(arguments: tuple[str, ...]) -> None:
    """Run every part, or those named. Everything from the first option on goes to pytest."""
    first_option = next((n for n, text in enumerate(arguments) if text[:1] == "-"), len(arguments))
    names, for_pytest = arguments[:first_option], arguments[first_option:]
    if unknown := [name for name in names if name not in PARTS]:
        raise click.UsageError(f"there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    outcomes = {name: _run_part(name, for_pytest) for name in names or PARTS}
    for name, passed in outcomes.items():
        click.echo(f"{name}: {'passed' if passed else 'FAILED'}")
    sys.exit(not all(outcomes.values()))


def _run_part(name: str, for_pytest: tuple[str, ...]) -> bool:
    click.echo(f"\n{name}: installing ...")
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix=f"dagwire-{name}-") as folder:
        try:
            environment, tests = PARTS[name](Path(folder, "venv"))
        except click.ClickException as error:  # The other parts can still run.
            error.show()
            return False
        passed = environment.pytest(*tests, *for_pytest)
    click.echo(f"{name}: {time.monotonic() - started:.0f} s")
    return passed


def _add_dagwire(environment: Environment, before: set[str]) -> None:
    """Install dagwire and pytest beside an Airflow, and fail if dagwire moves any package."""
    if moved := before - environment.install("--editable", "."):
        raise click.ClickException(f"installing dagwire changed {', '.join(sorted(moved))}")
    click.echo(f"Installing dagwire changed none of this Airflow's {len(before)} packages.")
    environment.install("pytest", "pytest-timeout", "hypothesis")


def _with_providers(folder: Path) -> Environment:
    environment = Environment(folder)
    environment.install("--requirements", _PROVIDERS_LOCK, "--editable", ".")
    return environment


def _lowest(requirements: list[str]) -> list[str]:
    return [requirement.replace(">=", "==") for requirement in requirements]


def _newest_python(folder: Path, allowed: str) -> str:
    """Return the path of the newest allowed Python, among those installed and conda-forge's."""
    listing = _output(find_uv_bin(), "python", "list", "--only-installed")
    found = [sys.executable, *re.findall(r"^cpython-\S+ +(/\S+)", listing, re.MULTILINE)]
    with_conda = folder.with_name("conda")
    programs.install_from_conda_forge(f"python{allowed}", with_conda)
    found += map(str, with_conda.glob("bin/python"))
    paths = {Version(_output(python, "--version").split()[1]): python for python in found}
    newest = max(SpecifierSet(allowed).filter(paths))
    click.echo(f"Using Python {newest}.")
    return paths[newest]


def _output(*command: str) -> str:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(done.stderr)
    return done.stdout


if __name__ == "__main__":
    main()
