"""Set up .venv from the lock file, then run one of the project's jobs in it.

python dev.py demo           generate, check and run the sales example
python dev.py test [ARGS]    the tests; ARGS go to pytest
python dev.py test-wide      the tests on Celery, providers and other versions; see its --help
python dev.py lint           ruff, mypy --strict and the import rules
python dev.py lock           rewrite the lock files from pyproject.toml
python dev.py COMMAND ...    any installed command, such as `dagwire graph examples/sales`

Put `with-providers` first to use .venv-providers, which also has Celery and the heavy providers.
"""

import contextlib
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
WITH_PROVIDERS = sys.argv[1:2] == ["with-providers"]
VENV = ROOT / (".venv-providers" if WITH_PROVIDERS else ".venv")
BIN = VENV / "bin"
LOCK = ROOT / ("tools/providers.lock" if WITH_PROVIDERS else "requirements.lock")

JOBS = {
    "demo": [
        "dagwire gen examples/sales",
        "dagwire check examples/sales",
        "dagwire run examples/sales",
    ],
    "test": ["pytest"],
    "test-wide": ["python -m tools.wide"],
    "lint": [
        "ruff check",
        "ruff format --check",
        "mypy --strict",
        "lint-imports",
        "dagwire gen --check examples",
    ],
    "lock": [
        "uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11"
        " --no-header --no-annotate --quiet -o requirements.lock",
        # dbt and the `schema` extra need different versions of pathspec.
        "uv pip compile pyproject.toml --extra storage --extra svg --group dev --group providers"
        " --python-version 3.11 --no-header --no-annotate --quiet -o tools/providers.lock",
    ],
}


def run(*command: str, cwd: Path | None = ROOT) -> None:
    """Run a command with .venv first on PATH, and exit if it fails."""
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "VIRTUAL_ENV": str(VENV), "PATH": path}
    child = subprocess.Popen(command, cwd=cwd, env=environment)
    # Ctrl-C reaches the command too, which needs time to stop any servers that it started.
    with contextlib.suppress(KeyboardInterrupt):
        child.wait()
    if status := child.wait():
        sys.exit(status)


def set_up() -> None:
    """Install the locked packages and dagwire in .venv, unless that is up to date."""
    inputs = LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    wanted = hashlib.sha256(inputs).hexdigest()
    stamp = VENV / "installed-from"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {VENV.name} ...", file=sys.stderr)
    if not (BIN / "uv").exists():
        venv.create(VENV, with_pip=True, symlinks=True)
        run("python", "-m", "pip", "install", "--quiet", "--constraint", str(LOCK), "uv")
    run("uv", "pip", "install", "--quiet", "--compile-bytecode", "-r", str(LOCK), "-e", ".")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> None:
    """Run the job or the command that the arguments name."""
    if sys.version_info < (3, 11):  # noqa: UP036 - nothing has checked this Python yet
        sys.exit("dagwire needs Python 3.11 or newer")
    if not arguments or arguments[0] in ("-h", "--help"):
        sys.exit(__doc__)
    set_up()
    # An editable install has no bytecode, and PYTHONDONTWRITEBYTECODE would keep it so.
    run("python", "-m", "compileall", "-q", "codegen", "dsl", "generated", "schema")
    job, *rest = arguments
    if job not in JOBS:
        run(*arguments, cwd=None)
    for command in JOBS.get(job, []):
        run(*command.split(), *rest)


if __name__ == "__main__":
    main(sys.argv[2:] if WITH_PROVIDERS else sys.argv[1:])
