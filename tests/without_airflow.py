"""A pytest plugin for a Python that Airflow does not support: tests that import it are skipped."""

import re

import pytest

_MISSING = (
    "No module named 'airflow'",
    "No module named airflow",
    "needs Apache Airflow",
    "not checked, as Airflow is not installed",
    "No package metadata was found for apache-airflow",
    "apache-airflow-core is not installed",
    "site-packages/airflow is not",
)


def _skip_if_it_needs_airflow(report):
    if report.failed and any(text in str(report.longrepr) for text in _MISSING):
        report.outcome = "skipped"
        report.longrepr = (report.nodeid, 0, "Skipped: it needs Airflow")
    return report


def pytest_ignore_collect(collection_path):
    """Leave out a file that imports Airflow, or that holds a program which does."""
    if collection_path.match("test_*.py"):
        return (
            bool(re.search(rb"^(from|import) airflow", collection_path.read_bytes(), re.M)) or None
        )
    return None


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skip_if_it_needs_airflow((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _skip_if_it_needs_airflow((yield))
