"""Tasks that fail on their first try, so that only a retry or a clear lets them pass."""

import os

from defaults_ref import DefaultsRef

from dagwire import Builder, Client, Context, wiring


@Builder.Dag(id="UNIQUE_defaults")
class Defaults:
    @Builder.Task
    def flaky(self, ctx: Context) -> int:
        assert ctx.try_number > 1
        return ctx.try_number

    @Builder.Task(retries=0)
    def once(self, ctx: Context) -> None:
        assert ctx.try_number > 1

    @Builder.Task
    def noise(self, after: int) -> str:
        return os.urandom(8000).hex()

    @Builder.Task(retries=0)
    def gate(self, client: Client, text: str) -> int:
        return len(text) + int(client.get_variable("UNIQUE_gate"))

    @wiring
    def flow(f: DefaultsRef) -> None:
        f.once()
        tries = f.flaky()
        fused = f.group("fused", fused=True)
        fused.gate(fused.noise(tries))
