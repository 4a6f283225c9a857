"""One day's orders: pages from an HTTP API, a quality check, and a load into PostgreSQL.

Start the sample API with `python shop_api.py`, and name a database of your own:

    dagwire run --logical-date 2026-03-01 --conn shop=http://127.0.0.1:8765 \\
        --conn warehouse=postgres://user:password@localhost/warehouse

On Airflow it also needs the Variable `lake_url`: a folder or a bucket that all workers can reach.
"""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any

import httpx
import polars as pl
import psycopg
from daily_orders_ref import DailyOrdersRef

from dagwire import (
    Builder,
    Client,
    Columns,
    Context,
    Fail,
    Intervals,
    Store,
    each,
    variable,
    wiring,
)

MOST_WITHOUT_AMOUNT = 0.05
TABLES = """
create table if not exists orders (
    id bigint primary key, placed_at timestamptz not null, region text not null, amount numeric
);
create or replace view daily_revenue as
    select (placed_at at time zone 'UTC')::date as day, region, sum(amount) as revenue
    from orders group by 1, 2
"""


@dataclass
class Order:
    id: int
    placed_at: datetime
    region: str
    amount: Decimal | None


@dataclass
class Audited:
    """The columns that the quality check needs. It reads no others."""

    placed_at: datetime
    amount: Decimal | None


Orders = Annotated[pl.DataFrame, Columns(Order)]


@Builder.Dag(
    id="daily_orders",
    schedule=Intervals("@daily"),
    start_date="2026-03-01T00:00:00Z",
    store=Store(variable("lake_url")),
)
class DailyOrders:
    """Loads each day's orders. Running a day again replaces that day."""

    @Builder.Task(retries=2, retry_delay="PT30S")
    def list_pages(self, client: Client, ctx: Context) -> list[int]:
        """A day with no orders still has one page, so that the load empties that day."""
        return list(range(1, max(get_page(client, ctx, 1)["pages"], 1) + 1))

    @Builder.Task(retries=2, retry_delay="PT30S")
    def fetch(self, client: Client, ctx: Context, page: int) -> Orders:
        schema = {"id": pl.Int64, "placed_at": pl.String, "region": pl.String, "amount": pl.String}
        return pl.DataFrame(get_page(client, ctx, page)["orders"], schema).with_columns(
            pl.col("placed_at").str.to_datetime("%+", time_zone="UTC"),
            pl.col("amount").cast(pl.Decimal(12, 2)),
        )

    @Builder.Task
    def combine(self, pages: list[Orders]) -> Orders:
        """An order can be on two pages, if others arrive while the pages are being read."""
        return pl.concat(pages).unique("id", keep="last").sort("id")

    @Builder.Task
    def audit(self, ctx: Context, orders: Annotated[pl.DataFrame, Columns(Audited)]) -> None:
        start, end = window(ctx)
        if strays := (~orders["placed_at"].is_between(start, end, closed="left")).sum():
            raise Fail(f"{strays} orders are from another day")
        if (missing := orders["amount"].null_count()) > MOST_WITHOUT_AMOUNT * orders.height:
            raise Fail(f"{missing} of {orders.height} orders have no amount")

    @Builder.Task(retries=2, retry_delay="PT30S")
    def load(self, client: Client, ctx: Context, orders: Orders) -> int:
        """One transaction, so a reader sees the old day or the new one."""
        db = client.get_connection("warehouse")
        with psycopg.connect(
            host=db.host, port=db.port, dbname=db.schema, user=db.login, password=db.password
        ) as connection:
            connection.execute(TABLES)
            connection.execute(
                "delete from orders where placed_at >= %s and placed_at < %s", window(ctx)
            )
            with connection.cursor().copy(
                "copy orders (id, placed_at, region, amount) from stdin"
            ) as copy:
                for row in orders.iter_rows():
                    copy.write_row(row)
        return orders.height

    @wiring
    def flow(f: DailyOrdersRef) -> None:
        orders = f.combine(f.expand.fetch(each(f.list_pages(), batch=50, concurrency=4)))
        f.after(f.audit(orders)).load(orders)


def window(ctx: Context) -> tuple[datetime, datetime]:
    if not (ctx.data_interval_start and ctx.data_interval_end):
        raise Fail("this run has no day; give it a logical date")
    return ctx.data_interval_start, ctx.data_interval_end


def get_page(client: Client, ctx: Context, page: int) -> Any:
    shop, (start, end) = client.get_connection("shop"), window(ctx)
    url = httpx.URL(scheme=shop.conn_type, host=shop.host, port=shop.port, path="/orders")
    query = {"from": start.isoformat(), "to": end.isoformat(), "page": str(page)}
    return httpx.get(url, params=query).raise_for_status().json()
