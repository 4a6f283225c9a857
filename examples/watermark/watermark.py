"""An incremental load: the asset remembers how far it has got, and wakes a second Dag."""

import csv
from pathlib import Path

from watermark_ref import CopyReadingsRef, SummarizeRef

from dagwire import Asset, Builder, Client, Context, Skip, wiring

READINGS = Asset("readings", uri="x-warehouse://sensors/readings")


@Builder.Dag(id="copy_readings", schedule="@hourly", max_active_runs=1)
class CopyReadings:
    @Builder.Task(outlets=[READINGS])
    def copy(self, client: Client, ctx: Context, batch_size: int = 3) -> list[float]:
        """Take the next readings after the watermark."""
        state = client.asset_state(READINGS)
        last_id = state.get("last_id", int, default=0)
        with Path(__file__).with_name("readings.csv").open(newline="", encoding="utf-8") as file:
            batch = [row for row in csv.DictReader(file) if int(row["id"]) > last_id][:batch_size]
        if not batch:
            raise Skip("nothing new")  # A skipped task emits no event.
        values = [float(row["celsius"]) for row in batch]
        ctx.emit(READINGS, extra={"rows": len(values), "highest": max(values)})
        state.set("last_id", int(batch[-1]["id"]))
        return values

    @wiring
    def flow(f: CopyReadingsRef) -> None:
        f.copy()


@Builder.Dag(id="summarize_readings", schedule=READINGS)
class Summarize:
    @Builder.Task
    def count_new_rows(self, ctx: Context) -> int:
        return sum(int(event.extra["rows"]) for event in ctx.triggering_events)

    @wiring
    def flow(f: SummarizeRef) -> None:
        f.count_new_rows()
