from __future__ import annotations

from dagwire import Builder

from .models import Report


class Reporting:
    @Builder.Task
    def report(self, rows: int) -> Report:
        return Report(rows)


class Alerting:
    @Builder.Task
    def alert(self, text: str = "failed") -> None:
        print(text)


class Quiet(Alerting):
    """Declares no task, so it gets no twin."""
