"""How long a step waits, and what for, in the form that the journal keeps."""

from __future__ import annotations

import time
from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from dagwire._execution.signals import Ask, Defer
from dagwire._values.airflow_serde import rebuild, wrap

if TYPE_CHECKING:
    from dagwire._execution.services import Outcome

_DEFAULT_RETRY_DELAY = timedelta(minutes=5)
_LONGEST_BACKOFF = timedelta(hours=24)
_MOST_DOUBLINGS = 64


def retry_seconds(options: Mapping[str, Any], outcome: Outcome, earlier_retries: int) -> float:
    """Return the delay before a retry, as Airflow would work it out apart from its jitter."""
    if outcome.delay is not None:
        return outcome.delay.total_seconds()
    seconds: float = options.get("retry_delay", _DEFAULT_RETRY_DELAY).total_seconds()
    factor = options.get("retry_exponential_backoff", 0)
    if factor in (0, 1):
        return seconds
    longest = min(options.get("max_retry_delay") or _LONGEST_BACKOFF, _LONGEST_BACKOFF)
    grown: float = seconds * factor ** min(earlier_retries, _MOST_DOUBLINGS)
    return min(max(grown, 1.0), longest.total_seconds())


def wait_details(outcome: Outcome) -> dict[str, Any]:
    """Describe a `Reschedule`, a `Defer` or an `Ask`."""
    request = outcome.request
    if request is None:
        return {"wake": time.time() + (outcome.delay or timedelta(0)).total_seconds()}
    timeout = request.timeout.total_seconds() if request.timeout is not None else None
    if isinstance(request, Defer):
        return {"defer": [request.trigger_classpath, wrap(request.kwargs)], "timeout": timeout}
    return {"ask": [request.subject, request.options, request.body], "timeout": timeout}


def request_in(details: Mapping[str, Any]) -> Defer | Ask:
    """Return the request that `wait_details` described, without running its step again."""
    timeout = None if details["timeout"] is None else timedelta(seconds=details["timeout"])
    if "defer" in details:
        classpath, kwargs = details["defer"]
        return Defer(classpath, rebuild(kwargs), timeout=timeout)
    subject, options, body = details["ask"]
    return Ask(subject, options=options, body=body, timeout=timeout)
