"""Seeded random Dags, each written twice by one series of choices."""

import warnings
from datetime import timedelta
from random import Random

import pytest
from airflow.sdk import DAG, Label, TaskGroup

from dagwire import DagError, each, gather
from tests.serialization.compare import Decider, Step, assert_same, ours

OPTIONS = {
    "retries": 3,
    "pool": "slow",
    "owner": "data",
    "priority_weight": 5,
    "weight_rule": "absolute",
    "execution_timeout": timedelta(minutes=5),
    "max_active_tis_per_dag": 2,
}


class Twice:
    """Writes each task in dagwire and in `airflow.sdk`. A node is the pair of the two."""

    def __init__(self, seed, f, stock):
        self.random = Random(seed)
        self.scopes = [(f, stock.task_group)]
        self.numbers, self.lists = [], []
        self.closed = []
        self.count = 0

    def some(self, nodes, most):
        return self.random.sample(nodes, min(len(nodes), self.random.randint(0, most)))

    def open_scope(self):
        """Stock Airflow does not wait for a task that joins a group late, so none does."""
        return self.random.choice([scope for scope in self.scopes if self._is_open(scope[1])])

    def _is_open(self, group):
        is_closed = any(group is closed for _, closed in self.closed)
        return group is None or (not is_closed and self._is_open(group.parent_group))

    def task(self, scope, kinds=("call", "call", "gather", "list", "map", "branch")):
        f, group = scope
        self.count += 1
        task_id = f"t{self.count}"
        options = dict(self.some(list(OPTIONS.items()), 2))
        settings = {"task_id": task_id, "task_group": group, **options}
        kind = self.random.choice(kinds)
        before, inputs = self.some(self.numbers, 1), []
        label = self.random.choice([None, f"to {task_id}"])
        if kind == "branch":
            flag = f.override(id=f"{task_id}_flag").flag()
            inputs = [(flag, Decider(task_id=f"{task_id}_flag", task_group=group))]
            f = f.when(flag)
        f = f.override(id=task_id, **options)
        if before:
            f = f.after(before[0][0], label=label)

        if kind == "map" and self.lists:
            over, stock_over = self.random.choice(self.lists)
            mapped = Step.partial(**settings).expand(a=stock_over.output, b=[1, 2])
            node = f.expand.add(each(over), each([1, 2])), mapped
        elif kind in ("list", "map"):
            node = f.numbers(), Step(**settings)
        elif kind == "gather":
            inputs = self.some(self.numbers, 5)
            node = f.total(gather([0, *(ref for ref, _ in inputs)])), Step(**settings)
        else:
            arguments = self.some(self.numbers, 2)
            inputs += arguments
            node = f.add(*(ref for ref, _ in arguments)), Step(**settings)

        node[1].set_upstream([stock for _, stock in inputs])
        if before:
            node[1].set_upstream(before[0][1], edge_modifier=label and Label(label))
        (self.lists if kind in ("list", "map") else self.numbers).append(node)
        return node

    def group(self):
        f, parent = self.open_scope()
        name = f"g{len(self.scopes)}"
        scope = f.group(name), TaskGroup(name, parent_group=parent, dag=parent.dag)
        self.scopes.append(scope)
        for _ in range(self.random.randint(1, 4)):
            self.task(scope)
        if self.random.random() < 0.5:
            root, _ = self.scopes[0]
            follower = root.after(scope[0]).override(id=f"after_{name}").number()
            stock = Step(task_id=f"after_{name}")
            scope[1] >> stock
            self.numbers.append((follower, stock))
            self.closed.append(scope)


@pytest.mark.parametrize("seed", range(60))
def test_plain_calls(seed):
    with DAG("oracle") as stock:

        def wire(f):
            twice = Twice(seed, f, stock)
            for _ in range(twice.random.randint(1, 25)):
                twice.task(twice.scopes[0], kinds=("call",))

        dag = ours(wire)
    assert_same(dag, stock)


@pytest.mark.parametrize("seed", range(60))
def test_groups_labels_mapping_and_branching(seed):
    with DAG("oracle") as stock:

        def wire(f):
            twice = Twice(seed, f, stock)
            for _ in range(twice.random.randint(1, 15)):
                if twice.random.random() < 0.3:
                    twice.group()
                else:
                    twice.task(twice.open_scope())

        try:
            dag, refusal = ours(wire), ""
        except DagError as error:
            dag, refusal = None, str(error)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        stock.check_cycle()
    assert ("is in a cycle" in refusal) == any("in a cycle" in str(w.message) for w in caught)
    if not caught:
        assert_same(dag, stock)
