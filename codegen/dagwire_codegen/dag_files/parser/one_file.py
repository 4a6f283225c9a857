"""Loads one Dag file as Airflow's Dag processor does, in a process that ends afterwards."""

from __future__ import annotations

import json
import os
import sys
from hashlib import sha256
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from airflow import sdk
from airflow.exceptions import AirflowClusterPolicySkipDag
from airflow.sdk.definitions._internal.contextmanager import DagContext
from airflow.serialization import serialized_objects

from dagwire._problems import DagError, Problem, problem_from_exception, user_frames
from dagwire._sites import Site, Span
from dagwire.airflow._checks.dag import ALL_KNOWN, DagChecks
from dagwire_codegen.dag_files.parser import guards
from dagwire_codegen.dag_files.parser.sites import MadeAt
from dagwire_codegen.dag_files.parser.supervisor import DagProcessorStandIn

try:
    _DagBag = import_module("airflow.dag_processing.dagbag").DagBag
except ModuleNotFoundError:  # Airflow 3.1.
    _DagBag = import_module("airflow.models.dagbag").DagBag
_SERIALIZER: Any = (
    vars(serialized_objects).get("DagSerialization") or vars(serialized_objects)["SerializedDAG"]
)
_WRONG_ANYWHERE = (SyntaxError, ImportError, NameError)


def serialized_form(dag: sdk.DAG) -> dict[str, Any]:
    """Return the JSON that Airflow would store for the Dag."""
    stored: dict[str, Any] = json.loads(json.dumps(_SERIALIZER.to_dict(dag)))
    return stored


class ParsedFile:
    """A file that has been imported, with the Dags that Airflow would take from it."""

    def __init__(self, path: Path, root: Path, *, check: bool = False) -> None:
        guards.refused_at.clear()
        self.path, self._root = path, root
        self.made_at = MadeAt(str(path))
        self.dags: list[tuple[sdk.DAG, dict[str, Any]]] = []
        """Each Dag, with its serialized form."""
        self.failures: list[Problem] = []
        self.findings: list[Problem] = []
        """With `check`: what the checks of operators have found."""
        self._whole = Span(str(path), 1)
        self._supervisor = DagProcessorStandIn(self._whole)
        bag = _DagBag(dag_folder=root, bundle_path=root, collect_dags=False, load_op_links=False)
        try:
            found = self._unzipped(bag) if path.suffix == ".zip" else self._imported()
        except BaseException as error:
            found = []
            self._fail(error, f"importing {path.name}", self._whole)
        for dag in sorted(found, key=lambda dag: dag.dag_id):
            checks = DagChecks(dag, self.made_at.calls) if check else None
            if self._accept(dag, bag) and checks:
                self.findings += checks.problems(["sure"] if self.is_guessed else ALL_KNOWN)

    @property
    def is_guessed(self) -> bool:
        """Whether the file may come out differently where it has its Variables and servers."""
        return self._supervisor.has_guessed or any(guards.refused_at)

    @property
    def warnings(self) -> list[Problem]:
        """What the file does as it loads that it should leave to its tasks."""
        message = "this reaches for the network each time Airflow parses the file"
        return self._supervisor.warnings + [
            Problem(message, site, fix="do it in a task", is_warning=True)
            for site in guards.refused_at[:1]
            if site
        ]

    def _imported(self) -> list[sdk.DAG]:
        # Airflow's name for the module, but the same wherever the Dags folder is.
        digest = sha256(os.fsencode(os.path.relpath(self.path, self._root))).hexdigest()[:40]
        name = f"unusual_prefix_{digest}_{self.path.stem.replace('.', '_').replace('-', '_')}"
        spec = spec_from_file_location(name, self.path)
        assert spec
        module = sys.modules[name] = module_from_spec(spec)
        DagContext.autoregistered_dags.clear()
        DagContext.current_autoregister_module_name = name
        code = compile(self.path.read_bytes(), str(self.path), "exec", dont_inherit=True)
        exec(code, vars(module))
        named = [value for value in vars(module).values() if isinstance(value, sdk.DAG)]
        registered = [dag for dag, _ in DagContext.autoregistered_dags]
        dags = list({id(dag): dag for dag in (*named, *registered)}.values())
        for dag in dags:
            dag.fileloc = str(self.path)
            dag.relative_fileloc = os.path.relpath(self.path, self._root)
        return dags

    def _unzipped(self, bag: Any) -> list[sdk.DAG]:
        dags: list[sdk.DAG] = bag.process_file(str(self.path))
        for member, error in bag.import_errors.items():
            message = f"importing {member} raised {error.strip().splitlines()[-1]}"
            self.failures.append(Problem(message, self._whole, is_warning=self.is_guessed))
        return dags

    def _accept(self, dag: Any, bag: Any) -> bool:
        """Put the Dag through Airflow's own checks and the cluster policies."""
        try:
            if self.path.suffix != ".zip":
                dag.validate()
                bag.bag_dag(dag)
            self.dags.append((dag, serialized_form(dag)))
            return True
        except AirflowClusterPolicySkipDag:
            pass
        except Exception as error:
            cause = f": {error.__context__}" if error.__context__ else ""
            message = f"Airflow refuses the Dag {dag.dag_id!r}: {error}"
            message += "" if cause[2:] in message else cause
            site = self.made_at.site(dag)
            self.failures.append(Problem(message, site, is_warning=self.is_guessed))
        return False

    def _fail(self, error: BaseException, doing: str, fallback: Site) -> None:
        if isinstance(error, DagError):
            self.failures += error.problems
            return
        problem = problem_from_exception(error, doing, fallback)
        last = [entry.tb_frame.f_globals for entry in user_frames(error.__traceback__)][-1:]
        if isinstance(error, KeyError) and last and last[0] is vars(os):
            reason, fix = f"the environment variable {error}", "set it, and check again"
        elif self.is_guessed and not isinstance(error, _WRONG_ANYWHERE):
            reason = "a Variable, a Connection or a server"
            fix = "give it values with AIRFLOW_VAR_<KEY> and AIRFLOW_CONN_<ID>, and check again"
        else:
            self.failures.append(problem._replace(fix=self._import_fix(error) or problem.fix))
            return
        message = f"{self.path.name} was not checked, as it needs {reason}: {problem.message}"
        self.failures.append(problem._replace(message=message, fix=fix, is_warning=True))

    def _import_fix(self, error: BaseException) -> str | None:
        """Say how to import a module that lies beside a file in a sub-folder."""
        name = error.name if isinstance(error, ModuleNotFoundError) else None
        folder = self.path.parent
        if not name or "." in name or not PathFinder.find_spec(name, [str(folder)]):
            return None
        full_name = ".".join([*folder.relative_to(self._root).parts, name])
        return f"Airflow imports from the Dags folder, not from beside the file: write {full_name}"
