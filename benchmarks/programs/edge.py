"""Prints the milliseconds that a list of dataclasses takes to go into a frame and come back."""

import json
import os
import sys
import time
from dataclasses import dataclass


@dataclass
class Order:
    """A typical small record."""

    id: str
    customer: str
    amount: float
    quantity: int
    paid: bool


def through_dagwire(orders: list[Order]) -> object:
    """Send the orders across an edge as a bundle does."""
    import msgspec

    from dagwire._values.codec import codec_for
    from dagwire._values.exact_copy import join, may_have_copy, split

    codec = codec_for(list[Order])
    parts = split(codec.encode(orders), codec.traits)
    stored = msgspec.msgpack.decode(msgspec.msgpack.encode(parts.plain))
    if may_have_copy(stored, codec.traits.hides_changes):
        stored = join(stored, parts.copy)[0]
    return codec.decode(stored)


def through_airflow(orders: list[Order]) -> object:
    """Send the orders across an edge as a stock task does."""
    import msgspec
    from airflow.sdk.serde import deserialize, serialize

    return deserialize(msgspec.msgpack.decode(msgspec.msgpack.encode(serialize(orders))))


os.environ["AIRFLOW__CORE__ALLOWED_DESERIALIZATION_CLASSES"] = "__main__.Order"
side, repeats, megabytes = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
through = {"dagwire": through_dagwire, "airflow": through_airflow}[side]
size = len(json.dumps(vars(Order("order-000000", "customer-000", 1000.25, 1, True))))
orders = [
    Order(f"order-{n:06}", f"customer-{n % 1000:03}", 1000.25 + n % 1000, n % 9, n % 2 == 0)
    for n in range(int(megabytes * 1e6 / size))
]
assert through(orders[:10]) == orders[:10]
for _ in range(repeats):
    start = time.perf_counter()
    back = through(orders)
    print("took", (time.perf_counter() - start) * 1000)
    assert back == orders
    del back
