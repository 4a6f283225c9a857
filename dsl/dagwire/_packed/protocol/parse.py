"""Answers the Dag processor.

Importing msgspec takes longer than all the rest of a parse, so the few bytes of msgpack around the
stored Dags are read and written here. This path also runs on a Python too old for the rest, so that
the import error can say so.
"""

from __future__ import annotations

import io
import os

from dagwire._packed.protocol.logs import ERROR, describe
from dagwire._packed.protocol.task_defaults import cluster_defaults

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dagwire._packed.protocol.logs import TaskLog
    from dagwire._packed.protocol.wire import Wire

_DAG_START = b"\x81\xa4data"
"""How a stored Dag starts. The next byte says how many entries its document has."""

# msgpack's markers, and the size of the number that follows each.
_CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
_INTEGERS = {0xCC: 1, 0xCD: 2, 0xCE: 4, 0xCF: 8}
_TEXTS = {0xD9: 1, 0xDA: 2, 0xDB: 4}
_ARRAYS = {0xDC: 2, 0xDD: 4}
_MAPS = {0xDE: 2, 0xDF: 4}


def simple_parse_request(payload: bytes | bytearray) -> tuple[str, str] | None:
    """Return the file and its Dag folder, if this is a parse request that holds only text."""
    try:
        request_id, fields, *_ = unpacked(io.BytesIO(payload), levels=2)
        kind, file, folder = fields["type"], fields["file"], fields["bundle_path"]
    except (LookupError, TypeError, ValueError):
        return None
    is_text = all(isinstance(value, str) or value in (None, []) for value in fields.values())
    is_parse = request_id == 0 and kind == "DagFileParseRequest"
    return (file, folder) if is_parse and is_text and file and folder else None


def answer_parse(
    wire: Wire,
    log: TaskLog,
    find_dags: Callable[[], tuple[list[bytes], list[str]]],
    file: str,
    folder: str,
) -> None:
    """Send the Dags and the import errors that `find_dags` gives, or the error that it raises."""
    try:
        dags, errors = find_dags()
        dags = _with_defaults(dags, cluster_defaults())
    except BaseException as error:
        dags, errors = [], [describe(error)]
    for text in errors:
        log.write(ERROR, text)
    wire.send(parse_result(file, os.path.relpath(file, folder), dags, errors))
    wire.receive()  # Or Airflow logs a broken pipe when it acknowledges.


def _with_defaults(dags: list[bytes], defaults: dict[str, int | str]) -> list[bytes]:
    """Add `client_defaults` to each Dag, from which Airflow fills in what a task leaves out."""
    if not defaults:
        return dags
    values = {
        name: packed_text(value) if isinstance(value, str) else b"\xcf" + value.to_bytes(8, "big")
        for name, value in defaults.items()
    }
    entry = packed_text("client_defaults") + packed_map({"tasks": packed_map(values)})
    count = len(_DAG_START)
    return [_DAG_START + bytes([dag[count] + 1]) + entry + dag[count + 1 :] for dag in dags]


def parse_result(file: str, relative_file: str, dags: list[bytes], errors: list[str]) -> bytes:
    """Encode the request `[1, DagFileParsingResult]`."""
    # An error under the file's own name makes Airflow deactivate every Dag in the file.
    some_dags = f"{relative_file}/broken-dags"
    error_key = some_dags if dags else relative_file
    import_errors = {error_key: packed_text("\n\n".join(errors))} if errors else {}
    place = location(file, relative_file)
    body = {
        "type": packed_text("DagFileParsingResult"),
        "fileloc": packed_text(file),
        "import_errors": packed_map(import_errors),
        # This clears the error of the broken Dags once they are mended.
        "parsed_definitions": _array([packed_text(some_dags)]),
        "serialized_dags": _array([dag + place for dag in dags]),
    }
    return b"\x92\x01" + packed_map(body)


def location(file: str, relative_file: str) -> bytes:
    """Encode the last two entries of a serialized Dag, which only the Dag processor knows."""
    return b"".join(map(packed_text, ("fileloc", file, "relative_fileloc", relative_file)))


def packed_text(text: str) -> bytes:
    """Write text as msgpack."""
    data = text.encode(errors="backslashreplace")
    size = len(data)
    return (bytes([0xA0 + size]) if size < 32 else b"\xdb" + size.to_bytes(4, "big")) + data


def _array(items: list[bytes]) -> bytes:
    return b"".join([b"\xdd", len(items).to_bytes(4, "big"), *items])


def packed_map(entries: dict[str, bytes]) -> bytes:
    """Write a msgpack map whose values are already msgpack."""
    pairs = (packed_text(key) + value for key, value in entries.items())
    return b"".join([b"\xdf", len(entries).to_bytes(4, "big"), *pairs])


def unpacked(stream: io.BytesIO, levels: int) -> Any:
    """Read one msgpack value, with up to `levels` of lists and maps that are not empty.

    Raises ValueError for a deeper one, and for a float, a negative number, bytes or a date.
    """

    def read(size: int) -> bytes:
        if len(data := stream.read(size)) < size:
            raise ValueError("the value is cut short")
        return data

    def number(sizes: dict[int, int], first_short: int) -> int:
        return (
            int.from_bytes(read(sizes[marker]), "big") if marker in sizes else marker - first_short
        )

    if levels < 0:
        raise ValueError("the value is too deep")
    marker = read(1)[0]
    if marker in _CONSTANTS:
        return _CONSTANTS[marker]
    if marker < 0x80 or marker in _INTEGERS:
        return number(_INTEGERS, 0)
    if marker < 0x90 or marker in _MAPS:
        pairs = range(number(_MAPS, 0x80))
        return {unpacked(stream, levels - 1): unpacked(stream, levels - 1) for _ in pairs}
    if marker < 0xA0 or marker in _ARRAYS:
        return [unpacked(stream, levels - 1) for _ in range(number(_ARRAYS, 0x90))]
    if marker < 0xC0 or marker in _TEXTS:
        return read(number(_TEXTS, 0xA0)).decode()
    raise ValueError(f"the value has the type {marker:#x}")
