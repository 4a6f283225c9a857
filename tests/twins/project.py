"""A folder of sources to run the generator on, and the same in memory."""

from pathlib import Path
from textwrap import dedent, indent

from click.testing import CliRunner, Result

from dagwire_codegen.cli import main
from dagwire_codegen.twins.generator import Generated, generate

GOLDEN = Path(__file__).with_name("golden")
SALES = (GOLDEN / "sales.py").read_text()


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(dedent(content).encode() if isinstance(content, str) else content)
        return path

    def read(self, name: str) -> str:
        return (self.root / name).read_text("utf-8")

    def gen(self, *arguments: str) -> Result:
        return CliRunner().invoke(main, ["gen", *arguments], catch_exceptions=False)

    def snapshot(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}


def generated_from(files: dict[str, str | bytes]) -> Generated:
    """The pure generator's answer for files that exist only in this dict."""
    contents = {
        f"/project/{name}": dedent(content).encode() if isinstance(content, str) else content
        for name, content in files.items()
    }
    return generate([path for path in contents if path.endswith(".py")], contents.get)


def twins_of(files: dict[str, str | bytes]) -> dict[str, str]:
    generated = generated_from(files)
    assert [str(problem) for problem in generated.problems] == []
    return {
        path.removeprefix("/project/"): (content or b"").decode()
        for path, content in generated.files.items()
    }


def twin_of(source: str | bytes) -> str:
    return twins_of({"sales.py": source})["sales_ref.py"]


def dag_with(methods: str, preamble: str = "", options: str = "") -> str:
    """A module whose class body starts on line 4, when there is no preamble."""
    return (
        "from dagwire import Builder, Client, Context, TaskInput, wiring\n"
        f"{dedent(preamble)}@Builder.Dag({options})\nclass Sales:\n"
        + indent(dedent(methods).strip("\n"), "    ")
        + "\n"
    )


def task(signature: str, preamble: str = "") -> str:
    return dag_with(f"@Builder.Task\ndef {signature}: ...", preamble)
