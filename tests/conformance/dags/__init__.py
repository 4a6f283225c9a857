"""The Dags of the conformance suite. Each target gets its own copy of this package."""

PREFIX = __name__.rpartition(".")[2]


def named(name: str) -> str:
    """Copies share one server, so the ids of their Dags, assets and Variables must differ."""
    return f"{PREFIX}_{name}"
