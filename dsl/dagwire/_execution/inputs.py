"""Fetches the values of a task's inputs, as plain JSON."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from msgspec import UNSET, Struct
from msgspec.structs import replace

from dagwire._execution.conf import params_from
from dagwire._execution.exact_xcoms import fetch, fetch_item
from dagwire._execution.services import Services
from dagwire._model.inputs import (
    Collection,
    Constant,
    Equals,
    GroupItem,
    Input,
    Item,
    LoopState,
    NoneSkipped,
    Params,
    Part,
    PathStep,
    Result,
    Variable,
    leaves,
)
from dagwire._values.airflow_serde import unwrap
from dagwire._values.codec import ValueMismatchError, codec_for, convert
from dagwire._values.notes import items_of
from dagwire._values.tables.access import StoreAccess, using
from dagwire._values.types import admits_none

if TYPE_CHECKING:
    from dagwire._execution.client import Client
    from dagwire._model.plan import ParamsPlan, TaskPlan


class Absent(Struct, frozen=True):
    """Stands for the result of an upstream that stored none. Airflow cannot tell it from None."""

    task_id: str


def checked_params(params: ParamsPlan, conf: Any) -> dict[str, Any]:
    """Return the run's conf over the defaults, encoded. Raises ValueMismatchError."""
    plain = params_from(params.defaults, conf, params.encoded_defaults)
    try:
        codec_for(params.type).decode(plain)
    except ValueMismatchError as error:
        raise error.about(f"the run's params do not fit {params.type.__name__}") from None
    return plain


def from_stock(plain: Any) -> Any:
    """Return a stock task's XCom without the envelopes that Airflow puts around some values."""
    if not isinstance(plain, list | dict):
        return plain
    return unwrap(plain)


def _is_shared(leaf: Input) -> bool:
    """Return whether every instance of a task, in one pass, reads the same value for `leaf`."""
    if isinstance(leaf, Result):
        return leaf.select != "this_item"
    return isinstance(leaf, Constant | Params)


class Resolver:
    """Gives one attempt the values of its inputs, and fetches each upstream's result once."""

    def __init__(self, task: TaskPlan, services: Services, client: Client) -> None:
        self._task, self._services, self._client = task, services, client
        self._results: dict[Result, Any] = {}
        self._positions: dict[int, int] = {}

    def remember(self, task_id: str, plain: Any) -> None:
        """Keep the task's own result, which its branches decide on."""
        for hides_changes in (False, True):
            whole = Result(task_id, hides_changes=hides_changes)
            self._results[whole] = self._results[replace(whole, select="this_item")] = plain

    def resolve(self, source: Input) -> Any:
        """Return the input's value as plain JSON, or `Absent` if an upstream gave none."""
        match source:
            case Constant():
                return source.value
            case Result():
                if source not in self._results:
                    self._results[source] = self._fetch(source)
                plain = self._results[source]
                return Absent(source.task_id) if plain is None else plain
            case Item():
                return self._item(source)
            case GroupItem():
                item = self._element(source.source, self._services.run.map_index)
                return item if source.column is None else items_of(item)[source.column]
            case LoopState():
                return self.resolve(
                    source.previous if self._services.run.loop_pass > 1 else source.start
                )
            case NoneSkipped():
                return set(source.steps).isdisjoint(self._fetch(source.source) or ())
            case Part():
                return self._once(source, lambda: self._part(source))
            case Collection():
                return self._collection(source)
            case Variable():
                return self._variable(source)
            case Params():
                params = self._task.params
                assert params
                return params_from(
                    params.defaults, self._services.run.conf, params.encoded_defaults
                )
            case Equals():
                left, codec = self.resolve(source.source), codec_for(source.type)
                if isinstance(left, Absent):
                    return source.other is None if admits_none(source.type) else left
                return bool(codec.decode(left) == codec.decode(source.other))

    def check_params(self) -> None:
        """Raise ValueMismatchError if the run's conf does not fit the Dag's params."""
        if params := self._task.params:
            self._once(params, lambda: checked_params(params, self._services.run.conf))

    def _once(self, key: Part | ParamsPlan, compute: Callable[[], Any]) -> Any:
        memo = self._services.memo
        if memo is None or (isinstance(key, Part) and not all(map(_is_shared, leaves(key)))):
            return compute()
        if id(key) not in memo:
            memo[id(key)] = compute()
        return memo[id(key)]

    def is_true(self, condition: Input) -> bool:
        """Return a condition's value. It is false if its task gave no result."""
        plain = self.resolve(condition)
        try:
            return not isinstance(plain, Absent) and bool(codec_for(bool).decode(plain))
        except ValueMismatchError as error:
            raise error.about(f"the condition of a when() at task {self._task.id!r}") from None

    def count(self, item: Item | GroupItem) -> int:
        """Return the length of the list that `item` comes from."""
        source = item.source
        if isinstance(source, Collection):
            return len(source.items)
        if isinstance(source, Result) and source.mapped:
            return self._services.xcoms.count_mapped_results(source)
        plain = self.resolve(source)
        return 0 if isinstance(plain, Absent) else len(items_of(plain))

    def _fetch(self, source: Result) -> Any:
        plain = fetch(self._services.xcoms, source)
        return from_stock(plain) if source.foreign else plain

    def _item(self, item: Item) -> Any:
        if not self._positions:
            first, *others = self._task.items.values()
            index = self._services.run.map_index
            for other in reversed(others):
                index, self._positions[id(other)] = divmod(index, self.count(other) or 1)
            self._positions[id(first)] = index
        return self._element(item.source, self._positions[id(item)])

    def _element(self, source: Result | Constant | Collection, position: int) -> Any:
        if isinstance(source, Collection):  # Each instance fetches only its own upstream's result.
            plain = self.resolve(source.items[position])
            return None if source.sparse and isinstance(plain, Absent) else plain
        if isinstance(source, Result) and source.mapped:
            plain = fetch_item(self._services.xcoms, source, position)
            return from_stock(plain) if source.foreign else plain
        plain = self.resolve(source)
        return plain if isinstance(plain, Absent) else items_of(plain)[position]

    def _part(self, part: Part) -> Any:
        plain = self.resolve(part.source)
        if isinstance(plain, Absent):
            return plain
        return part_of(plain, part, self._client._store)

    def _collection(self, collection: Collection) -> Any:
        items = []
        for source in collection.items:
            plain = self.resolve(source)
            if isinstance(plain, Absent) and not collection.sparse:
                return plain
            items.append(None if isinstance(plain, Absent) else plain)
        return items if collection.keys is None else dict(zip(collection.keys, items, strict=True))

    def _variable(self, variable: Variable) -> Any:
        text = self._client.get_variable(variable.key, UNSET if variable.default is UNSET else None)
        if not isinstance(text, str):
            return variable.default
        codec = codec_for(variable.type)
        try:
            return codec.encode(codec.from_text(text))
        except ValueMismatchError as error:
            raise error.about(f"Variable {variable.key!r}") from None


def part_of(plain: Any, part: Part, store: StoreAccess) -> Any:
    """Return the encoded part. A table that is only passed on is neither read nor written again."""
    if codec_for(part.source_type).needs_store:
        # This fails wherever the user's own code, or a step into a table, needs the real thing.
        with suppress(Exception), using(store, "nothing"):
            return _part_of(plain, part, may_compute=False)
    with using(store, "whole"):
        return _part_of(plain, part, may_compute=True)


def _part_of(plain: Any, part: Part, *, may_compute: bool) -> Any:
    if not part.steps:
        return convert(plain, part.source_type, part.type)
    value = codec_for(part.source_type).decode(plain)
    try:
        for step in part.steps:
            if not may_compute and _is_property(value, step):
                raise LookupError("a property may look inside a table")
            value = getattr(value, step.key) if step.is_attribute else value[step.key]
    except (LookupError, AttributeError, TypeError) as error:
        path = "".join(map(str, part.steps))
        raise ValueMismatchError(f"the value has no `${path}`: {error!r}") from None
    return codec_for(part.type).encode_with_classes(value)


def _is_property(value: object, step: PathStep) -> bool:
    attribute = getattr(type(value), step.key, None) if step.is_attribute else None
    return hasattr(attribute, "fget") or hasattr(attribute, "func")
