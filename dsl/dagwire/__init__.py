"""A compile-time TaskFlow DSL for Apache Airflow."""

# Names load on first use, and `typing` is not imported: a packed bundle answers Airflow's parse
# request before any of this is needed.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dagwire._bundle import Bundle as Bundle
    from dagwire._execution.client import Client as Client
    from dagwire._execution.connection import Connection as Connection
    from dagwire._execution.context import Callback as Callback
    from dagwire._execution.context import Context as Context
    from dagwire._execution.current import get_client as get_client
    from dagwire._execution.current import get_context as get_context
    from dagwire._execution.errors import ArgNotFoundError as ArgNotFoundError
    from dagwire._execution.errors import BindingError as BindingError
    from dagwire._execution.errors import ConnectionNotFoundError as ConnectionNotFoundError
    from dagwire._execution.errors import DagNotFoundError as DagNotFoundError
    from dagwire._execution.errors import MissingXComError as MissingXComError
    from dagwire._execution.errors import NotFoundError as NotFoundError
    from dagwire._execution.errors import StateNotFoundError as StateNotFoundError
    from dagwire._execution.errors import StoreError as StoreError
    from dagwire._execution.errors import TaskCancelledError as TaskCancelledError
    from dagwire._execution.errors import TaskLoadError as TaskLoadError
    from dagwire._execution.errors import TaskTimeoutError as TaskTimeoutError
    from dagwire._execution.errors import VariableNotFoundError as VariableNotFoundError
    from dagwire._execution.errors import XComNotFoundError as XComNotFoundError
    from dagwire._execution.failures import Failure as Failure
    from dagwire._execution.signals import Ask as Ask
    from dagwire._execution.signals import Defer as Defer
    from dagwire._execution.signals import Fail as Fail
    from dagwire._execution.signals import Reschedule as Reschedule
    from dagwire._execution.signals import Retry as Retry
    from dagwire._execution.signals import RetryPolicy as RetryPolicy
    from dagwire._execution.signals import Skip as Skip
    from dagwire._execution.state import NEVER_EXPIRE as NEVER_EXPIRE
    from dagwire._execution.state import StateStore as StateStore
    from dagwire._execution.state import TaskStateStore as TaskStateStore
    from dagwire._model.assets import Asset as Asset
    from dagwire._model.assets import AssetCondition as AssetCondition
    from dagwire._model.assets import AssetEvent as AssetEvent
    from dagwire._model.defs import DagDef as DagDef
    from dagwire._model.defs import GroupDef as GroupDef
    from dagwire._model.defs import TaskDef as TaskDef
    from dagwire._model.ref_functions import each as each
    from dagwire._model.ref_functions import gather as gather
    from dagwire._model.ref_functions import variable as variable
    from dagwire._model.refs import Each as Each
    from dagwire._model.refs import In as In
    from dagwire._model.refs import Ref as Ref
    from dagwire._model.refs import TaskRef as TaskRef
    from dagwire._model.schedule import AssetOrTime as AssetOrTime
    from dagwire._model.schedule import Intervals as Intervals
    from dagwire._model.schedule import Partitions as Partitions
    from dagwire._model.schedule import Schedule as Schedule
    from dagwire._model.store import Store as Store
    from dagwire._model.task_input import ArgName as ArgName
    from dagwire._model.task_input import TaskInput as TaskInput
    from dagwire._problems import DagError as DagError
    from dagwire._registry import TaskHandler as TaskHandler
    from dagwire._values.codec import register_codec as register_codec
    from dagwire._values.mismatch import ValueMismatchError as ValueMismatchError
    from dagwire._values.tables.column_types import Columns as Columns
    from dagwire._values.tables.file import File as File
    from dagwire._wiring import wiring as wiring
    from dagwire._wiring.calls import DEFAULT as DEFAULT
    from dagwire._wiring.calls import Expander as Expander
    from dagwire._wiring.expanding import for_each as for_each
    from dagwire._wiring.expanding import repeat as repeat
    from dagwire._wiring.twin import Twin as Twin
    from dagwire_generated.builder import Builder as Builder
    from dagwire_generated.options import DagOptions as DagOptions
    from dagwire_generated.options import TaskOptions as TaskOptions
else:
    _MODULES = {
        "dagwire._bundle": "Bundle",
        "dagwire._execution.client": "Client",
        "dagwire._execution.connection": "Connection",
        "dagwire._execution.context": "Callback Context",
        "dagwire._execution.current": "get_client get_context",
        "dagwire._execution.errors": (
            "ArgNotFoundError BindingError ConnectionNotFoundError DagNotFoundError "
            "MissingXComError NotFoundError StateNotFoundError StoreError TaskCancelledError "
            "TaskLoadError TaskTimeoutError VariableNotFoundError XComNotFoundError"
        ),
        "dagwire._execution.failures": "Failure",
        "dagwire._execution.signals": "Ask Defer Fail Reschedule Retry RetryPolicy Skip",
        "dagwire._execution.state": "NEVER_EXPIRE StateStore TaskStateStore",
        "dagwire._model.assets": "Asset AssetCondition AssetEvent",
        "dagwire._model.defs": "DagDef GroupDef TaskDef",
        "dagwire._model.ref_functions": "each gather variable",
        "dagwire._model.refs": "Each In Ref TaskRef",
        "dagwire._model.schedule": "AssetOrTime Intervals Partitions Schedule",
        "dagwire._model.store": "Store",
        "dagwire._model.task_input": "ArgName TaskInput",
        "dagwire._problems": "DagError",
        "dagwire._registry": "TaskHandler",
        "dagwire._values.codec": "register_codec",
        "dagwire._values.mismatch": "ValueMismatchError",
        "dagwire._values.tables.column_types": "Columns",
        "dagwire._values.tables.file": "File",
        "dagwire._wiring": "wiring",
        "dagwire._wiring.expanding": "for_each repeat",
        "dagwire._wiring.calls": "DEFAULT Expander",
        "dagwire._wiring.twin": "Twin",
        "dagwire_generated.builder": "Builder",
        "dagwire_generated.options": "DagOptions TaskOptions",
    }
    _HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'dagwire' has no attribute {name!r}")
        value = globals()[name] = getattr(__import__(_HOMES[name], fromlist=[name]), name)
        return value

    def __dir__():
        return __all__
