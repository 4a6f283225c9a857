from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from tests.packed.fake import FakeSupervisor
from tests.packing.conftest import _packing_cache, bundle, worker  # noqa: F401 - fixtures


@pytest.fixture
def launch(tmp_path: Path) -> Iterator[Callable[..., FakeSupervisor]]:
    launched: list[FakeSupervisor] = []

    def start(*arguments: Any, **environment: str) -> FakeSupervisor:
        launched.append(FakeSupervisor(tmp_path, *arguments, **environment))
        return launched[-1]

    yield start
    for supervisor in launched:
        supervisor.close()
