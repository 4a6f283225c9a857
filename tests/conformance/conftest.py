"""The `target` fixture, which runs each test of this suite in memory, as a bundle and by to_dag."""

import pytest

from tests.conformance.targets import Memory, OnAirflow, Start

ON_AIRFLOW = [pytest.param(name, marks=pytest.mark.live) for name in ("bundle", "to_dag")]


@pytest.fixture(params=["memory", *ON_AIRFLOW])
def target(request):
    return request.getfixturevalue(f"{request.param}_target")


@pytest.fixture(params=ON_AIRFLOW)
def server(request):
    """A target on the real Airflow, for what has no meaning in memory."""
    return request.getfixturevalue(f"{request.param}_target")


@pytest.fixture(scope="session")
def memory_target():
    return Memory()


@pytest.fixture(scope="session")
def bundle_target(request, airflow, tmp_path_factory):
    return _started(OnAirflow("bundle", airflow, tmp_path_factory.mktemp("bundle")), request)


@pytest.fixture(scope="session")
def to_dag_target(request, airflow, tmp_path_factory):
    return _started(OnAirflow("to_dag", airflow, tmp_path_factory.mktemp("to_dag")), request)


def _started(target, request):
    """Start every run that the selected test modules hold, so that the waits overlap."""
    request.addfinalizer(target.remove)
    modules = {getattr(item, "module", None): None for item in request.session.items}
    starts = [
        start
        for module in modules
        if module and module.__name__.startswith("tests.conformance.")
        for value in vars(module).values()
        for start in (value if isinstance(value, list) else [value])
        if isinstance(start, Start)
    ]
    target.deploy(start.module for start in starts)
    target.add_settings()
    for start in starts:
        if not start.scheduled:
            target.started(start)
    return target
