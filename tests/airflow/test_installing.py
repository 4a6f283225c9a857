"""Installing dagwire beside Airflow moves none of Airflow's packages.

`python dev.py test-wide` makes the same point with a real installation.
"""

import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
OURS = [Requirement(text) for text in PROJECT["dependencies"]]


def requirements_below(requirements):
    found, pending = {}, list(requirements)
    while pending:
        requirement = pending.pop()
        if requirement not in found:
            found[requirement] = None
            pending += [
                needed
                for needed in map(Requirement, distribution(requirement.name).requires or ())
                for extra in ("", *requirement.extras)
                if not needed.marker or needed.marker.evaluate({"extra": extra})
            ]
    return list(found)


def test_dagwire_caps_no_version():
    assert {clause.operator for ours in OURS for clause in ours.specifier} == {">="}


def test_the_lowest_version_that_airflow_allows_is_high_enough_for_dagwire():
    floors = {}
    for requirement in requirements_below([Requirement("apache-airflow")]):
        lowest = [c.version for c in requirement.specifier if c.operator in (">=", "==", "~=")]
        floors.setdefault(canonicalize_name(requirement.name), []).extend(lowest)
    shared = [ours for ours in OURS if floors.get(canonicalize_name(ours.name))]
    assert {"msgspec", "jinja2"} <= {ours.name for ours in shared}
    too_high = {
        str(ours): floors[ours.name]
        for ours in shared
        if not any(floor in ours.specifier for floor in floors[ours.name])
    }
    assert too_high == {}
