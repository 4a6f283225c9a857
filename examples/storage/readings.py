"""A table too large for an XCom goes to storage, and only its path crosses the edge.

It runs on the local disk as it is. For S3, give it a URL and a Connection:

    dagwire run --param root=s3://bucket/readings --param conn_id=lake
"""

import csv
import tempfile
from dataclasses import dataclass

from readings_ref import ReadingsRef

from dagwire import Builder, Client, Context, wiring


@dataclass
class ReadingsParams:
    root: str | None = None
    conn_id: str | None = None
    rows: int = 200_000


@dataclass
class Table:
    url: str
    conn_id: str | None


@Builder.Dag(id="readings", params=ReadingsParams)
class Readings:
    """Writes sensor readings to storage, averages them, and removes the file."""

    @Builder.Task
    def collect(self, client: Client, ctx: Context, params: ReadingsParams) -> Table:
        """The path holds the run's id, so a retry replaces the file and runs never share one."""
        folder = client.storage(params.root or tempfile.gettempdir(), conn_id=params.conn_id)
        path = folder / f"readings-{ctx.run_id}.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows((f"sensor-{n % 4}", n % 100) for n in range(params.rows))
        return Table(str(path), params.conn_id)

    @Builder.Task
    def average(self, client: Client, table: Table) -> dict[str, float]:
        """Reads a row at a time, so the table need not fit in memory either."""
        sums: dict[str, tuple[int, int]] = {}
        with client.storage(table.url, conn_id=table.conn_id).open(newline="") as file:
            for sensor, value in csv.reader(file):
                total, count = sums.get(sensor, (0, 0))
                sums[sensor] = total + int(value), count + 1
        return {sensor: total / count for sensor, (total, count) in sums.items()}

    @Builder.Task
    def remove(self, client: Client, table: Table) -> None:
        client.storage(table.url, conn_id=table.conn_id).unlink(missing_ok=True)

    @wiring
    def flow(f: ReadingsRef) -> None:
        table = f.setup.collect(f.params)
        f.after(f.average(table)).teardown.remove(table)
