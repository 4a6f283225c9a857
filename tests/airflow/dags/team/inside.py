"""What only a task inside Airflow's own runner meets. The class is in the Dag file itself."""

import multiprocessing
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from airflow.exceptions import (
    AirflowFailException,
    AirflowRescheduleException,
    AirflowSkipException,
)
from airflow.providers.sqlite.hooks.sqlite import SqliteHook
from airflow.sdk import get_current_context

from dagwire import Asset, Builder, Client, Context, each, wiring
from dagwire.airflow import to_dag
from team.inside_ref import InsideRef, SlowRef

THUMBNAILS = Asset("to_dag_thumbnails", uri="s3://lake/thumbnails")


@dataclass
class Image:
    name: str


def stock_callback(context):
    print(f"Airflow's own callback saw {context['exception']!r}")


@Builder.Dag(id="to_dag_inside")
class Inside:
    @Builder.Task
    def hook(self) -> tuple[int, str]:
        (answer,) = SqliteHook(sqlite_conn_id="shop_db").get_first("SELECT 6 * 7")
        return answer, get_current_context()["ti"].task_id

    @Builder.Task
    def stock_skip(self) -> None:
        raise AirflowSkipException("nothing to do")

    @Builder.Task(retries=2, retry_delay="PT0S")
    def stock_fail(self) -> None:
        raise AirflowFailException("hopeless")

    @Builder.Task
    def stock_reschedule(self) -> int:
        if count := get_current_context()["task_reschedule_count"]:
            return count
        raise AirflowRescheduleException(datetime.now(UTC))

    @Builder.Task
    def broken(self) -> None:
        raise KeyError("lost")

    @Builder.Task
    def threads(self, client: Client) -> list[int]:
        def echo(number: int) -> int:
            client.set_xcom(f"n{number}", number)
            return client.get_xcom(f"n{number}", type=int)

        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(echo, range(8)))

    @Builder.Task
    def terminated(self, ctx: Context) -> None:
        cancelled = ctx.cancelled
        os.kill(os.getpid(), signal.SIGTERM)
        print(f"cancelled: {cancelled.wait(60)}")

    @Builder.Task(execution_timeout="PT1S")
    def deaf(self) -> None:
        while True:
            try:  # noqa: SIM105
                time.sleep(60)
            except BaseException:
                pass

    @Builder.Task
    def payloads(self) -> list[dict[str, str]]:
        return [{"__classname__": "os.system", "__version__": "1"}, {"__id__": "x"}]

    @Builder.Task
    def keys(self, payload: dict[str, str]) -> list[str]:
        return sorted(payload)

    @Builder.Task(map_index_template="{{ task.arguments.image.name }}")
    def resize(self, image: Image) -> None:
        pass

    @Builder.Task(outlets=[THUMBNAILS])
    def publish(self, ctx: Context) -> None:
        ctx.emit(THUMBNAILS, extra={"run": ctx.run_id})

    @Builder.Task
    def latest(self, client: Client) -> list[tuple[str | None, str]]:
        return [
            (e.source_task_id, e.extra["run"]) for e in client.asset_events(THUMBNAILS, limit=1)
        ]

    @Builder.Task
    def forks(self, client: Client) -> list[int | None]:
        forking = multiprocessing.get_context("fork")
        fork, asleep = forking.Process, forking.Semaphore(0)
        sleeper = fork(target=lambda: (asleep.release(), time.sleep(60)))
        reader = fork(target=client.get_variable, args=("any", "default"))
        for child in (sleeper, reader):
            child.start()
        reader.join()
        asleep.acquire()
        sleeper.terminate()
        sleeper.join()
        return [sleeper.exitcode, reader.exitcode]

    @wiring
    def flow(f: InsideRef) -> None:
        f.forks()
        f.after(f.publish()).latest()
        f.hook()
        f.stock_skip()
        f.stock_fail()
        f.stock_reschedule()
        f.broken()
        f.threads()
        f.terminated()
        f.deaf()
        f.expand.keys(each(f.payloads()))
        f.expand.resize(each([Image("cat")]))


@Builder.Dag(id="to_dag_slow")
class Slow:
    @Builder.Task(on_failure_callback=lambda ctx: print(f"ours saw {type(ctx.error).__name__}"))
    def sleep(self) -> None:
        time.sleep(60)

    @wiring
    def flow(f: SlowRef) -> None:
        f.sleep()


# Neither Dag has a name in this module.
to_dag(Inside, default_args={"on_failure_callback": stock_callback})
to_dag(Slow, default_args={"execution_timeout": timedelta(seconds=1)})
