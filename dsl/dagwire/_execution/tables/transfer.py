"""Puts a whole file into a store, and fetches the parts of one that a task needs."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from dagwire._execution.errors import StoreError, TaskCancelledError, TaskTimeoutError

if TYPE_CHECKING:
    from upath import UPath

T = TypeVar("T")

_BYTES_AT_ONCE = 16 * 2**20
"""A transfer holds a few pieces of this size in memory, however large the file is."""
_PIECES_AT_ONCE = 4
_SMALL_GAP = 2**16
"""Fetching this many bytes that are not needed costs less than one more request."""


@contextmanager
def naming_failures(action: str, url: str, errors: type[Exception] = Exception) -> Iterator[None]:
    """Turn a driver's error into a StoreError that names the file and the cause."""
    try:
        yield
    except (StoreError, TaskCancelledError, TaskTimeoutError):
        raise
    except errors as error:
        cause = f"{type(error).__name__}: {error}"
        if action == "read" and isinstance(error, FileNotFoundError):
            cause = "it is not there. If it has expired, clear the task that wrote it"
        elif isinstance(error, PermissionError):
            cause += ". Check the credentials, and what they may do"
        raise StoreError(f"cannot {action} {url}: {cause}") from error


def write_whole(path: str, write: Callable[[str], T]) -> T:
    """Call `write` on a hidden file, which takes the name `path` only once it is complete."""
    folder, name = os.path.split(path)
    partial = os.path.join(folder, f".{name}.partial")
    os.makedirs(folder, exist_ok=True)
    try:
        result = write(partial)
        os.replace(partial, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(partial)
    return result


def upload(path: str, remote: UPath) -> None:
    """Copy a local file to a store. An object store shows it only once it is complete."""
    protocols = remote.fs.protocol
    if "s3" in protocols:
        remote.fs.put_file(
            path, remote.path, chunksize=_part_size(path), max_concurrency=_PIECES_AT_ONCE
        )
    elif remote.fs.async_impl:
        remote.fs.put_file(path, remote.path)
    else:  # A file server has real folders, and shows a file while it is written.
        partial = remote.with_name(f".{remote.name}.partial")
        remote.fs.makedirs(remote.parent.path, exist_ok=True)
        remote.fs.put_file(path, partial.path)
        remote.fs.mv(partial.path, remote.path)


def _part_size(path: str) -> int:
    return max(_BYTES_AT_ONCE, os.path.getsize(path) // 9_000)  # S3 allows 10,000 parts.


def download(remote: UPath, size: int, path: str, columns: Collection[str] | None) -> None:
    """Copy a stored file to `path`. With `columns`, a Parquet file's others are left as holes."""
    spans = _spans_of(remote, columns, size) if columns and size > _SMALL_GAP else [(0, size)]
    pieces = [
        (start, min(start + _BYTES_AT_ONCE, end))
        for first, end in spans
        for start in range(first, end, _BYTES_AT_ONCE)
    ]
    with open(path, "wb") as file:
        for batch in _batches(pieces):
            starts, ends = map(list, zip(*batch, strict=True))
            fetched = remote.fs.cat_ranges([remote.path] * len(batch), starts, ends)
            for start, data in zip(starts, fetched, strict=True):
                if isinstance(data, Exception):
                    raise data
                file.seek(start)
                file.write(data)


def _batches(pieces: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
    batch: list[tuple[int, int]] = []
    size = 0
    for start, end in pieces:
        batch.append((start, end))
        size += end - start
        if size >= _BYTES_AT_ONCE * _PIECES_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _spans_of(remote: UPath, columns: Collection[str], size: int) -> list[tuple[int, int]]:
    """Return the ranges of bytes that hold these columns, a pandas index, and the footer."""
    try:
        import pyarrow.parquet as pq

        from dagwire._values.tables.arrow_tables import index_fields
    except ModuleNotFoundError:
        # polars alone can read the file, but cannot tell where a column is.
        return [(0, size)]
    with remote.fs.open(remote.path, "rb", cache_type="none") as file:
        footer: Any = pq.read_metadata(file)
    names = [*columns, *index_fields(footer.schema.to_arrow_schema())]
    prefixes = tuple(f"{name}." for name in names)
    wanted, data_end = [(0, 4)], 4
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            start = chunk.dictionary_page_offset or chunk.data_page_offset
            end = start + chunk.total_compressed_size
            data_end = max(data_end, end)
            if f"{chunk.path_in_schema}.".startswith(prefixes):
                wanted.append((start, end))
    spans: list[tuple[int, int]] = []
    for start, end in sorted([*wanted, (data_end, size)]):
        if spans and start - spans[-1][1] <= _SMALL_GAP:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans
