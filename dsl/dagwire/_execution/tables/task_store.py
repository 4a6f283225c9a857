"""Writes one attempt's tables and files to the store, and reads them by their references."""

from __future__ import annotations

import os
import re
from functools import partial
from typing import TYPE_CHECKING, Any

from dagwire._execution.errors import StoreError
from dagwire._execution.tables.places import Scratch, local_path, unique_name
from dagwire._execution.tables.transfer import download, naming_failures, upload, write_whole
from dagwire._model.store import StorePlan, url_fault
from dagwire._values.mismatch import ValueMismatchError
from dagwire._values.tables.access import StoreAccess
from dagwire._values.tables.kind import Kind, kind_named
from dagwire._values.tables.reference import TYPE_KEY, Reference

if TYPE_CHECKING:
    from collections.abc import Callable

    from upath import UPath

    from dagwire._execution.client import Client
    from dagwire._values.tables.column_types import Schema

NO_STORE_FIX = 'add store=Store("s3://bucket/folder", conn_id=...) to Builder.Dag(...)'
_LONGEST_NAME = 200
_OBJECT_STORES = ("s3", "s3a", "gs", "gcs", "abfs", "abfss", "az")


class LocalFiles(StoreAccess):
    """Reads the files on this machine, with no task. `scratch` takes the copies that it makes."""

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch

    def put(self, kind: str, value: Any, columns: Schema | None) -> Reference:
        raise ValueMismatchError(f"only a running task can store a {kind}")

    def get(self, kind: str, reference: Reference, columns: Schema | None) -> Any:
        reader, url = kind_named(kind), reference["url"]
        if reader.format not in ("file", reference.get("format", reader.format)):
            raise ValueMismatchError(f"expected {kind}, got {reference.get(TYPE_KEY)}")
        with naming_failures("read", url):
            path, is_copy = self._fetch(reader, reference, columns)
            try:
                return reader.read(path, columns)
            except ValueMismatchError as error:
                unfit = error
            finally:
                if is_copy and not reader.keeps_file_open:
                    os.unlink(path)
        raise unfit

    def _fetch(
        self, reader: Kind, reference: Reference, columns: Schema | None
    ) -> tuple[str, bool]:
        """Return a local file with the value in it, and whether that is a copy."""
        path = self._local_path(reference["url"])
        if path is None:
            remote = self._remote(reference["url"])
            size = _checked_size(reference, remote.fs.size(remote.path))
            copy = self.scratch.new_path(_file_name(reference))
            download(remote, size, copy, columns)
            return copy, True
        _checked_size(reference, os.path.getsize(path))
        if reader.format != "file":
            return path, False
        copy = self.scratch.new_path(_file_name(reference))  # Its receiver may change or move it.
        reader.write(path, copy)
        return copy, True

    def _local_path(self, url: str) -> str | None:
        return local_path(url)

    def _remote(self, url: str) -> UPath:
        raise StoreError(f"a local run reads only local files, and not {url}; download it first")


class TaskStore(LocalFiles):
    """The store as one attempt sees it."""

    def __init__(self, client: Client) -> None:
        super().__init__(Scratch())
        self._client, self._services, self._store = client, client._services, client._task.store
        self.holds = False
        """Whether what is put waits in memory for the next step of a fused task."""
        self._root: str | None = None
        self._buckets: dict[str, UPath] = {}

    def put(self, kind: str, value: Any, columns: Schema | None) -> Reference:
        writer, held = kind_named(kind), self._services.held if self.holds else None
        parcel = writer.pack(value, columns, to_hold=held is not None)
        suffix = (
            f"-{_safe(parcel.facts['name'])}" if "name" in parcel.facts else f".{writer.format}"
        )
        url = f"{self._folder(kind)}/{unique_name()}{suffix}"
        reference = {TYPE_KEY: kind, "url": url, "format": writer.format, **parcel.facts}
        write = partial(writer.write, parcel.contents)
        if held is None:
            return reference | self._write(url, write)
        if parcel.memory is not None:
            held.add(url, parcel, None, partial(self._write, url, write))
            return reference
        path = held.scratch.new_path("held")
        with naming_failures("write", path, OSError):
            reference |= _with_size(write, path)
        held.add(url, None, path, partial(self._send, path, url))
        return reference

    def get(self, kind: str, reference: Reference, columns: Schema | None) -> Any:
        held = self._services.held
        if held and (value := held.get(reference["url"])) and value.parcel:
            if reference[TYPE_KEY] == kind:
                return kind_named(kind).unpack(value.parcel.contents, columns)
            held.write(reference)
        return super().get(kind, reference, columns)

    def _folder(self, kind: str) -> str:
        """Return the URL of the folder for this try. Each file in it has a name of its own."""
        run = self._services.run
        names = [run.dag_id, run.run_id, run.task_id]
        names += [f"item-{run.map_index}"] if run.map_index >= 0 else []
        names += [f"pass-{run.loop_pass}"] if run.loop_pass else []
        self._root = self._root or self._root_url(kind)
        return "/".join([self._root, *map(_safe, names), f"try-{run.try_number}"])

    def _root_url(self, kind: str) -> str:
        if self._services.local_store:
            return self._services.local_store.folder
        if self._store is None:
            dag_id = self._services.run.dag_id
            raise StoreError(f"Dag {dag_id!r} has no store for this {kind}; {NO_STORE_FIX}")
        return self._dag_store_url(self._store)

    def _dag_store_url(self, store: StorePlan) -> str:
        url = store.url
        if not isinstance(url, str):
            key, url = url.key, self._client._resolver.resolve(url).strip()
            if fault := url_fault(url):
                raise StoreError(f"the store's URL, in Variable {key!r}, {fault}")
        return url.removesuffix("/")

    def _write(self, url: str, write: Callable[[str], dict[str, Any]]) -> dict[str, Any]:
        """Write a file to the store, and return what its reference says about it."""
        destination = local_path(url)
        path = destination or self.scratch.new_path("outgoing")
        # Other errors are those of the user's own lazy query.
        with naming_failures("write", destination or f"{path}, for {url}", OSError):
            facts = write_whole(path, partial(_with_size, write))
        if destination is None:
            try:
                self._send(path, url)
            finally:
                os.unlink(path)
        return facts

    def _send(self, path: str, url: str) -> None:
        with naming_failures("write", url):
            if destination := local_path(url):
                write_whole(destination, partial(kind_named("dagwire.File").write, path))
            else:
                upload(path, self._remote(url))

    def _local_path(self, url: str) -> str | None:
        value = self._services.held and self._services.held.get(url)
        return value.path if value else local_path(url)

    def _remote(self, url: str) -> UPath:
        if self._services.local_store and not self._services.local_store.reads_dag_store:
            return super()._remote(url)
        protocol, _, rest = url.partition("://")
        authority, _, key = rest.partition("/")
        bucket = f"{protocol}://{authority}/"
        if bucket not in self._buckets:
            self._buckets[bucket] = self._client.storage(bucket, self._conn_id_for(protocol))
        return self._buckets[bucket] / key

    def _conn_id_for(self, protocol: str) -> str | None:
        """Return the store's Connection id, if the store itself uses this protocol.

        A URL may come from anywhere, so the store's login must not go to another kind of server.
        """
        if not (self._store and self._store.conn_id):
            return None
        # In a replay, the local Variable need not name the store that the run has used.
        is_replay = self._services.local_store is not None and protocol in _OBJECT_STORES
        is_own = is_replay or self._dag_store_url(self._store).startswith(f"{protocol}://")
        return self._store.conn_id if is_own else None


def _with_size(write: Callable[[str], dict[str, Any]], path: str) -> dict[str, Any]:
    return write(path) | {"bytes": os.path.getsize(path)}


def _checked_size(reference: Reference, size: int) -> int:
    if size != reference.get("bytes", size):
        raise StoreError(
            f"cannot read {reference['url']}: it has {size:,} bytes, and had "
            f"{reference['bytes']:,} when it was written; clear the task that wrote it"
        )
    return size


def _file_name(reference: Reference) -> str:
    return os.path.basename(str(reference.get("name", reference["url"]))) or "file"


def _safe(name: str) -> str:
    """Return a name as one part of a path, which no tool takes for a pattern or an escape."""
    return re.sub(r"[^\w.-]|^\.", "_", name[-_LONGEST_NAME:], flags=re.ASCII)
