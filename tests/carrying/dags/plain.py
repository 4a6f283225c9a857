"""A Dag that needs no Airflow."""

import sys

from plain_ref import PlainRef

from dagwire import Builder, wiring


@Builder.Dag(id="UNIQUE_plain")
class Plain:
    @Builder.Task
    def has_airflow(self) -> bool:
        return "airflow" in sys.modules

    @wiring
    def flow(f: PlainRef) -> None:
        f.has_airflow()
