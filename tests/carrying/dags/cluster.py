"""Tasks that depend on how the cluster is set up. They import nothing of Airflow's."""

import os

from cluster_ref import ClusterRef

from dagwire import Builder, Client, wiring


@Builder.Dag(id="UNIQUE_cluster")
class Cluster:
    @Builder.Task
    def secret(self, client: Client) -> str:
        return client.get_variable("only_on_workers")

    @Builder.Task
    def large(self) -> str:
        return "x" * 5000

    @Builder.Task
    def length(self, text: str) -> int:
        return len(text)

    @Builder.Task
    def database(self) -> str | None:
        return os.environ.get("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN")

    @wiring
    def flow(f: ClusterRef) -> None:
        f.secret()
        f.length(f.large())
        f.database()
