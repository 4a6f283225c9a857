"""`dagwire pack`: a project, its dependencies and the runtime in one executable file."""
