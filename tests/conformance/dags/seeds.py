"""Which random graphs to build. A campaign rewrites this file in its copies of the package."""

SEEDS = [0, 1, 2, 3]
