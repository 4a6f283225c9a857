"""The worker that a bundle is packed for."""

from __future__ import annotations

import re
import sys
from typing import NamedTuple

from dagwire._packed.launch.packed_bundle import this_platform

OLDEST_PYTHON = (3, 11)
_THIS_PYTHON = sys.version_info[:2]
_ALIASES = {"linux": "x86_64-unknown-linux-gnu", "macos": "aarch64-apple-darwin"}


class WorkerSpec(NamedTuple):
    """The worker's Python and platform."""

    python: tuple[int, int] = _THIS_PYTHON
    triple: str | None = None
    """uv's name for the platform; None is this machine's."""

    @property
    def version(self) -> str:
        """The Python version, such as "3.12"."""
        return "{}.{}".format(*self.python)

    @property
    def platform(self) -> str:
        """The system and the processor, as `this_platform` gives them on the worker."""
        if self.triple is None:
            return this_platform()
        system = "darwin" if self.triple.endswith("darwin") else "linux"
        return f"{system} {self.triple.partition('-')[0].replace('powerpc', 'ppc')}"

    @property
    def description(self) -> str:
        """The worker in words, for messages."""
        return f"Python {self.version} on {self.triple or self.platform}"

    @property
    def marker_values(self) -> dict[str, str]:
        """The values of environment markers that may differ from this machine's."""
        values = {}
        if self.python != _THIS_PYTHON:
            values["python_version"] = self.version
            values["python_full_version"] = values["implementation_version"] = f"{self.version}.0"
        if self.triple:
            system, machine = self.platform.split()
            values["sys_platform"], values["platform_system"] = system, system.title()
            is_apple = (system, machine) == ("darwin", "aarch64")
            values["platform_machine"] = "arm64" if is_apple else machine
        return values

    @property
    def bytecode(self) -> str | None:
        """The kind of bytecode that this Python can write for it; if none, the worker compiles."""
        return sys.implementation.cache_tag if self.python == _THIS_PYTHON else None


def parse_python(text: str) -> tuple[int, int]:
    """Read `--python-version`. Raises ValueError."""
    match = re.fullmatch(r"(\d+)\.(\d+)(\.\d+)?", text)
    if not match or (version := (int(match[1]), int(match[2]))) < OLDEST_PYTHON:
        raise ValueError(f"{text!r} is not a Python version from 3.11 on, such as 3.12")
    return version


def parse_platform(text: str) -> str:
    """Read `--platform`, and return uv's name for it. Raises ValueError."""
    triple = _ALIASES.get(text, text)
    if not re.fullmatch(r"\w+-(manylinux\w+|unknown-linux-\w+|apple-darwin)", triple):
        raise ValueError(
            f"{text!r} is not a Linux or macOS platform, such as x86_64-manylinux_2_28, "
            "aarch64-unknown-linux-musl or aarch64-apple-darwin"
        )
    return triple
