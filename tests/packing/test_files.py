"""Which of a project's files go into a bundle."""

from __future__ import annotations

import json
import os
import random
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest

from dagwire._problems import DagError
from dagwire_codegen.packing.contents import MAX_BYTES, Reason, choose_files, copy_files
from tests.packing.conftest import Worker
from tests.packing.projects import dag, dagwire, pack, pyproject, refusal, write


def create(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def git(folder: Path, *arguments: object, check: bool = True) -> str:
    settings = ["user.name=a", "user.email=a@example.com", "protocol.file.allow=always"]
    command = ["git", *(f for each in settings for f in ("-c", each)), *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=check, capture_output=True, text=True).stdout


def settings(**patterns: list[str]) -> str:
    return "[tool.dagwire]\n" + "".join(f"{key} = {value}\n" for key, value in patterns.items())


def copied(project: Path, destination: Path) -> set[str]:
    copy_files(project, choose_files(project), destination)
    files = [file for file in destination.rglob("*") if file.is_file()]
    return {file.relative_to(destination).as_posix() for file in files}


def test_what_git_ignores_stays_out(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    repository, project = tmp_path / "repository", tmp_path / "repository/team/project"
    names = "a.py a.log keep.log top.txt sub/top.txt sub/a.csv b.csv data/x a.mine a.local out/keep"
    create(project, dict.fromkeys(names.split(), ""))
    subprocess.run(["git", "init", "-q", repository], check=True)
    rules = {
        ".gitignore": "*.log\n/team/project/data/\n",
        ".git/info/exclude": "*.local\n",
        "team/project/.gitignore": "\ufeff!keep.log\r\n/top.txt\r\nout/\r\n!out/keep\r\n",
        "team/project/sub/.gitignore": "*.csv\n",
    }
    create(repository, rules)
    create(tmp_path, {"config/git/ignore": "*.mine\n"})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("HOME", str(tmp_path))

    command = ["git", "ls-files", "--others", "--exclude-standard"]
    by_git = set(subprocess.check_output(command, cwd=project, text=True).split())
    expected = {"a.py", "keep.log", "sub/top.txt", "b.csv"}
    assert by_git - {".gitignore", "sub/.gitignore"} == expected
    assert copied(project, tmp_path / "copy") == expected


def test_secrets_and_environments_stay_out_without_git(tmp_path: Path) -> None:
    names = (
        "a.py .env .env.prod sub/.env prod.env .aws/keys env/pyvenv.cfg env/b.py a.key sql/a.sql"
    )
    create(tmp_path / "project", {**dict.fromkeys(names.split(), ""), ".gitignore": "*.key\n!.env"})
    assert copied(tmp_path / "project", tmp_path / "copy") == {"a.py", "sql/a.sql"}


def test_a_project_inside_an_ignored_folder_is_packed(tmp_path: Path) -> None:
    create(tmp_path, {".gitignore": "*\n", "scratch/project/a.py": ""})
    git(tmp_path, "init")
    assert copied(tmp_path / "scratch/project", tmp_path / "copy") == {"a.py"}


def test_a_folder_too_large_to_be_a_project_is_refused_before_copying(tmp_path: Path) -> None:
    create(tmp_path, {"home/a.py": "", "home/films/long": ""})
    os.truncate(tmp_path / "home/films/long", MAX_BYTES + 1)
    with pytest.raises(DagError, match="passes that at films/long"):
        choose_files(tmp_path / "home")


def test_links_are_followed_but_not_in_circles(tmp_path: Path) -> None:
    create(tmp_path, {"shared/lib.py": "", "project/a.py": ""})
    (tmp_path / "project/shared").symlink_to(tmp_path / "shared")
    (tmp_path / "project/loop").symlink_to(tmp_path / "project")
    (tmp_path / "project/dangling").symlink_to(tmp_path / "nothing")
    assert copied(tmp_path / "project", tmp_path / "copy") == {"a.py", "shared/lib.py"}


def test_a_task_finds_the_projects_packages_data_and_scripts(
    tmp_path: Path, worker: Worker
) -> None:
    body = """
        import pathlib, subprocess
        from company import RATE
        top = pathlib.Path(__file__).parents[2]
        return [RATE, (top / "q.sql").read_text(), subprocess.getoutput(str(top / "tool"))]
    """
    files = {
        "pyproject.toml": pyproject(),
        "dags/team/__init__.py": "",
        "dags/team/sales.py": dag(body, module=".sales"),
        "src/company/__init__.py": "RATE = 2",
        "q.sql": "select 1",
        "tool": "#!/bin/sh\necho ran",
    }
    write(tmp_path, files).joinpath("tool").chmod(0o755)
    assert worker.task(pack(tmp_path / "dags")).result == [2, "select 1", "ran"]


def test_build_output_stays_out_but_not_data_of_that_name(tmp_path: Path) -> None:
    create(tmp_path / "project", dict.fromkeys(["build/a", "dist/a", "sql/build/a"], ""))
    assert copied(tmp_path / "project", tmp_path / "copy") == {"sql/build/a"}


def test_the_project_knows_its_own_version_and_dagwires(tmp_path: Path, worker: Worker) -> None:
    top = "from importlib.metadata import version; ALL = version('Sales-Dags'), version('dagwire')"
    settings = pyproject().replace('"sales"', '"sales.dags"')
    files = {"sales.py": dag("return ALL", top=top), "pyproject.toml": settings}
    assert worker.task(pack(write(tmp_path, files))).result == ["1", version("dagwire")]


NAMES = ["a", "b.csv", "B.CSV", "c d", "é.log", "#e", "!f", "[g]", "data", "h*"]
RULES = [*NAMES, "*.csv", "*", "?", "[a-c]*", "\\#e", "\\!f", "\\[g]", "**", "*.log ", "[", "d*a"]


def random_rules(draw: random.Random) -> str:
    def rule() -> str:
        body = "/".join(draw.choices(RULES, k=draw.choice([1, 1, 1, 2])))
        return draw.choice(["", "", "!", "/", "**/", "!/"]) + body + draw.choice(["", "", "/"])

    return draw.choice(["\n", "\r\n"]).join(rule() for _ in range(draw.randrange(4)))


@pytest.mark.parametrize("seed", range(int(os.environ.get("DAGWIRE_TEST_SEEDS", 30))))
def test_the_files_are_exactly_those_that_git_would_commit(
    seed: int, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    draw = random.Random(seed)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    create(tmp_path, {"git/ignore": random_rules(draw), "main/first": ""})
    top, kind = tmp_path / "main", draw.choice(["repository", "worktree", "no git"])
    if kind != "no git":
        git(top, "init")
        git(top, "commit", "--allow-empty", "-m", "first")
        create(top, {".git/info/exclude": random_rules(draw)})
    if kind == "worktree":
        git(top, "worktree", "add", top := tmp_path / "linked")
    project = top if kind == "no git" else draw.choice([top, top / "team"])
    create(project, {"dag.py": "", "data/a": "", "data/b.csv": ""})
    for _ in range(25):
        path = project.joinpath(*draw.choices(NAMES, k=draw.randint(1, 3)))
        if not (path.exists() or any(parent.is_file() for parent in path.parents)):
            create(path.parent, {path.name: ""})
    files = sorted(path for path in project.rglob("*") if ".git" not in path.parts)
    files, folders = [*filter(Path.is_file, files)], [*filter(Path.is_dir, files)]
    for folder in sorted({top, project, *draw.choices(folders, k=2)}):
        create(folder, {".gitignore": random_rules(draw)})
    links = {project / f"link{number}": draw.choice(files + folders) for number in range(3)}
    for link, target in links.items():
        link.symlink_to(target)
    if kind != "no git":
        git(project, "--literal-pathspecs", "add", "-f", "dag.py", *draw.sample(files, 3))

    chosen = set(choose_files(project).files)

    # The reference is what `git add` really stages, with each link replaced by its target.
    git(top, "init")
    git(top, "add", "--all")
    staged = {project / name for name in git(project, "ls-files", "-z").split("\0") if name}
    expected = staged - set(links)
    for link in staged & set(links):
        behind = [path for path in staged if path.is_relative_to(links[link])]
        expected |= {link / path.relative_to(links[link]) for path in behind}
    assert {project / name for name in chosen} == {
        path for path in expected if path.name != ".gitignore"
    }


def test_a_submodule_answers_for_itself_and_a_missing_one_is_refused(tmp_path: Path) -> None:
    create(tmp_path, {"lib/a.csv": "", "lib/.gitignore": "*.log", "p/.gitignore": "*.csv"})
    for folder in (tmp_path / "lib", tmp_path / "p"):
        git(folder, "init")
        git(folder, "add", "--all")
        git(folder, "commit", "-m", "first")
    project = tmp_path / "p"
    git(project, "submodule", "add", tmp_path / "lib", "lib")
    create(project, {"lib/b.log": "", "lib/new.csv": ""})
    assert [name for name in choose_files(project).files if ".git" not in name] == [
        "lib/a.csv",
        "lib/new.csv",
    ]
    git(project, "submodule", "deinit", "--force", "lib")
    with pytest.raises(DagError, match=r"(?s)git tracks lib, which .* `git submodule update"):
        choose_files(project)
    create(project, {"pyproject.toml": settings(exclude=["lib"])})
    assert choose_files(project).left_out == {"lib/": Reason.EXCLUDED}


def test_what_a_sparse_checkout_lacks_is_refused_unless_excluded(tmp_path: Path) -> None:
    create(tmp_path, dict.fromkeys(["a.py", "gone.py", "more/b.py", ".github/ci.yml"], ""))
    git(tmp_path, "init")
    git(tmp_path, "add", "--all")
    git(tmp_path, "commit", "-m", "first")
    git(tmp_path, "sparse-checkout", "set", "--cone", "other")
    (tmp_path / "gone.py").unlink()
    with pytest.raises(DagError, match=r"(?s)git tracks more, which .* `git sparse-checkout add`"):
        choose_files(tmp_path)
    create(tmp_path, {"pyproject.toml": settings(exclude=["more/"])})
    assert choose_files(tmp_path).files == ["a.py", "pyproject.toml"]


def test_what_git_tracks_goes_in_even_from_a_hook(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    tracked = [".sqlfluff", "build/a.sql", "rules/a.csv"]
    create(tmp_path, {**dict.fromkeys([*tracked, ".env", "b.csv"], ""), ".gitignore": "*.csv"})
    git(tmp_path, "init")
    git(tmp_path, "add", "-f", ".env", *tracked)
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "another"))
    assert choose_files(tmp_path).files == tracked


def test_without_the_git_program_only_a_folder_with_no_rules_is_packed(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("PATH", "")
    create(tmp_path, {"sql/a.sql": "", ".venv/.gitignore": "*"})
    assert choose_files(tmp_path).files == ["sql/a.sql"]
    create(tmp_path, {"sql/.gitignore": "*"})
    with pytest.raises(DagError, match="install git"):
        choose_files(tmp_path)


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ({}, "a.py tests/a.py tests/b.sql"),
        ({"exclude": ["tests"]}, "a.py"),
        ({"exclude": ["/a.py", "**/*.sql"]}, "tests/a.py"),
        ({"exclude": ["tests/"], "include": ["tests/b.sql"]}, "a.py tests/b.sql"),
        ({"exclude": ["tests", "big"], "include": ["data"]}, "a.py data/a.csv"),
        ({"exclude": ["*.py", "*.sql"], "include": ["*.csv"]}, "data/a.csv data/big/b.csv"),
        ({"exclude": ["tests/**"], "include": [".env", "./data/*.csv"]}, ".env a.py data/a.csv"),
    ],
)
def test_include_and_exclude_adjust_gits_answer(
    tmp_path: Path, patterns: dict[str, list[str]], expected: str
) -> None:
    names = "a.py .env tests/a.py tests/b.sql data/a.csv data/.env data/big/b.csv .venv/c.csv"
    create(tmp_path, dict.fromkeys(names.split(), ""))
    create(tmp_path, {".gitignore": "data\n*.toml", "pyproject.toml": settings(**patterns)})
    assert choose_files(tmp_path).files == expected.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (settings(include=["gone.csv"]), r"toml:2:\d+: .* matches no file"),
        (settings(includes=["a"]), "did you mean 'include'"),
        (settings(include=["../a"]), "inside the project"),
        ("[tool.dagwire]\nexclude = 'a'", "must be a list"),
    ],
)
def test_a_bad_pattern_is_refused(tmp_path: Path, text: str, message: str) -> None:
    create(tmp_path, {"pyproject.toml": text})
    with pytest.raises(DagError, match=message):
        choose_files(tmp_path)


KEY = "-----BEGIN PRIVATE " + "KEY-----"


def notebook(source: str, output: str) -> bytes:
    outputs = [{"output_type": "execute_result", "data": {"text/plain": [output]}}]
    cell = {"cell_type": "code", "source": source.splitlines(keepends=True), "outputs": outputs}
    return json.dumps({"cells": [cell]}).encode()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("id_ed25519", b""),
        ("secrets.yaml", b"shop: words"),
        ("notes.md", f"{KEY}\r\nMIIEvQ".encode()),
        ("wide", f"{KEY}\nMIIEvQ".encode("utf-16")),
        ("late.csv", b"," * (2**20 - 20) + f"{KEY}\nMIIEvQ".encode()),
        ("keys.py", f'KEY = "{KEY}\\n{"M" * 64}"'.encode()),
        ("robot.json", b'{"type": "service_account", "private_key": "made-up"}'),
        ("settings", b"\xef\xbb\xbfDB_PASSWORD=made-up\r\n"),
        ("profiles.yml", b"prod:\n  password: madeup123\n"),
        ("airflow.cfg.bak", b"[core]\nfernet_key = made-up\n"),
        ("db.ini", b"url = postgresql://etl:made-up@db/sales"),
        ("a-1.dist-info/METADATA", b"Requires-Dist: b @ https://me:made-up@host/b.whl\n\nProse"),
        ("commented.yml", b"password: madeup123  # production"),
        ("commented.sh", b"export DB_PASSWORD='made-up' # production"),
        ("my.cnf", b"[client]\npassword = madeup123"),
        ("dsn.toml", b"dsn = 'host=db password=madeup123 dbname=sales'"),
        ("ci.py", b"TOKEN = 'ghp_" + b"a" * 36 + b"'"),
        ("call.py", b"connect(user='etl', password='horsebattery')"),
        ("named.py", b"\xef\xbb\xbfDB_PASSWORD: str = 'Summer2024!'\r\n"),
        ("default.py", b"os.getenv('SHOP_API_KEY', '0a1b2c3d4e5f6a7b8c')"),
        ("entry.py", b"LOGIN = {'password': 'madeup123'}"),
        ("url.py", b"create_engine('postgresql://etl:made-up@db/sales')"),
        ("formatted.py", b"URL = f'postgresql://{user}:made-up@{host}/sales'"),
        ("joined.py", b"URL = 'postgresql://etl:made-up@' + host"),
        ("odbc.py", b"connect(f'SERVER={host};UID=etl;PWD=madeup123;')"),
        ("shell.py", b"run('PGPASSWORD=madeup123 psql')"),
        ("header.py", b"HEADERS = {'Authorization': 'Bearer 0a1b2c3d4e5f6a7b8c'}"),
        ("uuid.py", b"HEADERS = {'X-API-Key': '0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f'}"),
        ("fallback.py", b"DB_PASS = os.getenv('P') or 'Summer-2024'"),
        ("variable.py", b"Variable.get('db_password', default='madeup123')"),
        ("keyword.py", b"def connect(*, host, password=SecretStr('madeup123')): ..."),
        ("bytes.py", b"SECRET_KEY = b'0a1b2c3d4e5f6a7b8c'"),
        ("role.sql", b"CREATE ROLE etl WITH LOGIN PASSWORD 'horsebattery';"),
        ("lower.sql", b"alter role etl with\r\n  password 'horsebattery';"),
        ("mysql.sql", b"CREATE USER etl IDENTIFIED WITH native BY 'made-up';"),
        ("oracle.sql.j2", b"CREATE USER {{ user }} IDENTIFIED BY horsebattery;"),
        ("login.sql", b"CREATE LOGIN etl WITH PASSWORD = N'Horse&battery9';"),
        ("stage.sql", b"COPY INTO t CREDENTIALS=(AWS_KEY_ID='a' AWS_SECRET_KEY='made/up+123');"),
        ("redshift.sql", b"COPY t FROM 's3://b' SECRET_ACCESS_KEY 'made/up+abc';"),
        ("inline.py", b"run(f\"CREATE ROLE {name} PASSWORD 'horsebattery'\")"),
        ("element.xml", b"<server><password>horsebattery</password></server>"),
        ("site.xml", b"<name>javax.jdo.ConnectionPassword</name>\n<value>madeup123</value>"),
        ("bean.xml", b'<property name="password" value="madeup123"/>'),
        ("attribute.xml", b'<Resource username="etl" password="madeup123"/>'),
        ("pod.yaml", b"env:\n- name: DB_PASSWORD\n  value: madeup123\n"),
        ("db.properties", b"spring.datasource.password=horsebattery\n"),
        ("plain.ini", b"[db]\r\npassword = horsebattery\r\n"),
        ("number.yml", b"password: 73737373"),
        ("fetch.sh", b"curl -s -u etl:made-up https://host/a"),
        ("dump.sh", b"mysqldump -u etl -pmade-up sales"),
        ("load.R", b'dbConnect(drv, password = "horsebattery")'),
        ("pair.py", b"get(url, auth=('etl', 'horsebattery'))"),
        ("session.py", b"WORD = 'made-up'\nsession.auth = (user, WORD)"),
        ("basic.py", b"get(url, auth=HTTPBasicAuth('etl', 'horsebattery'))"),
        ("mail.py", b"server.login(user, 'horsebattery')"),
        ("driver.py", b"pymysql.connect(host, 'etl', 'Summer2024')"),
        ("both.py", b"user, password = 'etl', 'horsebattery'"),
        ("flags.py", b"run(['load', '--password', 'madeup123'])"),
        ("comment.py", b"# connect(password='madeup123')"),
        ("cell.ipynb", notebook("%time\nconnect(password='horsebattery')", "")),
        ("command.ipynb", notebook("!psql postgresql://etl:made-up@db", "")),
        ("output.ipynb", notebook("settings", "{'password': 'madeup123'}")),
        ("slack.py", b"'https://hooks.slack.com/services/T00000000/B00000000/" + b"aB3" * 8 + b"'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_credential_goes_in_only_by_name(tmp_path: Path, name: str, content: bytes) -> None:
    write(tmp_path, {f"conf/{name}": content, "pyproject.toml": settings(include=["conf", "*"])})
    with pytest.raises(DagError, match=f"conf/{name} holds a"):
        choose_files(tmp_path)
    create(tmp_path, {"pyproject.toml": settings(include=[f"conf/{name}"])})
    assert f"conf/{name}" in choose_files(tmp_path).files


PYTHON_WITHOUT_PASSWORDS = """
"Reads postgresql://etl:abc123def@db/sales."
PASSWORD, LABELS = "password", {"password": "Passwort"}
DB_PASSWORD = "snowflake_password_v2"
SECRET = "projects/123456/secrets/s3-prod-2"
connect(password="{{ conn.db.password }}", next_page_token="0a1b2c3d4e5f6a7b8c")
connect(f"postgresql://{user}:{password}@db", "postgresql://%s:%s@db", password=os.environ["P"])
connect("jdbc:sqlserver://db:1433;user=etl@corp", "https://api:8443?owner=ann@corp.com")
run("docker://python:3.12-slim@sha256:0a1b", f"PWD={word};", env={"PWD": "/srv/airflow3"})
start(ClientRequestToken="0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f", first_pass="utf8mb4")
get(url, auth=(user, word)), HTTPBasicAuth("me", os.environ["P"]), connect("db-1", "etl_2024")
"""


def test_what_only_speaks_of_credentials_goes_in(tmp_path: Path) -> None:
    files = {
        "alembic/env.py": f"PASSWORD = settings.password\nassert key.startswith('{KEY}')",
        "acme-1.dist-info/METADATA": "Name: acme\n\nRun it:\nexport DB_PASSWORD=madeup123",
        "ca.pem": "-----BEGIN CERTIFICATE-----\nMIIE",
        "jdbc.yml": "url: jdbc:sqlserver://db:1433;user=etl@corp",
        "labels.json": '{"password": "Password", "private_key": "", "nextPageToken": "abcd1234"}',
        "masking.yml": "a:\n  password: sha256\nb:\n  password: redact\nc:\n  pwd: varchar255\n",
        "masking_too.sql": f"UPDATE users SET password = 'removed' WHERE token = '0x{'aB3d' * 10}'",
        "names.py": PYTHON_WITHOUT_PASSWORDS,
        "profiles.yml": "password: \"{{ env_var('DB_PASSWORD_2') }}\"",
        "queries.sql": "SELECT token = t.sha256_of_2; CREATE ROLE a PASSWORD '{{ params.word }}'",
        "read.ipynb": notebook("connect(password=getpass())", "Password: ").decode(),
        "requirements.txt": "--index-url https://me:${TOKEN}@host/simple\ngit+ssh://git@host/a",
        "run.sh": "export DB_PASSWORD=$1",
        "test_db.py": "connect(password='madeup123')",
        "tests/unit/fakes.py": "connect(password='madeup123')",
    }
    create(tmp_path, files)
    assert choose_files(tmp_path).files == sorted(files)


def test_a_link_does_not_hide_the_name_of_a_credential(tmp_path: Path) -> None:
    create(tmp_path, {"home/.pgpass": "db:5432:sales:etl:made-up", "project/a.py": ""})
    (tmp_path / "project/logins").symlink_to(tmp_path / "home/.pgpass")
    with pytest.raises(DagError, match="logins holds a login"):
        choose_files(tmp_path / "project")


def test_pack_lists_and_names_what_it_leaves_out(tmp_path: Path) -> None:
    files = {
        "sales.py": dag("return open('z.csv').read()"),
        ".gitignore": "*.csv",
        "pip.conf": "[global]\nindex-url = https://me:made-up@host/simple",
        **dict.fromkeys([".env", "z.csv", *(f"{number}.csv" for number in range(12))], ""),
    }
    listed = dagwire("pack", write(tmp_path, files), "--list", "--outdir", tmp_path / "dist")
    assert listed.stdout.split() == ["sales.py", "sales_ref.py"]
    assert "left out (ignored by git): 11.csv" in listed.stderr
    assert not (tmp_path / "dist").exists()

    output = dagwire("pack", tmp_path, "--outdir", tmp_path / "dist").output
    assert "left out (may hold credentials): .env, pip.conf\n" in output
    assert "left out (ignored by git): z.csv, 0.csv" in output

    create(tmp_path, {".gitignore": "sales.py"})
    assert "sales.py has Dags, but it stays out" in refusal(tmp_path)


def test_a_git_lfs_pointer_is_not_packed_as_data(tmp_path: Path) -> None:
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    create(tmp_path, {"rates.csv": pointer})
    with pytest.raises(DagError, match=r"rates\.csv is only a Git LFS pointer"):
        choose_files(tmp_path)
    create(tmp_path, {"pyproject.toml": settings(exclude=["*.csv"])})
    assert choose_files(tmp_path).files == ["pyproject.toml"]
