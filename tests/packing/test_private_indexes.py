"""A private package named like a public one: the bundle gets ours, or `pack` refuses.

The private index is a folder, or a server on loopback. Its `six` has a version that PyPI has too.
"""

import base64
import functools
import hashlib
import http.server
import threading

import pytest

from dagwire._problems import DagError
from dagwire_codegen.packing.dependencies import install_dependencies
from dagwire_codegen.packing.project import find_project
from dagwire_codegen.packing.worker import WorkerSpec
from tests.packing.projects import pyproject, wheel, write

FILE = "six-1.16.0-py3-none-any.whl"
NEEDS = "idna ; extra == 'more'\nRequires-Dist: dagwire\nRequires-Dist: never ; os_name == 'nt'"
OURS = wheel("six", {"six.py": "PRIVATE = 1"}, NEEDS, version="1.16.0")
HASH = hashlib.sha256(OURS).hexdigest()
FILES = f'files = [{{file = "{FILE}", hash = "sha256:{HASH}"}}]'
PACKAGE = 'name = "six"\nversion = "1.16.0"\n'
TOOL = '[[package]]\nname = "iniconfig"\nversion = "2.0.0"\nfiles = [{hash = "sha256:0"}]\n'
POETRY_SOURCE = '[package.source]\ntype = "legacy"\nurl = "INDEX"\nreference = "ours"\n'
PDM_SOURCE = '[[tool.pdm.source]]\nname = "ours"\nurl = "INDEX"'
DYNAMIC = "[project]\nname = 'a'\ndynamic = ['dependencies']\n[tool.poetry.dependencies]\nsix = '*'"
LOCKS = {
    "poetry": {"poetry.lock": f"{TOOL}[[package]]\n{PACKAGE}{FILES}\n{POETRY_SOURCE}"},
    "pdm": {
        "pdm.lock": f"{TOOL}[[package]]\n{PACKAGE}{FILES}",
        "pyproject.toml": pyproject("six", rest=PDM_SOURCE),
    },
    "pylock": {
        "pylock.toml": f"[[packages]]\n{PACKAGE}[[packages.wheels]]\nurl = 'INDEX/six/{FILE}'\n"
        f"upload-time = 2020-01-01T00:00:00Z\nhashes = {{sha256 = '{HASH}'}}"
    },
    "requirements": {
        "requirements.txt": "--index-url INDEX\n--extra-index-url https://pypi.org/simple\n"
        f"six==1.16.0 \\\r\n  --hash=sha256:{HASH}\r\n"
    },
}


@pytest.fixture
def index(tmp_path):
    page = f'<a href="{FILE}">{FILE}</a>'
    return write(tmp_path / "index", {f"six/{FILE}": OURS, "six/index.html": page})


@pytest.fixture
def install(tmp_path, index):
    def install(files, address=None):
        files = {"pyproject.toml": pyproject("six"), **files}
        address = address or index.as_uri()
        texts = {name: text.replace("INDEX", address) for name, text in files.items()}
        project = find_project(write(tmp_path / "project", texts), [])
        install_dependencies(project, WorkerSpec(), tmp_path / "out")
        assert (tmp_path / "out/six.py").read_text() == "PRIVATE = 1"
        names = {info.name.partition("-")[0] for info in (tmp_path / "out").glob("*.dist-info")}
        return names - {"msgspec"}

    return install


@pytest.mark.parametrize("kind", LOCKS)
def test_the_locked_source_is_used(install, kind):
    assert install(LOCKS[kind]) == {"six"}


@pytest.mark.parametrize("fault", ["altered", "missing"])
@pytest.mark.parametrize("kind", LOCKS)
def test_nothing_else_is_taken_in_its_place(install, index, kind, fault):
    if fault == "altered":
        write(index, {f"six/{FILE}": wheel("six", {"six.py": "OTHER = 1"}, version="1.16.0")})
    else:
        (index / "six").rename(index / "seven")
    with pytest.raises(DagError, match="uv cannot install"):
        install(LOCKS[kind])


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "-i INDEX\n--extra-index-url https://pypi.org/simple\nsix==1.16.0"},
        {"requirements.txt": "-r more/base.txt", "more/base.txt": "--extra-index-url INDEX\nsix"},
        {"requirements.txt": "-i INDEX\nsix", "pyproject.toml": pyproject("six", rest=PDM_SOURCE)},
        {"requirements.lock": f"-e file:.\n../index/six/{FILE}"},
        {"requirements.txt": f"six @ INDEX/six/{FILE}"},
        {"pip.conf": "[global]\nindex-url = INDEX\nextra-index-url = https://pypi.org/simple"},
        {"pip.conf": "[global]\nno-index = true\nfind-links = INDEX/six"},
    ],
)
def test_sources_without_hashes_are_used_too(install, files, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "project/pip.conf"))
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    assert install(files) == {"six"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pyproject.toml": pyproject("six", rest=PDM_SOURCE)}, "does not read the package"),
        ({"poetry.lock": f"[[package]]\n{PACKAGE}{POETRY_SOURCE}"}, "no hash for six"),
        ({"pyproject.toml": PDM_SOURCE, "requirements.txt": "six"}, "does not read the package"),
        ({**LOCKS["poetry"], "pyproject.toml": DYNAMIC}, "without Poetry's build backend"),
        ({"pylock.toml": f"[[packages]]\n{PACKAGE}marker = '?'", "pyproject.toml": ""}, "marker"),
        ({"poetry.lock": TOOL}, "asks for six, which is not what poetry.lock has"),
        ({"poetry.lock": "[[package]]\nname = 'six'"}, "cannot read poetry.lock"),
        ({**LOCKS["poetry"], "pyproject.toml": pyproject("six>1.16")}, "run `poetry lock`"),
        ({**LOCKS["poetry"], "pyproject.toml": pyproject("six[more]")}, "six asks for idna"),
        ({"requirements.txt": "-e git+INDEX/six.git"}, "cannot tell which package"),
    ],
)
def test_what_cannot_be_honoured_is_refused(install, files, message):
    with pytest.raises(DagError, match=message):
        install(files)


def test_extras_and_markers_lead_through_the_lock(install):
    idna = '[[package]]\nname = "idna"\nversion = "{}"\nmarkers = "os_name {} \'nt\'"\n'
    lock = LOCKS["poetry"]["poetry.lock"] + idna.format("3.6", "==") + idna.format("3.7", "!=")
    declared = pyproject("six[more]", "unlocked ; os_name == 'nt'")
    assert install({"poetry.lock": lock, "pyproject.toml": declared}) == {"six", "idna"}


class Guarded(http.server.SimpleHTTPRequestHandler):
    def send_head(self):
        if self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:made-up').decode()}":
            return super().send_head()
        return self.send_error(401)

    def log_message(self, *arguments):
        pass


def test_an_index_gets_its_login_and_no_error_shows_it(install, index, tmp_path, monkeypatch):
    handler = functools.partial(Guarded, directory=index)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        with pytest.raises(DagError) as caught:
            install(LOCKS["poetry"], f"http://wrong-token@{host}")
        assert "wrong-token" not in str(caught.value)
        (tmp_path / "out").rename(tmp_path / "refused")
        monkeypatch.setenv("UV_INDEX_OURS_USERNAME", "me")
        monkeypatch.setenv("UV_INDEX_OURS_PASSWORD", "made-up")
        assert install(LOCKS["poetry"], f"http://{host}") == {"six"}
        server.shutdown()


def test_an_index_that_refuses_the_login_is_not_passed_over(install, index, monkeypatch):
    handler = functools.partial(Guarded, directory=index)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"http://127.0.0.1:{server.server_port}")
            with pytest.raises(DagError, match="401 Unauthorized"):
                install({})
        finally:
            server.shutdown()


def test_a_partial_mirror_does_not_force_an_old_version(install, tmp_path, monkeypatch):
    def index_of(folder, *wheels):
        files = {}
        for name, version, source, needs in wheels:
            file, page = f"{name}-{version}-py3-none-any.whl", f"{name}/index.html"
            files[f"{name}/{file}"] = wheel(name, {f"{name}.py": source}, needs, version=version)
            files[page] = files.get(page, "") + f'<a href="{file}">{file}</a>'
        return write(tmp_path / folder, files).as_uri()

    mirror = index_of("mirror", ("driver", "1", "", ""))
    old, new = ("six", "1", "OLD = 1", ""), ("six", "2", "PRIVATE = 1", "driver>=2")
    full = index_of("full", old, new, ("driver", "2", "", ""))
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{mirror} {full}")
    assert install({}) == {"six", "driver"}
