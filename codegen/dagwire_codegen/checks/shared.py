"""What a project shares with stock Dags: the assets that it defines, and their stubs' handlers."""

from __future__ import annotations

from typing import NamedTuple

from dagwire._problems import Problem
from dagwire._registry import Registry
from dagwire_codegen.checks.shared_assets import (
    AssetDefinition,
    definitions_in,
    shared_asset_problems,
)
from dagwire_codegen.checks.stub_options import Handler, describe_handler, stub_option_problems
from dagwire_codegen.dag_files.results import DagFile


class Shared(NamedTuple):
    """Plain data, so that the process which builds the Dags can hand it to `pack`."""

    assets: dict[str, list[AssetDefinition]]
    """By Dag id."""
    handlers: dict[tuple[str, str], Handler]

    @property
    def is_empty(self) -> bool:
        """Whether the project has no asset or handler that a stock Dag could disagree with."""
        return not (self.handlers or any(self.assets.values()))

    def problems(self, files: list[DagFile]) -> list[Problem]:
        """Return where the Dags in these files disagree with the project."""
        assets = shared_asset_problems(self.assets, files)
        return [*assets, *stub_option_problems(self.handlers, files)]


def shared_by(registry: Registry) -> Shared:
    """Describe the registry's assets and handlers."""
    return Shared(
        {dag_id: definitions_in(plan) for dag_id, plan in registry.plans.items()},
        {key: describe_handler(task) for key, task in registry.handlers.items()},
    )
