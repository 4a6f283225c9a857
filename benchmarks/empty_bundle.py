"""An empty bundle: it does no work of its own, so it shows Airflow's share of a parse or a task."""

from __future__ import annotations

import hashlib
import json
import marshal
import struct
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.bench import PROGRAMS
from dagwire_generated.messages import API_VERSION

_LAUNCHER = b"""\
#!/bin/sh
exec python -I -S -c 'import marshal, sys
file = open(sys.argv[1], "rb"); file.seek(256); exec(marshal.loads(file.read(%d)))' "$0" "$@"
"""


def empty_bundle(serialized_dags: list[Any], file: str, relative_file: str) -> bytes:
    """Build a bundle that answers a parse with these Dags, and whose tasks only talk to Airflow."""
    location = {"fileloc": file, "relative_fileloc": relative_file}
    dags = [{"data": {**each, "dag": each["dag"] | location}} for each in serialized_dags]
    result = {"type": "DagFileParsingResult", "fileloc": file, "serialized_dags": dags}
    answer = msgspec.msgpack.encode([1, result])
    packages = str(Path(msgspec.__file__).parents[1])
    source = f"PACKAGES = {packages!r}\n{(PROGRAMS / 'empty.py').read_text()}"
    code = marshal.dumps(compile(source, "empty", "exec"))
    program = (_LAUNCHER % len(code)).ljust(256, b"\n") + code + len(answer).to_bytes(4) + answer
    sdk = {"language": "python", "version": "0", "supervisor_schema_version": API_VERSION}
    manifest = {"airflow_bundle_metadata_version": "1.0", "sdk": sdk, "dags": {}}
    metadata = json.dumps(manifest).encode()
    digest = hashlib.sha256(program).digest()
    return (
        program + metadata + struct.pack("<III32s12x8s", 0, len(metadata), 1, digest, b"AFBNDL01")
    )
