"""The bundle that the stand-in supervisor starts."""

import logging
import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta

from dagwire import Ask, Asset, Bundle, Client, DagDef, Defer, Reschedule, TaskDef
from dagwire._packed import process
from dagwire._packed.protocol import channel, wire
from dagwire._packed.task import stopping

wire.STALL_SECONDS = float(os.environ.get("STALL_SECONDS", 60))
channel.PROBE_AFTER_SECONDS = float(os.environ.get("PROBE_AFTER_SECONDS", 60))
process.POOL_GRACE_SECONDS = 0.5
stopping.GIL_GRACE_SECONDS = float(os.environ.get("GIL_GRACE_SECONDS", 60))


def nothing() -> None:
    pass


def variable(client: Client) -> int:
    return len(client.get_variable("v"))


def impatient(client: Client) -> None:
    try:
        client.get_variable("v")
    finally:
        print("interrupted", flush=True)


def swallows_errors(client: Client) -> None:
    try:
        client.get_variable("v")
    except Exception:
        print("carrying on")


def forks(client: Client) -> int:
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        client.get_variable("v")
    except RuntimeError as error:
        print(error)
    os._exit(7)


def logs() -> None:
    for _ in range(3):
        logging.getLogger("app.db").debug("from db")
        logging.getLogger("noisy").warning("from noisy")
        logging.info("from root \udc80", extra={"rows": 3})
        logging.error("from root")
        time.sleep(0.01)


def exits() -> None:
    sys.exit(0)


def says_goodbye() -> None:
    import atexit
    import threading

    atexit.register(print, "goodbye", end="")
    threading.Thread(target=threading.Event().wait).start()


POOLS = []


def keeps_a_pool() -> int:
    POOLS.append(ProcessPoolExecutor(2))
    return sum(POOLS[0].map(abs, range(4)))


def leaves_a_pool_busy() -> None:
    POOLS.append(ProcessPoolExecutor(1))
    POOLS[0].submit(time.sleep, 600)


def log_long_records(digit: int) -> None:
    for _ in range(20):
        logging.warning(str(digit) * 300_000)


def logs_from_forks() -> None:
    with multiprocessing.get_context("fork").Pool(4) as pool:
        pool.map(log_long_records, range(4), 1)


def holds_the_gil() -> None:
    sum(range(10**14))


def pushes_a_lot() -> str:
    return "x" * 30_000_000


def defers() -> None:
    raise Defer("some.Trigger", {"delta": timedelta(seconds=1)})


def asks() -> None:
    raise Ask("Ship it?")


def reschedules() -> None:
    raise Reschedule(after=timedelta(0))


dag = DagDef("native")
for body in (nothing, variable, swallows_errors, forks, logs, exits, says_goodbye, pushes_a_lot):
    dag.add_task(TaskDef(body.__name__, body))
for waiter in (defers, asks, reschedules):
    dag.add_task(TaskDef(waiter.__name__, waiter))
for slow in (holds_the_gil, impatient):
    dag.add_task(TaskDef(slow.__name__, slow).config("execution_timeout", timedelta(seconds=1)))
produces = TaskDef("produces", nothing).config("outlets", [Asset("table")])
dag.add_task(produces.config("on_failure_callback", lambda ctx: print("alert:", ctx.error)))
for parallel in (keeps_a_pool, leaves_a_pool_busy, logs_from_forks):
    dag.add_task(TaskDef(parallel.__name__, parallel))

if __name__ == "__main__":
    Bundle(dag).serve()
