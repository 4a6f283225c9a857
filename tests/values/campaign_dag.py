"""A Dag that sends drawn values across edges. Each receiver returns the seeds that changed."""

from dagwire import Client, DagDef, TaskDef, each

from .drawing import SCALARS, case, fingerprint


def _changed(seeds, values):
    pairs = zip(seeds, values, strict=True)
    return [seed for seed, got in pairs if fingerprint(got) != fingerprint(case(seed)[1])]


def _task(id, function, returns, **parameters):
    function.__annotations__ = {**parameters, "return": returns}
    return TaskDef(id, function)


def whole(name, seeds):
    """The values as one result."""
    kind = tuple[*(case(seed)[0] for seed in seeds)]

    def send():
        return tuple(case(seed)[1] for seed in seeds)

    def take(values):
        return _changed(seeds, values)

    sender = _task(f"send_{name}", send, returns=kind)
    return sender, _task(f"take_{name}", take, values=kind, returns=list[int]).inputs(sender)


def one_by_one(seeds):
    """Each value, and each scalar, as a whole XCom with no declared type."""
    values = [case(seed)[1] for seed in seeds] + [v for each in SCALARS.values() for v in each]

    def send(client):
        for number, value in enumerate(values):
            client.set_xcom(f"value_{number}", value)

    def take(client, after):
        return [
            number
            for number, value in enumerate(values)
            if value is not None
            and fingerprint(client.get_xcom(f"value_{number}", task_id="send_xcoms", type=object))
            != fingerprint(value)
        ]

    sender = _task("send_xcoms", send, client=Client, returns=None)
    taker = _task("take_xcoms", take, client=Client, after=None, returns=list[int])
    return sender, taker.inputs(sender)


def mapped():
    """Results whose plain JSON is the same, through two mapped tasks."""
    numbers = [0.0, 2.5, -0.0, 6.02e23]

    def send(index):
        return numbers[index]

    def again(number):
        return {"zurich": number, "a": 1.0}

    def take(rows):
        sent = [{"zurich": number, "a": 1.0} for number in numbers]
        return [] if fingerprint(rows) == fingerprint(sent) else [-1]

    first = _task("send_mapped", send, index=int, returns=float).inputs(each([0, 1, 2, 3]))
    second = _task("again_mapped", again, number=float, returns=dict[str, float])
    second.inputs(each(first.result))
    last = _task("take_mapped", take, rows=list[dict[str, float]], returns=list[int])
    return first, second, last.inputs(second)


def campaign_dag(dag_id, seeds, per_task):
    dag = DagDef(dag_id)
    groups = [seeds[low : low + per_task] for low in range(0, len(seeds), per_task)]
    for tasks in (*map(whole, range(len(groups)), groups), one_by_one(seeds[:per_task]), mapped()):
        for task in tasks:
            dag.add_task(task)
    return dag
