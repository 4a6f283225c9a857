"""Small projects to compare, and a repository to keep them in."""

import subprocess

SALES = """\
from dataclasses import dataclass
from dagwire import *
from sales_ref import SalesRef

@dataclass
class Order:
    total: int

@Builder.Dag(id="sales")
class Sales:
    @Builder.Task
    def extract(self) -> Order: ...

    @Builder.Task
    def load(self, order: Order) -> None: ...

    @Builder.Task
    def report(self) -> None: ...

    @wiring
    def wire(f: SalesRef) -> None:
        f.load(f.extract())
        f.report()
"""


def git(folder, *arguments):
    settings = ("user.name=Test", "user.email=test@example.com", "protocol.file.allow=always")
    options = [word for setting in settings for word in ("-c", setting)]
    subprocess.run(["git", *options, *arguments], cwd=folder, check=True, capture_output=True)


def commit(folder):
    if not (folder / ".git").exists():
        git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--no-gpg-sign", "--message=Change")


def changes(cli, *sides):
    """Run `diff`, and return each change as (dag, task, text, breaking)."""
    output = cli("diff", *sides, "--json")
    assert output.out, output.err
    assert output.status == any(change["breaking"] for change in output.json), output
    return [tuple(change.values()) for change in output.json]


def between(cli, old, new, name="sales.py"):
    cli.write(f"old/{name}", old)
    cli.write(f"new/{name}", new)
    return changes(cli, "old", "new")
