"""Stopping a body that sleeps, when the signal comes at a bad moment."""

import signal
import time
from datetime import timedelta

import pytest

from dagwire._execution.cancellation import Cancellation
from dagwire._execution.errors import TaskTimeoutError
from tests.timeouts import run_out_of_time


@pytest.mark.parametrize("unnoticed", [0, 1, 3])
def test_a_body_is_interrupted_once_even_if_signals_go_unnoticed(monkeypatch, unnoticed) -> None:
    send, sent, happened = signal.pthread_kill, [], []

    def send_unreliably(thread, number) -> None:
        sent.append(number)
        if len(sent) > unnoticed:
            send(thread, number)

    def body() -> None:
        try:
            run_out_of_time()
            time.sleep(60)
        finally:
            signal.raise_signal(signal.SIGURG)  # A repeat that was already on its way.
            happened.append("cleaned up")

    monkeypatch.setattr(signal, "pthread_kill", send_unreliably)
    with pytest.raises(TaskTimeoutError):
        Cancellation(abandon=happened.append).call(body, timedelta(hours=1))
    assert happened == ["cleaned up"]
