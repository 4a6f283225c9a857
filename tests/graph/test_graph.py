"""`dagwire graph`."""

import random
import re
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest

from dagwire_codegen.graph import lanes
from dagwire_codegen.graph.picture import Edge, Node, Picture
from tests.commands.workspace import Workspace

SHOP = """
@dataclass
class Summary:
    rows: int
    mode: str

from airflow.sdk import BaseOperator
class Shell(BaseOperator):
    template_fields = ("command",)
    def __init__(self, command, **options):
        super().__init__(**options)
        self.command = command

@Builder.Dag(id="shop", schedule="@daily")
class Demo:
    @Builder.Task
    def create(self) -> str: ...
    @Builder.Task
    def files(self, cluster: str, bucket: str) -> list[str]: ...
    @Builder.Task
    def parse(self, file: str) -> int: ...
    @Builder.Task
    def summarize(self, counts: list[int]) -> Summary: ...
    @Builder.Task
    def rebuild(self, rows: int) -> str: ...
    @Builder.Task
    def end(self, cluster: str) -> None: ...
    @Builder.Task
    def page(self) -> None: ...
    @wiring
    def flow(f: DemoRef) -> None:
        cluster = f.setup.create()
        ingest = f.group("ingest")
        files = ingest.files(cluster, variable("bucket"))
        summary = f.summarize(ingest.group("inner").expand.parse(each(files)))
        is_full = summary.get(lambda s: s.mode).equals("full")
        command = f.when(is_full).rebuild(summary.get(lambda s: s.rows))
        shell = f.operator(lambda command: Shell(task_id="sh", command=command), command)
        f.after(shell, label=LABEL).teardown.end(cluster)
        f.on_failure.page()
"""
AWKWARD = r"""<b>"a"</b> &amp; \N ]]> {{ x }} $(y) `z` |--> %%"""


def shop(cli: Workspace, label: str = "done") -> None:
    cli.dag(SHOP.replace("LABEL", repr(label)))


def svg_texts(svg: str) -> list[str]:
    return [element.text or "" for element in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_the_terminal_picture(cli: Workspace) -> None:
    shop(cli)
    assert cli("graph").out.splitlines() == [
        "shop (@daily)  8 tasks",
        "",
        "□    create → str  [setup]",
        "│",
        "├─●  ingest.files → list[str]  [Variable bucket]",
        "│ │    from create: str",
        "│ ≡  ingest.inner.parse → list[int]  [for each file]",
        "│ │    from ingest.files: each of list[str]",
        "│ ◆  summarize → Summary",
        "│ │    from ingest.inner.parse: list[int]",
        "│ ●  rebuild → str",
        "│ │    from summarize: when .mode == 'full', .rows: int",
        "│ ■  sh  [Shell]",
        "├─╯    from rebuild: str",
        "□    end  [teardown]",
        "       from create: str",
        "       after sh: done",
        "!    page  [on any failure]",
        "",
    ]


def edges_read_from(rows: list[str]) -> set[tuple[str, str]]:
    """Follow the lines as a reader would."""
    carried: dict[int, set[str]] = {}
    edges = set()
    for row in rows:
        cells = re.match("[ │─┼┤├╯╰╮╭┴┬●]*", row)[0][::2]
        joined = [index for index, cell in enumerate(cells) if cell not in " │─"]
        arriving = set().union(*(carried.get(index, ()) for index in joined))
        if "●" in cells:
            name = re.search(r"t\d+", row)[0]
            edges |= {(upstream, name) for upstream in arriving}
            carried[cells.index("●")] = {name}
        else:
            carried |= dict.fromkeys(joined, arriving)
        carried = {i: names for i, names in carried.items() if cells[i : i + 1] in [*"│┼┤├┬╮╭●"]}
    return edges


def test_the_lines_show_exactly_the_edges() -> None:
    for seed in range(200):
        chance = random.Random(seed)
        nodes: list[Node] = []
        for index in range(chance.randint(1, 20)):
            upstreams = chance.sample(nodes, min(len(nodes), chance.randint(0, 3)))
            edges = tuple(Edge(upstream.id, "data", "") for upstream in upstreams)
            nodes.append(Node(f"t{index}", f"t{index}", None, "task", "int", (), edges))
        rows = click.unstyle(lanes.draw([Picture("dag", "", nodes, [])])).splitlines()[2:]
        assert edges_read_from(rows) == {(e.upstream, n.id) for n in nodes for e in n.edges}, seed


def test_a_wide_fan_stays_narrow_and_a_tangle_becomes_a_list() -> None:
    def node(name: str, *upstreams: str) -> Node:
        return Node(name, name, None, "task", "", (), tuple(Edge(u, "data", "") for u in upstreams))

    names = [f"m{index}" for index in range(100)]
    fan = [node("start"), *(node(name, "start") for name in names), node("end", *names)]
    tangle = [*map(node, names), *(node(f"after_{name}", name) for name in names)]
    drawn = click.unstyle(lanes.draw([Picture("fan", "", fan, []), Picture("t", "", tangle, [])]))
    assert max(map(len, drawn.splitlines())) < 60
    assert drawn.count("Too tangled") == 1
    assert drawn.count("from m99") == 2


def test_svg_needs_no_system_graphviz_and_shows_everything(cli: Workspace, monkeypatch) -> None:
    shop(cli, AWKWARD)
    monkeypatch.setenv("PATH", "")
    assert cli("graph", "-o", "out/shop.svg") == (0, "wrote out/shop.svg\n", "")
    assert {
        *("shop (@daily)", "ingest", "inner", "parse", "for each file", "Shell", "teardown"),
        *("each of list[str]", "when .mode == 'full', .rows: int", "on any failure", AWKWARD),
    } <= set(svg_texts(Path("out/shop.svg").read_text()))


def test_dot_nests_groups(cli: Workspace) -> None:
    import pygraphviz

    shop(cli)
    cli("graph", "-o", "shop.dot")
    graph = pygraphviz.AGraph("shop.dot")
    ((inner,),) = (outer.subgraphs() for outer in graph.subgraphs())
    assert inner.nodes() == ["shop/ingest.inner.parse"]
    assert len(graph.edges()) == 7


def test_mermaid_keeps_labels_as_text(cli: Workspace) -> None:
    shop(cli, AWKWARD)
    cli("graph", "-o", "shop.mmd")
    text = Path("shop.mmd").read_text()
    assert text.startswith("flowchart TD\n")
    assert (
        len(re.findall("^ *subgraph ", text, re.M)) == len(re.findall("^ *end$", text, re.M)) == 2
    )
    (label,) = re.findall(r'-\.->\|"(.*)"\|', text)
    assert not set(label) & set('<>"`|&%{}$\\')
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == AWKWARD


@pytest.mark.parametrize("form", ["text", "mermaid", "markdown", "dot", "svg"])
def test_control_characters_never_reach_a_picture(cli: Workspace, form: str) -> None:
    shop(cli, "a\x1b[31m\1\nb\uffff")
    output = cli("graph", "--format", form)
    assert output.status == 0
    assert not set(output.out) & set("\x1b\1\uffff")
    assert form != "svg" or r"a\x1b[31m\x01\nb\uffff" in svg_texts(output.out)


def test_several_dags_share_a_picture_unless_one_is_chosen(cli: Workspace) -> None:
    shop(cli)
    cli("init", "more")
    titles = {"shop (@daily)", "sales (@daily)"}
    assert titles <= set(svg_texts(cli("graph", "--format", "svg").out))
    assert "shop" not in cli("graph", "--dag", "sales").out


@pytest.mark.parametrize("suffix", [".svg", ".dot", ".mmd", ".md", ".txt"])
def test_only_our_own_pictures_are_replaced(cli: Workspace, suffix: str) -> None:
    shop(cli)
    path = Path(f"picture{suffix}")
    assert [cli("graph", "-o", str(path)).status for _ in range(2)] == [0, 0]
    path.write_text(mine := f"My notes\n\nThe graph:\n\n{path.read_text()}")
    assert "did not write it" in cli("graph", "-o", str(path)).errors[0]
    assert path.read_text() == mine


def test_an_unknown_suffix_is_wrong_usage(cli: Workspace) -> None:
    output = cli("graph", "-o", "picture.png")
    assert output.status == 2
    assert ".svg" in output.err
