"""What the definitions of Dags, groups and tasks have in common."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from dagwire._model.options import Options
from dagwire._model.refs import Uncopied
from dagwire._problems import Problem, report
from dagwire._sites import caller
from dagwire_generated.fields import Field

if TYPE_CHECKING:
    from dagwire._model.defs import DagDef


class Definition(Uncopied):
    """A Dag, a group or a task, with its place, its mistakes and the Dags that hold it."""

    def __init__(self) -> None:
        self.site = caller()
        self._problems: list[Problem] = []
        self._dags: list[DagDef] = []

    def _refuse(self, problems: Iterable[Problem]) -> None:
        """Report the problems, and keep them so that every Dag that holds this is refused too."""
        problems = list(problems)
        report(*problems)
        self._problems.extend(problems)

    def _changed(self) -> Self:
        """Forget the plan of each Dag that holds this, so that it is checked again."""
        for dag in self._dags:
            dag._plan = None
        return self


class Configurable(Definition):
    """A definition whose options are set with `config`."""

    _FIELDS: ClassVar[Mapping[str, Field]]

    def __init__(self) -> None:
        super().__init__()
        self._options = Options(self._FIELDS)

    @property
    def options(self) -> Mapping[str, Any]:
        """The options written so far."""
        return self._options.values

    def config(self, key: str, value: object) -> Self:
        """Set one option, by the name that `Builder` gives it."""
        position = 1 if isinstance(key, str) and key in self._FIELDS else 0
        self._refuse(self._options.set(key, value, caller().argument(position=position)))
        return self._changed()
