"""A run in memory is the same wherever it is started from."""

import asyncio
from datetime import UTC, datetime, timedelta

from dagwire import Context, DagDef, Intervals, TaskDef, testing


def own_loop() -> int:
    return asyncio.run(asyncio.sleep(0, 7))


async def native() -> int:
    return await asyncio.sleep(0, 8)


def length(ctx: Context) -> timedelta:
    return ctx.data_interval_end - ctx.data_interval_start


def test_tasks_can_start_a_loop_while_the_callers_is_running():
    dag = DagDef("d").add_task(TaskDef("own", own_loop)).add_task(TaskDef("native", native))

    async def notebook():
        before = asyncio.get_running_loop(), asyncio.current_task()
        result = testing.run(dag)
        await asyncio.sleep(0)
        assert (asyncio.get_running_loop(), asyncio.current_task()) == before
        return result

    result = asyncio.run(notebook())
    assert (result["own"].value, result["native"].value) == (7, 8)


def test_a_logical_date_starts_the_interval_of_an_intervals_dag():
    dag = DagDef("d").config("schedule", Intervals("@monthly")).add_task(TaskDef("length", length))
    dag.config("start_date", "2026-01-01T00:00:00Z")
    result = testing.run(dag, logical_date=datetime(2026, 2, 1, tzinfo=UTC))
    assert result["length"].value == timedelta(days=28)
