"""One of Airflow's operators as a task's body. Nothing here imports Airflow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from dagwire._model.body import Body
from dagwire._model.signature import Parameter, Signature
from dagwire._model.signature_faults import Fault
from dagwire._problems import DagError, Problem
from dagwire._sites import CallSite, caller
from dagwire._values.codec import UnsupportedTypeError, codec_for
from dagwire._values.types import type_name

if TYPE_CHECKING:
    from dagwire._model.defs import DagDef, GroupDef
    from dagwire._model.inputs import Part, PathStep
    from dagwire._model.subgraph import Subgraph

Skips = Literal["other_branches", "next_tasks", "all_below"]


class OperatorBody(Body):
    """What the planner and the in-memory scheduler know about an operator."""

    skips: Skips | None = None
    """What a branch or a short-circuit operator skips, depending on its result."""
    does_nothing = False
    """Airflow's scheduler marks it as a success without running it."""
    mapped_by_factory = False
    """The factory called Airflow's own `expand()`, so only Airflow can count its instances."""
    expanded_inputs: frozenset[str] = frozenset()
    """The inputs that the factory gave to that `expand()`."""

    def __init__(
        self,
        factory: Callable[..., Any],
        operator_name: str,
        inputs: Iterable[str],
        returns: Any,
        made_at: CallSite,
        staged: object,
    ) -> None:
        super().__init__(factory, None, operator_name)
        self.operator_name = operator_name
        self.made_at = made_at
        """The user's line that called the constructor, which may be in a helper."""
        self.staged = staged
        """The operator itself. Only `dagwire.airflow` looks inside."""
        self.declares_result = returns is not None
        self.item_parts: dict[tuple[str, tuple[PathStep, ...]], Part | None] = {}
        """What the factory reads of each mapped item. The planner adds the types that it knows."""
        returns = returns if self.declares_result else type(None)
        data = {name: Parameter(name, Any) for name in inputs}
        self.signature = Signature(tuple(data.values()), data, returns, _faults(returns))


def _faults(returns: Any) -> tuple[Fault, ...]:
    try:
        codec_for(returns)
    except UnsupportedTypeError as error:
        return (Fault(None, f"returns={type_name(returns)} cannot cross an edge: {error}"),)
    return ()


class FactoryCall(NamedTuple):
    """One use of `f.operator` or `TaskDef.operator`."""

    factory: Callable[..., object]
    inputs: Sequence[object]
    returns: Any
    dag: DagDef | None = None
    """None when the operator is made first, and added to a Dag later."""
    group: GroupDef | None = None
    id: str | None = None
    """The id that replaces the one in the factory."""


def make_subgraph(call: FactoryCall) -> Subgraph:
    """Call a factory, and return what it made. Raises DagError."""
    try:
        # Airflow is optional, and a factory can only be called inside one of its Dags.
        factories = import_module("dagwire.airflow._factories")
    except ModuleNotFoundError as error:
        if error.name not in ("airflow", "airflow.sdk"):
            raise
        message = "an operator needs Apache Airflow 3.1 or newer in this environment"
        raise DagError([Problem(message, caller())]) from None
    subgraph: Subgraph = factories.call_factory(call)
    return subgraph
