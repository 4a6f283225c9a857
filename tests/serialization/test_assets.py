"""Assets are spelled, scheduled on and linked as in a stock Dag."""

import pytest
from airflow import sdk

from dagwire import Asset, DagError, each
from tests.serialization.compare import Step, assert_same, ours

URIS = [
    "orders",
    "sales data/ünïcode",
    "//host/no-scheme/",
    "s3://bucket",
    "s3://bucket/",
    "s3://bucket/key//",
    "S3://Bucket/Key",
    "file:///tmp/orders.csv",
    "file:/tmp/orders.csv",
    "https://example.com/a?z=1&a=2&empty=#part",
    "https://example.com/a?q=a b&q=%2F",
    "ftp://user@example.com:21/a",
    "x-custom://Left/As/Written/?b=1&a=2",
    "urn:isbn:123",
]
CONDITIONS = {
    "one": lambda a, b, c: a,
    "all": lambda a, b, c: a & b & c,
    "any": lambda a, b, c: a | b | c,
    "any within all": lambda a, b, c: a & (b | c),
    "all within any": lambda a, b, c: (a & b) | c,
}


@pytest.mark.parametrize("uri", URIS)
def test_uri_is_normalized_as_airflow_does_it(uri):
    assert Asset("name", uri=uri).uri == sdk.Asset("name", uri=uri).uri
    assert (Asset(uri).name, Asset(uri).uri) == (sdk.Asset(uri).name, sdk.Asset(uri).uri)


@pytest.mark.parametrize("name", ["", " ", "self", "context", "x" * 1501, "airflow://dag"], ids=len)
def test_an_asset_that_airflow_refuses_is_refused(name):
    with pytest.raises(ValueError):
        sdk.Asset(name)
    with pytest.raises(DagError):
        Asset(name)


def three(kind):
    return kind("a"), kind("é", uri="s3://bucket/b/"), kind("file:///c")


@pytest.mark.parametrize("name", CONDITIONS)
def test_asset_schedule(name):
    with sdk.DAG("oracle", schedule=CONDITIONS[name](*three(sdk.Asset))) as stock:
        Step(task_id="number")
    assert_same(ours(schedule=CONDITIONS[name](*three(Asset))), stock)


def test_inlets_outlets_and_the_dependencies_they_make():
    a, b, c = three(sdk.Asset)
    with sdk.DAG("oracle", schedule=a) as stock:
        Step(task_id="number", inlets=[a], outlets=[c, b])
        Step.partial(task_id="add", inlets=[b], outlets=[c]).expand(a=[1])
    a, b, c = three(Asset)

    def wire(f):
        f.override(inlets=[a], outlets=[c, b]).number()
        f.override(inlets=[b], outlets=[c]).expand.add(each([1]))

    assert_same(ours(wire, schedule=a), stock)
