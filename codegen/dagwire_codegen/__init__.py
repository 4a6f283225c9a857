"""Build-time tools: schema sync, the twin generator, packing and the command line."""
