"""A task that starts a long job elsewhere and, after a crash, finds it again.

Kill the process of `wait_for_job` while it waits: its retry reads the job's id from the task state
store and goes on waiting, instead of starting a second job.
"""

import logging
import time
from dataclasses import dataclass
from datetime import timedelta

import job_service
from reattach_ref import ReattachRef

from dagwire import Builder, Client, wiring

log = logging.getLogger(__name__)


@dataclass
class JobParams:
    seconds: float = 3.0


@Builder.Dag(id="reattach", params=JobParams)
class Reattach:
    @Builder.Task(retries=2, retry_delay=timedelta(seconds=1))
    def wait_for_job(self, client: Client, seconds: float) -> str:
        job_id = client.task_state.get("job_id", type=str, default=None)
        if job_id is None:
            job_id = job_service.submit(seconds)
            client.task_state.set("job_id", job_id, retention=timedelta(days=1))
            log.info("Submitted job %s", job_id)
        else:
            log.info("Reattached to job %s", job_id)
        while (output := job_service.output(job_id)) is None:
            time.sleep(0.2)
        client.task_state.delete("job_id")  # So that clearing the task starts a new job.
        return output

    @Builder.Task
    def report(self, output: str) -> None:
        log.info("The job said: %s", output)

    @wiring
    def flow(f: ReattachRef) -> None:
        f.report(f.wait_for_job(f.params.get(lambda p: p.seconds)))
