"""Sending one value across one edge, in memory."""

from dagwire import DagDef, TaskDef
from dagwire.testing import run


def arrives(annotation, value, to=None, wire=lambda result: result):
    """Return what a parameter of the type `to` gets. Raises the error of a task that fails."""
    received = []

    def send():
        return value

    def take(it):
        received.append(it)

    send.__annotations__ = {"return": annotation}
    take.__annotations__ = {"it": to or annotation, "return": None}
    sender = TaskDef("send", send)
    dag = DagDef("d").add_task(sender).add_task(TaskDef("take", take).inputs(wire(sender.result)))
    for task in run(dag).tasks.values():
        if task.error:
            raise task.error
    return received[0] if len(received) == 1 else received
