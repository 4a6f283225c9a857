"""Makes Airflow's long-lived processes import dagwire once, before they fork.

Each parse and each task runs in a fresh child, where importing dagwire would take longer than
building a small Dag. The plugin adds nothing to Airflow.
"""

from airflow.plugins_manager import AirflowPlugin

import dagwire._fusing.attempt
import dagwire._rebuilding.reimporting
import dagwire._serialization.params  # noqa: F401
import dagwire_generated.options  # noqa: F401


class Preload(AirflowPlugin):
    """An empty plugin. Airflow imports this module to load it, which is all that is wanted."""

    name = "dagwire"
