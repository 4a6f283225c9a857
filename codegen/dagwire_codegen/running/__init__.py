"""`dagwire run`: what goes into a run in memory, and how it is shown."""
