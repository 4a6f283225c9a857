"""The secrets that one attempt has seen."""

from __future__ import annotations

from collections.abc import Iterable
from traceback import format_exception

from dagwire._execution.secrets import fragments_in, spellings
from dagwire._execution.services import Secrets


class Masker:
    """Tells the target to keep secrets out of the log, and sends each spelling only once."""

    def __init__(self, secrets: Secrets) -> None:
        self._backend = secrets
        self.known: set[str] = set()
        """For text that is stored rather than logged, which the target does not mask."""

    def add(self, secrets: Iterable[str]) -> None:
        """Keep these secrets out of the log."""
        forms = {form: None for secret in secrets for form in spellings(secret)}
        if new := [form for form in forms if form not in self.known]:
            self._backend.mask(new)
            self.known.update(new)

    def add_fragments_in(self, error: BaseException) -> None:
        """Also hide the parts of known secrets that this error quotes, before it is logged."""
        if secrets := {*self.known, *self._backend.masked_for_others()}:
            self.add(list(fragments_in("".join(format_exception(error)), secrets)))
