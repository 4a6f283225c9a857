"""Remembers the keywords of each `to_dag` call, so that `pack` can refuse to drop them."""

from dagwire._sites import Site

KEYWORDS_GIVEN: dict[str, dict[str, Site]] = {}
"""By Dag id: where each keyword was written."""
