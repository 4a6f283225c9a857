"""The cache of a project's compiled modules."""

import sys

import pytest

from dagwire_codegen.discovery.compiled import CompiledModules


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("DAGWIRE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    return tmp_path / "compiled"


def test_an_edit_is_compiled_again_and_replaces_the_old_code(folder) -> None:
    for number in (1, 2, 2, 1):
        assert number in CompiledModules().code(b"x = %d" % number, "/a.py").co_consts
    assert len(list(folder.iterdir())) == 1


def test_an_unchanged_module_is_not_written_again(folder) -> None:
    CompiledModules().code(b"x = 1", "/a.py")
    (file,) = folder.iterdir()
    written = file.stat().st_ino
    assert CompiledModules().code(b"x = 1", "/a.py").co_filename == "/a.py"
    assert file.stat().st_ino == written


@pytest.mark.parametrize("kept", [0, 8, 20])
def test_a_file_that_was_cut_short_is_compiled_again(folder, kept) -> None:
    whole = CompiledModules().code(b"x = 1", "/a.py")
    (file,) = folder.iterdir()
    file.write_bytes(file.read_bytes()[:kept])
    assert CompiledModules().code(b"x = 1", "/a.py") == whole


def test_it_works_without_a_cache(monkeypatch) -> None:
    monkeypatch.setenv("DAGWIRE_CACHE_DIR", "not-absolute")
    assert 1 in CompiledModules().code(b"x = 1", "/a.py").co_consts
