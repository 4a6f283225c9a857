"""A pytest plugin that adapts the tests to the lowest versions that pyproject.toml allows."""

import functools

import pytest
from click.testing import CliRunner, Result

_OLD_CRON = "croniter 6.0 cannot schedule it, so an Airflow that has croniter 6.0 cannot either"
LIMITS_OF_THE_LIBRARIES = {
    "test_cron_that_airflow_can_schedule_passes[0 0 31 2 1]": _OLD_CRON,
    "test_cron_that_airflow_can_schedule_passes[0 0 15W * *]": _OLD_CRON,
}

# Click 8.1 gives a test either stderr by itself or both streams together. Later ones give both.
CliRunner.__init__ = functools.partialmethod(CliRunner.__init__, mix_stderr=False)
Result.output = property(lambda result: result.stdout + result.stderr)


def pytest_collection_modifyitems(items):
    for item in items:
        for name, reason in LIMITS_OF_THE_LIBRARIES.items():
            if name in (item.name, item.originalname):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
