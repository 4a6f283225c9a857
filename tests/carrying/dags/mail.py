"""Operators, and a provider that the cluster does not have."""

from pathlib import Path

from airflow.providers.imap import __version__ as imap_version
from airflow.providers.standard.operators.bash import BashOperator
from mail_ref import MailRef

from dagwire import Builder, wiring


@Builder.Dag(id="UNIQUE_mail")
class Mail:
    @Builder.Task
    def provider(self) -> list[str]:
        from airflow.sdk import BaseHook

        hook = BaseHook.get_hook("carried_mail")
        return [type(hook).__name__, imap_version]

    @wiring
    def flow(f: MailRef) -> None:
        f.operator(
            lambda hook: BashOperator(
                task_id="greet",
                bash_command="greet.sh",
                env={"HOOK": hook},
                cwd=str(Path(__file__).parent),
            ),
            f.provider().get(lambda found: found[0]),
        )
