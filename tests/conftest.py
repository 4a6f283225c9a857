import atexit
import os
import shutil
import signal
import tempfile

from dagwire._rebuilding import forking
from tools.processes import NO_CALLS_HOME

pytest_plugins = ["tests.commands.fixture", "tests.live.fixture", "tests.project"]

os.environ.update(NO_CALLS_HOME)

# `nohup` and a shell's `&` ignore these, and the commands that the tests stop would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

# Trials stop when their time is up. Copies of this large process are slow on a busy machine.
forking._SECONDS_FOR_ALL = 60

# Importing Airflow writes to its home, which must not be the developer's own.
os.environ["AIRFLOW_HOME"] = tempfile.mkdtemp(prefix="dagwire-tests-")
atexit.register(shutil.rmtree, os.environ["AIRFLOW_HOME"], ignore_errors=True)
