"""A bundle whose tasks depend on the cluster's settings."""

from dagwire import Bundle, Client, DagDef, TaskDef


def variable(client: Client) -> int:
    return len(client.get_variable("v"))


def connection(client: Client) -> str | None:
    return client.get_connection("db").conn_type


def keeps_state(client: Client) -> None:
    client.task_state.set("key", 1)


dag = DagDef("native")
for body in (variable, connection, keeps_state):
    dag.add_task(TaskDef(body.__name__, body))
dag.add_task(TaskDef("stated", variable).config("retries", 0).config("execution_timeout", "PT1M"))

if __name__ == "__main__":
    Bundle(dag).serve()
