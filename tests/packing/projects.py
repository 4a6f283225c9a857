"""Small projects, packed in this process."""

from __future__ import annotations

import base64
import hashlib
import io
import json
import marshal
import subprocess
import textwrap
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from click.testing import CliRunner, Result

from dagwire_codegen.cli import main
from dagwire_codegen.packing.layout import LAUNCHER_SIZE


def dag(
    body: str = "return 1",
    *,
    id: str = "sales",
    module: str = "sales",
    top: str = "",
    options: str = "",
    task: str = "",
    argument: str = "0",
) -> str:
    """A Dag of one task, `work`. `top` goes at module level, from line 4 on."""
    return f"""\
from typing import Any
from dagwire import Builder, wiring
from {module}_ref import FlowRef
{textwrap.dedent(top)}
@Builder.Dag(id={id!r}, {options})
class Flow:
    @Builder.Task({task})
    def work(self, given: Any) -> Any:
{textwrap.indent(textwrap.dedent(body), " " * 8)}
    @wiring
    def flow(f: FlowRef) -> None:
        f.work({argument})
"""


def pyproject(*dependencies: str, rest: str = "") -> str:
    listed = json.dumps(dependencies)
    head = '[project]\nname = "sales"\nversion = "1"\nrequires-python = ">=3.11"\n'
    return f"{head}dependencies = {listed}\n{rest}\n"


def write(folder: Path, files: Mapping[str, str | bytes]) -> Path:
    """Also writes the twins."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    if any("_ref import" in str(content) for content in files.values()):
        result = dagwire("gen", folder)
        assert result.exit_code == 0, result.output
    return folder


def dagwire(*arguments: object) -> Result:
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def pack(folder: Path, *options: str) -> Path:
    result = dagwire("pack", folder, "--outdir", folder / "dist", *options)
    assert result.exit_code == 0, result.output
    return folder / "dist/bundle"


def refusal(folder: Path, *options: str) -> str:
    result = dagwire("pack", folder, "--outdir", folder / "dist", *options)
    assert result.exit_code == 1, result.output
    return result.output


def manifest(bundle: Path) -> Any:
    return json.loads(subprocess.check_output([bundle, "--airflow-metadata"]))


def header(bundle: Path) -> tuple[dict[str, Any], int]:
    """And where the body starts."""
    with bundle.open("rb") as file:
        file.seek(LAUNCHER_SIZE)
        return marshal.loads(file.read(int(file.readline().split()[1]))), file.tell()


def archive(bundle: Path, kind: str) -> zipfile.ZipFile:
    found, body = header(bundle)
    offset, size, *_ = found["archives"][kind]
    return zipfile.ZipFile(io.BytesIO(bundle.read_bytes()[body + offset : body + offset + size]))


def wheel(
    name: str,
    files: Mapping[str, str],
    requires: str = "",
    scripts: str = "",
    version: str = "1",
    tag: str = "py3-none-any",
) -> bytes:
    """A package with these files."""
    info = f"{name}-{version}.dist-info"
    needs = f"Requires-Dist: {requires}\n" if requires else ""
    files = {
        **files,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{scripts}\n",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        record = f"{info}/RECORD,,\n"
        for path, text in files.items():
            zipped.writestr(path, text)
            digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).rstrip(b"=")
            record += f"{path},sha256={digest.decode()},{len(text)}\n"
        zipped.writestr(f"{info}/RECORD", record)
    return buffer.getvalue()
