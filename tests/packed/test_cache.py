"""The cache of unpacked archives: private, bounded, and never in a half-written state."""

from __future__ import annotations

import os
import time
from pathlib import Path

import pytest

from dagwire._packed.launch import cache
from dagwire._packed.launch.cache import Cache, CacheError

SIZE = 300_000


@pytest.fixture(autouse=True)
def _own_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("DAGWIRE_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("DAGWIRE_CACHE_MB", "1")


def fill(folder: str) -> None:
    Path(folder, "data").write_bytes(os.urandom(SIZE))


def use(name: str, age: float = 0) -> None:
    with Cache("unpacked") as opened:
        entry = Path(opened.provide(f"project-{name}", SIZE, fill)).parent
    os.utime(entry / "in-use", (time.time() - age,) * 2)


def kept(base: Path) -> str:
    return "".join(sorted(path.stem[-1] for path in base.glob("unpacked/project-*")))


def test_the_least_recently_used_entries_make_room(tmp_path: Path) -> None:
    for age, name in zip(range(9, 0, -1), "abcadea", strict=False):
        use(name, age)
    assert kept(tmp_path) == "ade"


def test_an_entry_in_use_is_never_evicted(tmp_path: Path) -> None:
    with Cache("unpacked") as running:
        folder = running.provide("project-a", SIZE, fill)
        os.utime(Path(folder).with_name("in-use"), (0, 0))
        for age, name in zip(range(9, 0, -1), "bcdef", strict=False):
            use(name, age)
        assert kept(tmp_path) == "aef"
    use("g")
    assert kept(tmp_path) == "efg"


def test_entries_unused_for_a_week_go_and_other_files_stay(tmp_path: Path) -> None:
    use("a", age=cache.IDLE_SECONDS + 60)
    (tmp_path / "unpacked/notes").mkdir()
    use("b")
    assert (kept(tmp_path), (tmp_path / "unpacked/notes").exists()) == ("b", True)


def test_a_failed_fill_leaves_nothing(tmp_path: Path) -> None:
    def run_out(folder: str) -> None:
        fill(folder)
        raise OSError(28, "No space left on device")

    with pytest.raises(CacheError, match=r"No space left on device.*DAGWIRE_CACHE_DIR"):
        Cache("unpacked").provide("project-a", SIZE, run_out)
    assert os.listdir(tmp_path / "unpacked") == [".writer"]


def test_what_a_killed_process_left_is_not_used(tmp_path: Path) -> None:
    Cache("unpacked")
    (tmp_path / "unpacked/project-a.0/files/half").mkdir(parents=True)
    use("a")
    assert os.listdir(tmp_path / "unpacked/project-a.0/files") == ["data"]


def test_an_entry_that_a_power_cut_emptied_is_filled_again(tmp_path: Path) -> None:
    use("a")
    for name in ("in-use", "files/data"):
        (tmp_path / "unpacked/project-a.0" / name).write_bytes(b"")
    use("a")
    assert (tmp_path / "unpacked/project-a.0/files/data").stat().st_size == SIZE


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.unlink(),
        lambda data: data.write_bytes(bytes(SIZE)),
        lambda data: data.with_name("more").touch(),
        lambda data: data.with_name("folder").mkdir(),
        lambda data: data.rename(data.with_name("other")),
        lambda data: data.chmod(0o400),
        lambda data: (data.parents[1] / "in-use").unlink(),
        lambda data: (data.parents[1] / "checksum").unlink(),
    ],
)
def test_an_entry_that_changed_is_written_again(tmp_path: Path, change) -> None:
    use("a")
    data = tmp_path / "unpacked/project-a.0/files/data"
    before = data.read_bytes()
    time.sleep(0.02)  # A file's time moves in ticks.
    change(data)
    use("a")
    assert (os.listdir(data.parent), kept(tmp_path)) == (["data"], "a")
    assert data.read_bytes() not in (before, bytes(SIZE))


def test_bytecode_and_a_group_volume_change_nothing(tmp_path: Path) -> None:
    use("a")
    data = tmp_path / "unpacked/project-a.0/files/data"
    before = data.read_bytes()
    data.with_name("__pycache__").mkdir()
    mount_for_group(tmp_path)
    use("a")
    assert data.read_bytes() == before


def mount_for_group(volume: Path) -> None:
    """Do what Kubernetes does to a volume of a pod that has an `fsGroup`."""
    for path in (volume, *volume.rglob("*")):
        path.chmod(path.stat().st_mode | (0o2770 if path.is_dir() else 0o660))


def test_a_home_on_a_group_volume_is_used(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("DAGWIRE_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for _ in range(2):
        mount_for_group(tmp_path)
        assert Cache("unpacked").folder == f"{tmp_path}/dagwire/unpacked"


def test_a_changed_entry_stays_for_those_who_use_it() -> None:
    with Cache("unpacked") as first, Cache("unpacked") as second, Cache("unpacked") as third:
        shared = first.provide("libraries-a", SIZE, fill)
        assert second.provide("libraries-a", SIZE, fill) == shared
        Path(shared, "more").touch()
        assert os.listdir(third.provide("libraries-a", SIZE, fill)) == ["data"]
        assert sorted(os.listdir(shared)) == ["data", "more"]


def test_a_copy_that_is_held_alone_is_lent_again_only_afterwards() -> None:
    with Cache("unpacked") as first, Cache("unpacked") as second:
        folder = first.provide("project-a", SIZE, fill, alone=True)
        assert second.provide("project-a", SIZE, fill, alone=True) != folder
    with Cache("unpacked") as third:
        assert third.provide("project-a", SIZE, pytest.fail, alone=True) == folder


def test_an_old_copy_is_not_lent_where_a_cleaner_may_soon_take_it() -> None:
    with Cache("unpacked") as first:
        data = Path(first.provide("project-a", SIZE, fill, alone=True), "data")
    before = data.read_bytes()
    os.utime(data.parents[1] / "checksum", (time.time() - cache.FRESH_SECONDS,) * 2)
    with Cache("unpacked") as second:
        assert second.provide("project-a", SIZE, fill, alone=True) == str(data.parent)
    assert data.read_bytes() != before


def test_a_stuck_writer_does_not_hang_the_others(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(cache, "PATIENCE_SECONDS", 0)
    with pytest.raises(CacheError, match="another process has been writing"):
        Cache("unpacked").provide("project-a", SIZE, lambda folder: use("b"))


@pytest.mark.parametrize("mode", [0o770, 0o707, 0o1777, 0o2777])
def test_a_folder_open_to_others_is_refused(tmp_path: Path, mode: int) -> None:
    (tmp_path / "unpacked").mkdir()
    (tmp_path / "unpacked").chmod(mode)
    with pytest.raises(CacheError, match="open to other users"):
        Cache("unpacked")


def test_another_users_folder_is_refused(monkeypatch: pytest.MonkeyPatch) -> None:
    Cache("unpacked")
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(CacheError, match="open to other users"):
        Cache("unpacked")


def test_a_home_that_others_can_change_is_passed_over(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.delenv("DAGWIRE_CACHE_DIR")
    for variable, mode in (("XDG_CACHE_HOME", 0o755), ("TMPDIR", 0o1777)):
        (tmp_path / variable).mkdir()
        (tmp_path / variable).chmod(mode)
        monkeypatch.setenv(variable, str(tmp_path / variable))
    assert Cache("unpacked").folder == f"{tmp_path}/XDG_CACHE_HOME/dagwire/unpacked"

    (tmp_path / "XDG_CACHE_HOME").chmod(0o777)
    assert Cache("unpacked").folder == f"{tmp_path}/TMPDIR/dagwire-{os.geteuid()}/unpacked"

    (tmp_path / "TMPDIR").chmod(0o777)
    with pytest.raises(CacheError, match=r"can change .*XDG_CACHE_HOME.*can change .*TMPDIR"):
        Cache("unpacked")
