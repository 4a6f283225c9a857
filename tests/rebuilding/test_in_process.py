"""`Bundle`, `testing.run` and `to_dag` refuse a Dag that changes between builds."""

import os
import socket
import sys
import time
import uuid

import pytest

from dagwire import Bundle, DagError, testing

FLOW = """
import os, pathlib, random, socket, time, uuid
from flow_ref import FlowRef
{before}
@Builder.Dag({options})
class Flow:
    @Builder.Task
    def load(self, given: Any) -> None: ...
    @wiring
    def flow(f: FlowRef) -> None:
        f.load({argument})
{after}
"""
ENTRY = "from dagwire.airflow import to_dag\n"


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DAGWIRE_CACHE_DIR", str(tmp_path / "cache"))


def flow(argument="1", options="", before="", after=""):
    return FLOW.format(argument=argument, options=options, before=before, after=after)


def to_dag(dag):
    from dagwire.airflow import to_dag

    return to_dag(dag)


def refusal(project, call):
    with pytest.raises(DagError) as caught:
        call()
    (problem,) = caught.value.problems
    return problem.message, project.source.splitlines()[problem.span.line - 1].strip()


@pytest.mark.parametrize("way_in", [Bundle, testing.run, to_dag])
@pytest.mark.parametrize(
    ("written", "words", "line"),
    [
        ({"options": "start_date=datetime.now(UTC)"}, "from the clock", "@Builder.Dag("),
        ({"argument": "YEAR", "before": "YEAR = time.strftime('%Y')"}, "the clock", "f.load("),
        ({"argument": "str(uuid.uuid4())"}, "differently in each build", "f.load("),
        ({"argument": "numpy.random.rand()", "before": "import numpy"}, "differently", "f.load("),
        ({"options": "schedule='0 25 * * *'"}, "not valid cron", "@Builder.Dag("),
    ],
)
def test_every_way_in_refuses_the_same(project, way_in, written, words, line):
    module = project.load(flow(**written))
    message, at = refusal(project, lambda: way_in(module.Flow))
    assert words in message
    assert at.startswith(line)


@pytest.mark.parametrize(
    "argument", ["date.today().weekday() == 3", "date.today().month == 9", "random.random() < 0.5"]
)
def test_what_seldom_differs_is_found(project, argument):
    module = project.load(flow(argument))
    assert "the argument 'given'" in refusal(project, lambda: Bundle(module.Flow))[0]


def test_a_clock_that_does_not_reach_the_dag_passes(project):
    before = "START = datetime.now(UTC)\nSTART = datetime(2026, 1, 1, tzinfo=UTC)"
    module = project.load(flow(options="start_date=START", before=before))
    assert testing.run(module.Flow).state == "success"


def test_a_tests_own_patch_is_not_taken_for_a_change(project):
    module = project.load(flow("LIMIT", before="LIMIT = 1"))
    module.LIMIT = 2
    assert testing.run(module.Flow).state == "success"


def test_no_side_effect_is_made_twice_or_under_the_wrong_date(project):
    before = """
HERE = pathlib.Path(__file__).parent
with open(HERE / "imports.log", "a") as log: log.write("once")
for old in HERE.glob("*.csv"):
    if old.stat().st_mtime < time.time() - 86400: old.unlink()
os.system(f"printf once >> '{HERE}/programs.log'")
"""
    (kept := project.folder / "fresh.csv").touch()
    Bundle(project.load(flow(before=before)).Flow)
    assert kept.exists()
    assert [log.read_text() for log in project.folder.glob("*.log")] == ["once", "once"]


@pytest.mark.parametrize(
    ("after", "words"),
    [
        ("dag = to_dag(Flow, end_date=datetime.now(UTC))", "end_date is made from the clock"),
        ("to_dag(Flow)\nto_dag(FlowRef.build(id=f'f{uuid.uuid4()}'))", "the Dag's id comes out"),
    ],
)
def test_a_dag_file_is_refused_as_it_is_imported(project, after, words):
    message, line = refusal(project, lambda: project.load(flow(after=ENTRY + after)))
    assert words in message
    assert line == after.splitlines()[-1]


def test_a_refused_dag_is_refused_at_the_next_parse_too(project):
    project.write(flow("date.today().year", after=ENTRY + "to_dag(Flow)"))
    assert refusal(project, project.load) == refusal(project, project.load)


def test_a_trial_that_hangs_is_given_up(project, monkeypatch):
    monkeypatch.setattr("dagwire._rebuilding.forking._SECONDS_FOR_ALL", 0.2)
    wait = "until = time.time() + 0.001\nwhile time.time() < until: pass"
    assert testing.run(project.load(flow(before=wait)).Flow).state == "success"


@pytest.mark.skipif(not os.path.exists("/proc/self/syscall"), reason="the system does not say")
def test_a_trial_that_waits_for_a_thread_of_its_parent_is_given_up_at_once(project, monkeypatch):
    monkeypatch.setattr("dagwire._rebuilding.forking._SECONDS_FOR_ALL", 120)
    wait = f"import threading\nif os.getpid() != {os.getpid()}: threading.Event().wait()"
    began = time.monotonic()
    assert testing.run(project.load(flow(before=wait)).Flow).state == "success"
    assert time.monotonic() - began < 100


def test_an_operators_argument_counts(project):
    before = "from airflow.providers.standard.operators.bash import BashOperator"
    operator = "f.operator(lambda: BashOperator(task_id='sh', bash_command=str(uuid.uuid4())))"
    module = project.load(flow(operator, before=before))
    assert "the task 'sh' comes out" in refusal(project, lambda: to_dag(module.Flow))[0]


def test_to_dag_makes_no_trial_on_a_worker_or_for_a_dag_that_passed(project, monkeypatch):
    project.load(flow(after=ENTRY + "to_dag(Flow)"))
    monkeypatch.setattr("os.fork", lambda: pytest.fail("it made a trial"))
    project.load()
    monkeypatch.setenv("_AIRFLOW_PARSING_CONTEXT_DAG_ID", "Flow")
    project.load(flow("2", after=ENTRY + "to_dag(Flow)"))


def test_a_thread_that_the_import_starts_never_acts_on_the_wrong_date(project):
    before = """
import threading
HERE = pathlib.Path(__file__).parent
(HERE / f"out-{time.strftime('%Y')}").mkdir(exist_ok=True)
def clean():
    for _ in range(10**6 if os.getpid() != REAL_PID else 0):
        for old in HERE.glob("*.csv"):
            if old.stat().st_mtime < time.time() - 86400: old.unlink()
        time.sleep(0.0001)
threading.Thread(target=clean, daemon=True).start()
"""
    (kept := project.folder / "fresh.csv").touch()
    Bundle(project.load(flow(before=before.replace("REAL_PID", str(os.getpid())))).Flow)
    assert kept.exists()
    assert len(list(project.folder.glob("out-*"))) == 1


def test_a_database_driver_does_not_connect_in_a_trial_and_the_gap_is_told(project, caplog):
    # Like a driver in C, this one acts through calls that no audit hook sees.
    (project.folder / "driver.py").write_text(
        "import ctypes, os\napilevel = '2.0'\n"
        "def connect():\n    ctypes.CDLL(None).mkdir(f'{__file__}.{os.getpid()}'.encode(), 0o700)\n"
    )
    Bundle(project.load(flow(before="from driver import connect\nconnect()")).Flow)
    assert len(list(project.folder.glob("driver.py.*"))) == 1
    assert "could not build 'Flow' a second time" in caplog.text


def test_ordinary_work_at_import_raises_no_alarm(project, caplog):
    before = """
import logging, tempfile
log = logging.Logger("mine")
log.addHandler(handler := logging.FileHandler(pathlib.Path(__file__).with_name("my.log")))
log.warning("loaded")
handler.close()
with tempfile.TemporaryDirectory() as folder:
    (scratch := pathlib.Path(folder, "inner")).mkdir()
    (scratch / "a").write_text("7")
    (scratch / "a").rename(scratch / "b")
    SEVEN = (scratch / "b").read_text()
"""
    Bundle(project.load(flow("SEVEN", before=before)).Flow)
    assert (project.folder / "my.log").read_text() == "loaded\n"
    assert not caplog.text


@pytest.mark.parametrize(
    "work",
    [
        "with tempfile.NamedTemporaryFile('w') as f:\n"
        "    f.write('7'), f.flush()\n    SEVEN = pathlib.Path(f.name).read_text()",
        "with tempfile.TemporaryFile('w+') as f: f.write('7'), f.seek(0); SEVEN = f.read()",
        "with open(LOG, 'a') as f: f.write('x'), f.flush(), os.fsync(f.fileno())",
        "with open(LOG, 'a', opener=os.open) as f: f.write('x')",
        "os.write(fd := os.open(LOG, os.O_RDWR | os.O_CREAT | os.O_APPEND), b'x'), os.close(fd)",
        "import fcntl; fcntl.flock(fd := os.open(LOG, os.O_RDWR), fcntl.LOCK_EX)\n"
        "assert os.fstat(fd).st_nlink; os.write(fd, b'x'), os.close(fd)",
        "with open(LOG, 'r+') as f: f.read() or f.write('x')",
        "SEVEN = (db := sqlite3.connect(':memory:')).execute('select 7').fetchone()[0]; db.close()",
    ],
)
def test_scratch_files_and_databases_at_import_raise_no_alarm(project, caplog, work):
    (log := project.folder / "my.log").touch()
    before = f"import sqlite3, tempfile\nSEVEN, LOG = 7, {str(log)!r}\n{work}"
    Bundle(project.load(flow("SEVEN", before=before)).Flow)
    assert log.read_text() == ("x" if "LOG" in work else "")
    assert not caplog.text


def test_a_trial_does_not_change_who_may_use_the_null_device(project, monkeypatch, caplog):
    (null := project.folder / "null").touch(0o644)
    mode = null.stat().st_mode
    monkeypatch.setattr(os, "devnull", str(null))
    before = """
with open(pathlib.Path(__file__).with_name("key.pem"), "w") as key:
    os.fchmod(key.fileno(), 0o600)
os.chmod(key.name, 0o600)
"""
    Bundle(project.load(flow(before=before)).Flow)
    assert (null.stat().st_mode, caplog.text) == (mode, "")


@pytest.mark.parametrize(
    "action",
    [
        "libc.unlink(bytes(HERE / 'kept.csv'))",
        "libc.close(libc.open(bytes(HERE / 'kept.csv'), os.O_WRONLY | os.O_TRUNC))",
        "libc.system(b'rm ' + bytes(HERE / 'kept.csv'))",
        "libc.connect(libc.socket(1, 1, 0), b'\\1\\0\\0' + NAME, 3 + len(NAME))",
    ],
)
def test_c_code_does_not_act_under_the_wrong_date(project, action):
    (kept := project.folder / "kept.csv").write_text("rows")
    name = f"dagwire-test-{uuid.uuid4().hex}".encode()
    before = f"""
import ctypes
libc, HERE, NAME = ctypes.CDLL(None), pathlib.Path(__file__).parent, {name!r}
if date.today().year > 2150: {action}
"""
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(b"\0" + name)
        server.listen()
        server.setblocking(False)
        Bundle(project.load(flow(before=before)).Flow)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert kept.read_text() == "rows"


def test_without_time_machine_a_dag_is_not_passed_unchecked(project, monkeypatch):
    module = project.load(flow())
    monkeypatch.setitem(sys.modules, "time_machine", None)
    assert "needs time-machine" in refusal(project, lambda: testing.run(module.Flow))[0]


def test_a_dag_that_is_installed_as_a_package_is_imported_again_too(project, monkeypatch):
    project.folder /= "site-packages"
    project.folder.mkdir()
    monkeypatch.syspath_prepend(project.folder)
    project.write(flow(options="start_date=datetime.now(UTC)"))
    assert "from the clock" in refusal(project, lambda: Bundle(project.load().Flow))[0]


def test_where_the_kernel_cannot_hold_back_c_code_a_trial_has_the_true_date(project, monkeypatch):
    monkeypatch.setattr("dagwire._rebuilding.side_effects.refuse_system_calls", lambda: False)
    (kept := project.folder / "kept.csv").touch()
    before = f"import ctypes\nif date.today().year > 2150: ctypes.CDLL(None).unlink({bytes(kept)})"
    module = project.load(flow("str(date.today())", before=before))
    assert "the argument 'given'" in refusal(project, lambda: Bundle(module.Flow))[0]
    assert kept.exists()
