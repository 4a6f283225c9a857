"""A serialized Dag that differs between builds would be a new Dag version on every parse."""

import os
import subprocess
import sys
from pathlib import Path

PROGRAM = """
import json
from dataclasses import dataclass
from enum import Enum

from dagwire import Asset, each
from dagwire._registry import plan_of
from dagwire._serialization import serialize_dag
from tests.serialization.steps_ref import AnyShapeRef
import tests.serialization.steps

WORDS = ["north", "south", "east", "west", "up", "down"]
Region = Enum("Region", {word: word for word in WORDS})

@dataclass
class Params:
    region: Region | None = None
    names: frozenset[str] = frozenset(WORDS)

def wire(f):
    f.on_failure.override(id="alert").flag()
    first = f.setup.number()
    flag = f.flag()
    groups = [f.after(first, label=word).group(word) for word in WORDS]
    for group in groups:
        group.when(flag).override(outlets=[Asset(word) for word in WORDS]).add(first)
        group.override(id="mapped").expand.add(each(group.numbers()), each([1, 2]))
    f.after(*groups).teardown.add(first)

schedule = Asset("a") & (Asset("b") | Asset("c"))
dag = AnyShapeRef.build(wire, params=Params, tags=list(set(WORDS)), schedule=schedule)
print(json.dumps(serialize_dag(plan_of(dag))))
"""


def test_the_same_bytes_under_other_hash_seeds_folders_and_time_zones(tmp_path):
    root = Path(__file__).parents[2]
    builds = [
        subprocess.run(
            [sys.executable, "-c", PROGRAM],
            cwd=folder,
            env={**os.environ, "PYTHONPATH": str(root), "PYTHONHASHSEED": seed, "TZ": zone},
            stdout=subprocess.PIPE,
            check=True,
        ).stdout
        for folder, seed, zone in [
            (root, "1", "UTC"),
            (tmp_path, "2", "Asia/Tokyo"),
            (root, "3", "UTC"),
        ]
    ]
    assert b"north.mapped" in builds[0]
    assert len(set(builds)) == 1
