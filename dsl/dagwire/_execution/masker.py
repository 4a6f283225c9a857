"""The secrets that one attempt has seen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from dagwire._execution.secrets import (
    fragments_in,
    labelled_secrets,
    secrets_of_environment,
    spellings,
)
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

    def add_quoted_by(self, error: BaseException) -> None:
        """Add the secrets that this error quotes, whole or cut short, before it is shown or stored.

        The task may have got one without the Client: from a hook, say, or from the environment.
        """
        text = "\n".join(_messages(error, set()))
        secrets = {*self.known, *self._backend.masked_for_others()}
        secrets.update(form for secret in secrets_of_environment() for form in spellings(secret))
        self.add([*(secret for secret in secrets if secret in text), *fragments_in(text, secrets)])
        self.add(labelled_secrets(text))


def _messages(error: BaseException | None, seen: set[int]) -> Iterator[str]:
    """Yield the text and the notes of an error, and of each one that its traceback shows."""
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        with suppress(Exception):  # A class's own `__str__` may fail.
            yield from map(str, [*getattr(error, "__notes__", ()), error])
        for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
            yield from _messages(member, seen)
        error = error.__cause__ or error.__context__
