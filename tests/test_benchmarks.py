"""How the benchmark's results reach the performance page."""

from benchmarks import page
from benchmarks.registry import all_rows
from benchmarks.results import Result, Sample


def test_a_result_gives_medians_spread_sample_sizes_and_the_ratio():
    ours, stock = Sample("ours", [10, 30, 20]), Sample("stock", [50])
    assert Result("case", ours, stock).cells() == [
        *("case", "20 ms (10 to 30, n=3)", "stock: 50 ms (n=1)", "2.5x faster")
    ]
    assert Result("case", stock, ours, "MB").cells()[-1] == "2.5x more"


def test_a_row_replaces_only_its_own_section(tmp_path):
    path, rows = tmp_path / "performance.md", all_rows()
    path.write_text("# Performance\n\nWritten by hand.\n")
    for name, value in (("parse", 1), ("run", 2), ("parse", 3)):
        page.update(path, rows[name], [Result(f"{name} case", Sample("", [value]))], rows)
    text = path.read_text()
    assert text.startswith("# Performance\n\nWritten by hand.\n")
    assert [line for line in text.splitlines() if " case " in line] == [
        *("| run case | 2 ms (n=1) |", "| parse case | 3 ms (n=1) |")
    ]
