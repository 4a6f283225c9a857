"""The LocalExecutor of Airflow 3.1 to 3.3, without a race that fails stock tasks too.

A task that waits can be scheduled again before the scheduler has heard that its last process has
ended. The scheduler then fails the task, unless the executor says that it still has it. Before
Airflow 3.4, LocalExecutor forgets a task as soon as it starts it.
"""

from collections import Counter

from airflow.executors.local_executor import LocalExecutor


class TrackingExecutor(LocalExecutor):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._unfinished = Counter()

    def queue_workload(self, workload, session):
        if task := getattr(workload, "ti", None):
            self._unfinished[task.key] += 1
        super().queue_workload(workload, session)

    def change_state(self, key, state, *arguments, **options):
        if state in ("success", "failed"):
            self._unfinished[key] -= 1
        super().change_state(key, state, *arguments, **options)

    def has_task(self, task_instance):
        return task_instance.state == "scheduled" or self._unfinished[task_instance.key] > 0
