"""Keeps what users' code prints out of a command's own output."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import click
import msgspec

STDOUT, STDERR = 1, 2


@contextmanager
def diverted(descriptor: int, to: int) -> Iterator[int]:
    """Point a file descriptor elsewhere; gives a duplicate of where it pointed before."""
    _flush()
    original = os.dup(descriptor)
    os.dup2(to, descriptor)
    try:
        yield original
    finally:
        _flush()
        os.dup2(original, descriptor)
        os.close(original)


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Send all that is written to stdout to stderr, from subprocesses and C libraries too."""
    with diverted(STDOUT, STDERR), redirect_stdout(sys.stderr):
        yield


def print_json(value: object) -> None:
    """Print the command's result. Whatever users' code prints afterwards goes to stderr."""
    click.echo(msgspec.json.format(msgspec.json.encode(value)))
    if sys.stdout is sys.__stdout__:
        os.dup2(STDERR, STDOUT)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        if stream and not stream.closed:
            stream.flush()
