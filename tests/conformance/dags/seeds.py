"""Which random graphs to build. A campaign rewrites this file in its copies of the package."""

SEEDS = [1, 8, 26, 29]  # Between them, every feature and every state.
