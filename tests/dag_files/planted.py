# ruff: noqa: E501
"""Stock Dags that Airflow imports without complaint: some with a mistake, and some without.

Each case is the body of a `with DAG(...)` block. `# <-` marks the line that must be reported.
"""

import textwrap
from typing import NamedTuple

HEADER = """\
import uuid
from datetime import datetime, timedelta
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, Asset, BaseNotifier, BaseOperator, TaskGroup, Variable, literal, task

def sh(task_id, command, **more):
    return BashOperator(task_id=task_id, bash_command=command, **more)

class Job:
    template_fields = ("day",)
    def __init__(self, day): self.day = day
    def __repr__(self): return "Job"

class Tell(BaseNotifier):
    template_fields = ("text",)
    def __init__(self, text): self.text = text
    def notify(self, context): pass

"""

FILES = {
    "sql/fine.sql": "{% import 'sql/lib.sql' as lib %}select {{ lib.quote(ds) }}\n",
    "sql/lib.sql": "{% macro quote(x) %}'{{ x }}'{% endmacro %}\n",
    "sql/old.sql": "select 1\nwhere day = '{{ yesterday_ds }}'  -- <-\n",
    "sql/includes.sql": "select 1\n{% include 'sql/gone.sql' %}  -- <-\n",
    "sql/unclosed.sql": "select 1\n{% if ds %}where 1{% endfor %}  -- <-\n",
    "../plugins/house.py": (
        "from airflow.plugins_manager import AirflowPlugin\n"
        "def fiscal(day): return day\n"
        "class House(AirflowPlugin):\n    name = 'house'\n    macros = [fiscal]\n"
    ),
}


class Case(NamedTuple):
    body: str
    says: str = ""
    level: str = "error"
    options: str = 'schedule="@daily"'
    file: str | None = None
    """The template file that holds the marked line, if the Dag file does not."""

    def source(self, name: str) -> str:
        body = textwrap.indent(textwrap.dedent(self.body).strip("\n"), "    ")
        mark = "" if "# <-" in body or self.file or not self.says else "  # <-"
        if self.options.endswith("# <-"):
            return f"{HEADER}with DAG({name!r},\n    {self.options}\n):\n{body}\n"
        return f"{HEADER}with DAG({name!r}, {self.options}):\n{body}{mark}\n"


MISTAKES = {
    "unclosed_braces": Case('sh("a", "echo {{ ds }")', "syntax error"),
    "nul_in_a_command": Case('BashOperator(task_id="a", bash_command="tr -d \\0")', "holds a NUL character"),
    "infinite_argument": Case('PythonOperator(task_id="a", python_callable=print, op_args=[float("inf")])', "holds inf"),
    "shell_length": Case('sh("a", "echo ${#files[@]} {{ ds }}")', "syntax error"),
    "go_template": Case('sh("a", "docker ps --format {{.Names}}")', "syntax error"),
    "syntax_in_file": Case('Sql(task_id="a", sql="sql/unclosed.sql")', "syntax error", file="sql/unclosed.sql"),
    "execution_date": Case('sh("a", "echo {{ execution_date }}")', "has no 'execution_date'"),
    "removed_in_file": Case('Sql(task_id="a", sql=["sql/old.sql"])', "has no 'yesterday_ds'", file="sql/old.sql"),
    "misspelt_name": Case('sh("a", "echo {{ data_interval_strat }}")', "did you mean 'data_interval_start'"),
    "in_a_constant": Case(
        '''
        QUERY = """
            select 1
            where day = '{{ day }}'  # <-
        """
        Sql(task_id="a", sql=QUERY)
        ''',
        "no name 'day'",
    ),
    "in_a_dict": Case(
        """
        sh("a", "env",
           env={"A": "{{ ds }}",
                "B": "{{ next_ds }}"})  # <-
        """,
        "has no 'next_ds'",
    ),
    "in_an_object": Case('PythonOperator(task_id="a", python_callable=print, op_args=[Job("{{ dss }}")])', "no name 'dss'"),
    "in_a_task_call": Case('task(lambda x: x, task_id="a")("{{ prev_ds }}")', "has no 'prev_ds'"),
    "in_partial": Case('BashOperator.partial(task_id="a", cwd="{{ home }}").expand(bash_command=["ls"])', "no name 'home'"),
    "in_expand": Case('BashOperator.partial(task_id="a").expand(bash_command=["ls", "{{ ds | nope }}"])', "no filter 'nope'"),
    "in_expand_kwargs": Case('BashOperator.partial(task_id="a").expand_kwargs([{"bash_command": "{{ nope }}"}])', "no name 'nope'"),
    "in_a_notifier": Case('sh("a", "ls", on_failure_callback=Tell("{{ execution_date }}"))', "has no 'execution_date'", "warning"),
    "filter": Case('sh("a", "echo {{ logical_date | ds_nodahs }}")', "did you mean 'ds_nodash'"),
    "macro": Case('sh("a", "echo {{ macros.ds_ad(ds, 1) }}")', "did you mean 'ds_add'"),
    "plugin_macro": Case('sh("a", "echo {{ macros.house.quarter(ds) }}")', "no macro 'house.quarter'"),
    "var_without_value": Case('sh("a", "echo {{ var.bucket }}")', "write var.value.bucket"),
    "dag_run_attribute": Case('sh("a", "echo {{ dag_run.execution_date }}")', "dag_run has no"),
    "ds_is_text": Case("""sh("a", "echo {{ ds.strftime('%Y') }}")""", "ds has no 'strftime'"),
    "missing_file": Case('Sql(task_id="a", sql="sql/fnie.sql")', "did you mean 'sql/fine.sql'"),
    "command_ends_in_sh": Case('sh("a", "bash /opt/run.sh")', "end it with a space"),
    "missing_include": Case('Sql(task_id="a", sql="sql/includes.sql")', "no template file 'sql/gone.sql'", file="sql/includes.sql"),
    "misspelt_param": Case('sh("a", "echo {{ params.regoin }}")', "did you mean 'region'", options='params={"region": "eu"}'),
    "param_when_scheduled": Case("""sh("a", "echo {{ params['table'] }}")""", "'table' is not declared", "warning"),
    "param_from_conf": Case('sh("a", "echo {{ params.table }}")', "not declared", "warning", "schedule=None"),
    "pull_of_no_task": Case("""sh("extract", "ls") >> sh("b", "{{ ti.xcom_pull(task_ids='extrct') }}")""", "did you mean 'extract'"),
    "pull_without_group": Case(
        """
        with TaskGroup("etl"):
            sh("extract", "ls") >> sh("b", "{{ ti.xcom_pull('extract') }}")
        """,
        "did you mean 'etl.extract'",
    ),
    "pull_of_a_sibling": Case("""sh("a", "ls"), sh("b", "{{ ti.xcom_pull(task_ids=['a']) }}")""", "not upstream"),
    "pull_keyword": Case("""sh("a", "ls") >> sh("b", "{{ ti.xcom_pull(task_id='a') }}")""", "no argument 'task_id'"),
    "result_in_f_string": Case("""sh("b", f"echo {sh('a', 'ls').output}")""", "not upstream"),
    "halved_braces": Case('sh("a", f"echo {1} {{ ds }}")', "single braces", "warning"),
    "ds_with_an_asset": Case('sh("a", "echo {{ ds }}")', "an asset starts", "warning", 'schedule=[Asset("x")]'),
    "result_of_another_type": Case(
        """
        @task
        def count() -> int: return 1
        BashOperator(task_id="a", bash_command="env", env={"N": count()})
        """,
        "BashOperator needs str inside 'env'",
        "warning",
    ),
    "set_in_a_command": Case('BashOperator(task_id="a", bash_command=" ".join(set("abcdefgh")))', "follows the order of a set"),
    "after_a_subprocess": Case('import subprocess; subprocess.run("true"); BashOperator(task_id="a", bash_command=f"echo {datetime.now()}")', "bash_command is made from the clock"),
    "first_of_the_month": Case('BashOperator(task_id="a", bash_command=f"echo {datetime.now().day == 15}")', "bash_command is made from the clock"),
    "clock_in_a_group": Case('with TaskGroup("g", tooltip=str(datetime.now())): sh("a", "ls")', "tooltip of the group 'g' is made from the clock"),
    "mapped_param": Case('BashOperator.partial(task_id="a", bash_command="{{ params.tabel }}").expand(params=[{"table": 1}])', "did you mean 'table'"),
    "moving_start": Case('sh("a", "ls")', "start_date is made from the clock", options="start_date=datetime.now(),  # <-"),
    "moving_default": Case('sh("a", "ls")', "start_date is made from the clock", options='default_args={"start_date": datetime.now()},  # <-'),
    "clock_in_a_command": Case('BashOperator(task_id="a", bash_command=f"echo {datetime.now():%F}")', "bash_command is made from the clock"),
    "random_command": Case('BashOperator(task_id="a", bash_command=f"echo {uuid.uuid4()}")', "comes out differently"),
    "variable_at_the_top": Case('sh("a", "echo " + Variable.get("bucket"))', "the Variable 'bucket' is read", "warning"),
}  # fmt: skip

FINE = {
    "own_macros": Case(
        'sh("a", "echo {{ team | shout }} {{ macros.house.fiscal(ds) }} {{ macros.datetime.now() }}")',
        options='user_defined_macros={"team": 1}, user_defined_filters={"shout": str}',
    ),
    "guards": Case(
        """sh("a", "{{ params.x | default(1) }} {{ y if y is defined }} {{ params.get('z') }}"
            "{% if 'w' in params %}{{ params.w }}{% endif %} {{ dag_run.conf['k'] }}")"""
    ),
    "guard_by_keys": Case("""sh("a", "{% if 'w' in params.keys() %}{{ params.w }}{% endif %}")"""),
    "jq_and_awk": Case("""sh("a", "jq -c '.[] | { ts }' | awk '{ var[$1]++ }'")"""),
    "own_names": Case("""sh("a", "{% set n = 2 %}{% for i in range(n) %}{{ i }}{{ loop.index }}{% endfor %}")"""),
    "left_alone": Case(
        """
        sh("a", "{% raw %}{{.Names}}{% endraw %} ${HOME} awk '{ print }' run.sh ")
        sh("b", "env", env=literal({"A": "{{ nope"}), doc_md="{{ nope")
        """
    ),
    "tasks_from_a_set": Case('[sh(name, "ls", env={k: k for k in set("xyz")}) for name in set("abcdef")] >> sh("z", "ls")'),
    "from_a_subprocess": Case('import subprocess; sh("a", subprocess.check_output(["echo", "ls"], text=True))'),
    "files": Case('Sql(task_id="a", sql="sql/fine.sql")'),
    "task_params": Case('sh("a", "{{ params.n }} {{ var.json.a.b }} {{ conn.db.host }}", params={"n": 1})'),
    "pulls": Case(
        """
        last = sh("c", "{{ ti.xcom_pull('a') }} {{ ti.xcom_pull('x', dag_id='other') }}"
                       "{{ ti.xcom_pull('c', include_prior_dates=True) }} {{ ti.try_number }}")
        sh("a", "ls") >> sh("b", "ls") >> last
        """
    ),
    "after_the_task": Case(
        """
        sh("a", "ls", on_failure_callback=Tell("{{ exception }} {{ ti.xcom_pull('a') }}"))
        BashOperator.partial(task_id="b", map_index_template="{{ mine }}").expand(bash_command=["ls"])
        """
    ),
    "clock_in_a_task": Case('task(lambda: datetime.now(), task_id="a")()', options="start_date=datetime(2026, 1, 1)"),
}  # fmt: skip
