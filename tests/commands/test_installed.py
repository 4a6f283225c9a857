"""dagwire as a user gets it: installed outside the checkout, with none of our development tools.

By default from a wheel, on this Python. DAGWIRE_TEST_INSTALL=git installs the last commit from a
git URL instead, and DAGWIRE_TEST_PYTHON names another interpreter.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

CHECKOUT = Path(__file__).resolve().parents[2]


def run(*command: object, cwd: Path, status: int = 0, **environment: str) -> str:
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    process = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=inherited | environment,
        capture_output=True,
        text=True,
    )
    assert process.returncode == status, process.stdout + process.stderr
    return process.stdout + (process.stderr if status else "")


def test_a_new_project_checks_runs_draws_tests_and_packs(tmp_path: Path) -> None:
    home = tmp_path / "Mes données à moi"
    home.mkdir()
    uv, python, dagwire = find_uv_bin(), home / "env/bin/python", home / "env/bin/dagwire"
    if os.environ.get("DAGWIRE_TEST_INSTALL") == "git":
        url = f"git+{CHECKOUT.as_uri()}"
    else:
        run(uv, "build", "--wheel", "--out-dir", home, CHECKOUT, cwd=home)
        url = next(home.glob("*.whl")).as_uri()
    run(
        uv,
        "venv",
        "--python",
        os.environ.get("DAGWIRE_TEST_PYTHON", sys.executable),
        "env",
        cwd=home,
    )
    locked = ("--constraints", CHECKOUT / "requirements.lock")
    run(uv, "pip", "install", "--python", python, *locked, f"dagwire @ {url}", "pytest", cwd=home)

    run(dagwire, "init", "ventes d'été", cwd=home)
    project = home / "ventes d'été"
    assert f"dagwire @ {url[:20]}" in (project / "pyproject.toml").read_text()
    assert run(dagwire, "check", cwd=project) == "ok: 1 Dag, 3 tasks\n"
    assert json.loads(run(dagwire, "run", "--json", cwd=project))["state"] == "success"
    assert json.loads(run(dagwire, "serialize", cwd=project))[0]["dag"]["dag_id"] == "sales"
    assert "'svg' extra" in run(dagwire, "graph", "--format", "svg", cwd=project, status=1)
    run(uv, "pip", "install", "--python", python, *locked, f"dagwire[svg] @ {url}", cwd=home)
    assert "list[Order]" in run(dagwire, "graph", "--format", "svg", cwd=project, PATH="")
    assert "2 passed" in run(python, "-m", "pytest", cwd=project)

    on_path = {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
    run("git", "init", cwd=project)
    run("git", "add", ".", cwd=project)
    hooks = (Path(sys.executable).with_name("prek"), "run", "--all-files")
    assert "Passed" in run(*hooks, cwd=project, PREK_HOME=str(home / "prek"), **on_path)

    run(dagwire, "pack", cwd=project, **on_path)
    cache = {"XDG_CACHE_HOME": str(home / "cache")}
    assert "sales.py" in run("dist/bundle", "--airflow-metadata", cwd=project, **on_path, **cache)

    mypy = (sys.executable, "-m", "mypy", "--python-executable", python)
    assert "Success" in run(*mypy, cwd=project)
    source = project / "sales.py"
    source.write_text(source.read_text().replace("f.total(orders,", "f.total(f.report(1.0),"))
    assert 'incompatible type "TaskRef[str]"' in run(*mypy, cwd=project, status=1)
