"""What `to_dag` was given beside a Dag. A bundle builds its Dags without that, so `pack` asks."""

from dagwire._sites import Site

KEYWORDS_GIVEN: dict[str, dict[str, Site]] = {}
"""By Dag id: where each keyword was written."""
