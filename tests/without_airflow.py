"""A pytest plugin for a Python that Airflow does not support: tests that import it are skipped."""

import pytest

_MISSING = ("No module named 'airflow'", "needs Apache Airflow")


def _skip_if_it_needs_airflow(report):
    if report.failed and any(text in str(report.longrepr) for text in _MISSING):
        report.outcome = "skipped"
        report.longrepr = (report.nodeid, 0, "Skipped: it needs Airflow")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skip_if_it_needs_airflow((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _skip_if_it_needs_airflow((yield))
