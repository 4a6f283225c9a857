"""What Airflow reads without running a bundle: its metadata, and the sources for the Code view."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from importlib import metadata

SUPERVISOR_SCHEMA_VERSION = "2026-10-30"
"""The newest that Airflow 3.4.0 knows. A later Airflow translates its messages to this version."""

# JSON allows these as they are, but YAML refuses them or reads them as line breaks.
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def airflow_regions(
    sources: Mapping[str, str],
    dag_sources: Mapping[str, str],
    handlers: Iterable[tuple[str, str]],
    schema_version: str = SUPERVISOR_SCHEMA_VERSION,
) -> tuple[bytes, bytes]:
    """Return the sources region and the metadata region of a bundle.

    `sources` maps display names to text, the main file first. Airflow reads the metadata as YAML,
    of which JSON is a part.
    """
    region = b""
    listed = []
    for name, text in sources.items():
        data = text.encode()
        digest = hashlib.sha256(data).hexdigest()
        listed.append({"path": name, "offset": len(region), "length": len(data), "sha256": digest})
        region += data
    dags: dict[str, dict[str, list[str]]] = {}
    for dag_id, task_id in sorted(handlers):
        dags.setdefault(dag_id, {"tasks": []})["tasks"].append(task_id)
    main = next(iter(sources))
    manifest = {
        "airflow_bundle_metadata_version": "1.0",
        "sdk": {
            "language": "python",
            "version": metadata.version("dagwire"),
            "supervisor_schema_version": schema_version,
        },
        "dags": dags,
        "sources": listed,
        "entrypoint_path": main,
        # Airflow parses this slowly before every task, and shows the main file by default.
        "dag_source_paths": {id: name for id, name in dag_sources.items() if name != main},
    }
    text = json.dumps(manifest, ensure_ascii=False)
    return region, (_NOT_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n").encode()
