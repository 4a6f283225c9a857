"""One task for each thing that can happen to a task's process. Most of them fail on purpose."""

import ctypes
import logging
import os
import signal
import subprocess
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import quote

from running_ref import KilledRef, RunningRef, UnbuildableRef

from dagwire import Builder, Client, Context, wiring

SECOND = timedelta(seconds=1)


@Builder.Dag(id="UNIQUE_running")
class Running:
    @Builder.Task
    def speaks(self) -> None:
        logging.basicConfig(level=logging.DEBUG)
        logging.debug("said at debug")
        logging.info("said at %s", "info")
        logging.getLogger("app").warning("said at warning")
        print("said with print: naïve ✓")
        warnings.warn("said with warn", stacklevel=1)
        subprocess.run("echo said by a child; echo said to stderr >&2", shell=True, check=True)
        print("said with no newline", end="")

    @Builder.Task
    def leaks(self, client: Client) -> None:
        connection = client.get_connection("UNIQUE")
        password = str(connection.password)
        client.mask_secret("made-up-" + "secret")
        print("print", password)
        print("url", f"db://me:{quote(password, safe='')}@host")
        print("extra", connection.extra_dejson["api_token"], connection.extra_dejson["region"])
        print("variable", client.get_variable("UNIQUE_password"))
        print("own", "made-up-" + "secret")
        logging.info("record %r", password, extra={"detail": password})
        subprocess.run(["echo", "child", password], check=True)
        raise ValueError(f"traceback {password}")

    @Builder.Task
    def threads(self, client: Client) -> list[list[int]]:
        def exchange(number: int) -> list[int]:
            client.set_xcom(f"key{number}", number)
            return [client.get_xcom(key=f"key{number}", type=int) for _ in range(2)]

        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(exchange, range(8)))

    @Builder.Task
    def large(self) -> str:
        return "x" * 20_000_000 + "end"

    @Builder.Task
    def measure(self, text: str) -> tuple[int, str]:
        return len(text), text[-3:]

    @Builder.Task(retries=1, retry_delay=timedelta(0))
    def flaky(self, ctx: Context) -> int:
        if ctx.try_number == 1:
            raise OSError("not yet")
        return ctx.try_number

    @Builder.Task(execution_timeout=SECOND)
    def overruns(self) -> None:
        subprocess.Popen(["sleep", "600"])
        time.sleep(600)

    @Builder.Task(execution_timeout=SECOND)
    def ignores_signals(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        while True:
            try:
                time.sleep(600)
            except BaseException:
                continue

    @Builder.Task(execution_timeout=SECOND)
    def holds_the_gil(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        ctypes.PyDLL(None).sleep(600)

    @Builder.Task
    def terminated(self, ctx: Context) -> None:
        try:
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGTERM)).start()
            time.sleep(600)
        finally:
            print("cancelled is", ctx.cancelled.is_set())

    @wiring
    def flow(f: RunningRef) -> None:
        f.holds_the_gil()
        f.ignores_signals()
        f.speaks()
        f.leaks()
        f.threads()
        f.measure(f.large())
        f.flaky()
        f.overruns()
        f.terminated()


@Builder.Dag(id="UNIQUE_killed")
class Killed:
    @Builder.Task
    def work(self) -> None:
        os.kill(os.getpid(), signal.SIGKILL)

    @Builder.Task
    def alert(self) -> str:
        return "paged"

    @wiring
    def flow(f: KilledRef) -> None:
        f.work()
        f.on_failure.alert()


@Builder.Dag(id="UNIQUE_unbuildable")
class Unbuildable:
    def __init__(self) -> None:
        raise OSError("no licence file")

    @Builder.Task
    def work(self) -> None:
        pass

    @wiring
    def flow(f: UnbuildableRef) -> None:
        f.work()
