"""Writes an asset's URI as Airflow does, because Airflow matches assets by their text."""

from __future__ import annotations

from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

# What Airflow's providers do to the URIs of their own schemes.
_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql"}
_DEFAULT_PORTS = {
    "ftp": 21,
    "mongodb": 27017,
    "mssql": 1433,
    "mysql": 3306,
    "oracle": 1521,
    "postgres": 5432,
    "presto": 8080,
    "redshift": 5439,
    "sftp": 22,
    "teradata": 1025,
    "trino": 8080,
    "vertica": 5433,
}
# Each provider refuses a path with another number of parts, so that is left as it was written.
_PATH_PARTS = {
    **dict.fromkeys(("mongodb", "mysql", "teradata"), (2,)),
    **dict.fromkeys(("oracle", "postgres", "presto", "redshift", "trino", "vertica"), (3,)),
    "mssql": (3, 4),
}


def normalized_uri(uri: str) -> str:
    """Return the URI as Airflow and its providers spell it. Raises ValueError."""
    parts = urlsplit(uri)
    if not parts.scheme or parts.scheme.startswith("x-"):
        return uri
    if parts.scheme == "airflow":
        raise ValueError("Airflow reserves the scheme 'airflow'")
    scheme, path = parts.scheme, parts.path.rstrip("/") or "/"
    host = parts.netloc.rpartition("@")[2] if parts.password else parts.netloc
    name, depth = _OTHER_NAMES.get(scheme, scheme), path.count("/")
    if host and name in _DEFAULT_PORTS and depth in _PATH_PARTS.get(name, (depth,)):
        scheme = name
        if parts.port is None:
            host = f"{host.rstrip(':')}:{_DEFAULT_PORTS[name]}"
        if name == "postgres":
            path = path.replace("//", "/default/")
    return urlunsplit((scheme, host, path, urlencode(sorted(parse_qsl(parts.query))), ""))
