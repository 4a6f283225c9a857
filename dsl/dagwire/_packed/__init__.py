"""Everything that runs inside a packed bundle.

`launch` starts the process, `protocol` talks to Airflow's supervisor, and `task` runs one task.
The layout of the file is in `dagwire_codegen.packing.layout`.

A parse imports only the standard library's smallest modules, and so do the modules on its path:
`launch.bootstrap`, `launch.serving`, `launch.packed_bundle`, `process`, and `frames`, `wire`,
`logs`, `parse` and `task_defaults` in `protocol`. An import is inside a function only to keep it
off that path, or because only a parse or a first start needs it.
"""
