"""Checks that what was wired to a parameter fits its type, and turns it into an Input."""

from __future__ import annotations

from collections import abc
from typing import Any, get_args

from dagwire._execution.secrets import SECRET_LIST_FIX, is_sensitive
from dagwire._model import refs
from dagwire._model.defs import GroupDef, TaskDef
from dagwire._model.expansions import ForEachDef
from dagwire._model.inputs import (
    Collection,
    Constant,
    GroupItem,
    Input,
    Item,
    Params,
    Part,
    Result,
    Variable,
    leaves,
)
from dagwire._planner.added_tasks import ITEMS
from dagwire._planner.draft import Draft
from dagwire._planner.literals import plan_literal
from dagwire._planner.ref_types import (
    NOTHING,
    SPOILED,
    Typed,
    is_list,
    list_of,
    typed_equals,
    typed_part,
    typed_result,
    typed_variable,
    union_of,
)
from dagwire._problems import Problem, Remark, report
from dagwire._sites import Site
from dagwire._values.assignable import assignable, element_types, needs_conversion
from dagwire._values.form import MAX_DEPTH
from dagwire._values.tables.column_types import column_mismatches
from dagwire._values.types import admits_none, class_of, is_anything, members, type_name

_MAX_REFERENCES = 500_000
_TAKE_A_LIST = (list, abc.Sequence, abc.MutableSequence, abc.Collection)


class InputPlanner:
    """Checks what is wired to one parameter or `when`, and turns it into an `Input`."""

    def __init__(self, draft: Draft, owner: str, needer: str, name: str, site: Site) -> None:
        self._draft, self._owner, self._needer, self._site = draft, owner, needer, site
        self._name = name
        self._typed: dict[int, Typed] = {}
        """By the identity of the reference, so that nested gathers are looked at once."""

    def plan(self, value: object, wanted: Any, place: str = "", depth: int = 0) -> Input:
        """Return `value` as an input of type `wanted`. `place` says where it is, for messages."""
        if depth == 0 and self._too_large(value):
            return NOTHING
        if isinstance(value, refs.GatherRef):
            return self._gathered(value, wanted, place, depth)
        if isinstance(value, refs.Each):
            fix = "pass each(...) as a whole argument of f.expand.task(...)"
            return self._refuse("each() cannot be used inside another value", fix)
        if not isinstance(value, refs.Ref | TaskDef):
            return self._literal(value, wanted, place)
        source, have = self.typed(value, depth)
        if isinstance(value, refs.BodyRef) and isinstance(source, GroupItem):
            written = value._group._expansion
            if isinstance(written, ForEachDef) and isinstance(written.items, list | tuple):
                # A literal has no type of its own, so each task that takes it checks it anew.
                items = self._literal([*written.items], list_of(wanted), " of for_each()")
                return GroupItem(items)
        if not assignable(have, wanted):
            return self._mismatch(value, have, wanted, place)
        self._check_columns(value, have, wanted)
        if needs_conversion(have, wanted):
            return Part(source, have, (), wanted)
        # Check an operator's result against its declared type here. The parameter's type may be
        # wider, and would let a wrong value through.
        undeclared = (Any, type(None), list_of(type(None)))
        is_foreign = isinstance(source, Result) and source.foreign
        unchecked = is_foreign and have not in (wanted, *undeclared)
        return Part(source, have, (), have) if unchecked else source

    def plan_each(self, each: refs.Each[object], wanted: Any, task: TaskDef) -> Input:
        """Return the input of a parameter that takes each item of a list in turn."""
        if isinstance(each._source, refs.GatherRef) and each._batch is None:
            source = self._list(each._source, wanted, "each")  # Its length is known already.
            return Item(source if isinstance(source, Collection) else Constant([]))
        return Item(self.plan_list(each._source, wanted, task, "each", each._batch))

    def plan_list(
        self,
        value: object,
        wanted: Any,
        node: TaskDef | GroupDef,
        function: str,
        batch: int | None,
    ) -> Result | Constant:
        """Return a list of `wanted` in a form that Airflow can count, to map `node` over."""
        source = self._list(value, wanted, function)
        if isinstance(source, Constant):
            return Constant([]) if source is NOTHING else source
        # An operator gives Airflow its list's length by itself, but knows nothing of batches.
        if not isinstance(source, Result) or source.select != "whole" or (source.foreign and batch):
            self._refuse_secrets(source, function)
            added = self._draft.add_task_for(node, f"each_{self._name}", ITEMS, source, self._site)
            source = Result(added.id)
        if not source.mapped:
            self._draft.tasks[source.task_id].feeds_mapping = True
        return source

    def _refuse_secrets(self, source: Input, function: str) -> None:
        for leaf in leaves(source):
            if isinstance(leaf, Variable) and is_sensitive(leaf.key):
                message = f"Airflow stores the list of {function}() in clear, as an XCom"
                self._refuse(f"{message}, and Variable {leaf.key!r} is a secret", SECRET_LIST_FIX)

    def _list(self, value: object, wanted: Any, function: str) -> Input:
        whole = list_of(wanted)
        if isinstance(value, refs.GatherRef) or not isinstance(value, refs.Ref | TaskDef):
            if not isinstance(value, refs.GatherRef | list | tuple):
                return self._refuse(f"{function}() takes a list, not {type(value).__name__}")
            source = self.plan(value, whole, f" with {function}()")
        else:
            source, have = self.typed(value, 0)
            kinds = members(list_of(Any) if have is Any else have)
            if not all(map(is_list, kinds)):
                message = f"{function}() takes a list, but {_gives(value, have)}"
                return self._refuse(message, ref=value)
            elements = [element for kind in kinds for element in element_types(kind)]
            for element in elements:
                if not assignable(element, wanted):
                    return self._mismatch(value, have, wanted, " in each item")
                self._check_columns(value, element, wanted)
            if any(needs_conversion(element, wanted) for element in elements):
                source = Part(source, have, (), whole)
        return source

    def typed(self, ref: refs.Ref[object] | TaskDef, depth: int = 0) -> Typed:
        """Return a reference's input with the type that it has, whatever is wanted of it."""
        if depth == 0:
            if self._too_large(ref):
                return SPOILED
            self._typed.clear()
        if id(ref) not in self._typed:
            self._typed[id(ref)] = self._typed_anew(ref, depth)
        return self._typed[id(ref)]

    def _typed_anew(self, ref: refs.Ref[object] | TaskDef, depth: int) -> Typed:
        if ref is refs.UNKNOWN or self._too_deep(depth):
            return SPOILED
        if isinstance(ref, TaskDef | refs.TaskRef):
            task = ref if isinstance(ref, TaskDef) else ref._task
            return typed_result(self._draft, task, self._owner, self._needer, self._site)
        if isinstance(ref, refs.PartRef):
            return typed_part(ref, self.typed(ref._source, depth + 1))
        if isinstance(ref, refs.EqualsRef):
            return typed_equals(ref, self.typed(ref._source, depth + 1))
        if isinstance(ref, refs.BodyRef) and ref._group._dags[0] is self._draft.dag:
            return self._draft.expansions.given(ref._group, self._owner, self._site)
        if isinstance(ref, refs.VariableRef):
            return typed_variable(ref)
        if isinstance(ref, refs.GatherRef):
            kinds = [
                self.typed(item, depth + 1).type if isinstance(item, refs.Ref | TaskDef) else None
                for item in ref._items
            ]
            element = union_of([kind for kind in kinds if kind is not None])
            whole = (
                list_of(element) if ref._keys is None else dict.__class_getitem__((str, element))
            )
            return Typed(self._gathered(ref, whole, "", depth), whole)
        if isinstance(ref, refs.ParamsRef) and ref._dag is self._draft.dag:
            if self._draft.params:
                return Typed(Params(), self._draft.params.type)
            if "params" not in ref._dag.options:
                self._refuse("this Dag has no params", "declare them: params=<a dataclass>")
            return SPOILED
        self._refuse(f"{ref._label()} cannot be used in Dag {self._draft.dag.id!r}")
        return SPOILED

    def _gathered(self, ref: refs.GatherRef, wanted: Any, place: str, depth: int) -> Input:
        if self._too_deep(depth):
            return NOTHING
        element = _element_wanted(wanted, keyed=ref._keys is not None)
        if element is None:
            made = "a list" if ref._keys is None else "a dict with text keys"
            giver = f"the factory of {ref.id!r}" if isinstance(ref, refs.NodesRef) else "gather()"
            return self._refuse(f"{self._needs(wanted, place)}, but {giver} gives {made}")
        items = tuple(
            self.plan(item, element, f" in item {key!r}", depth + 1)
            for key, item in zip(ref._keys or range(len(ref._items)), ref._items, strict=True)
        )
        return Collection(items, ref._keys, sparse=admits_none(element))

    def _literal(self, value: object, wanted: Any, place: str) -> Constant:
        return plan_literal(value, wanted, lambda: self._needs(wanted, place), self._site)

    def _too_large(self, value: object) -> bool:
        """Report a value made of too many references, such as gathers that repeat each other."""
        pending = [value]
        for count, ref in enumerate(pending):
            if count > _MAX_REFERENCES:
                self._refuse(f"this value is made of over {_MAX_REFERENCES:,} references")
                return True
            if isinstance(ref, refs.PartRef | refs.EqualsRef):
                pending.append(ref._source)
            elif isinstance(ref, refs.GatherRef) and len(pending) <= _MAX_REFERENCES + 1:
                pending += (item for item in ref._items if isinstance(item, refs.Ref))
        return False

    def _too_deep(self, depth: int) -> bool:
        if depth > MAX_DEPTH:
            self._refuse(f"references are nested over {MAX_DEPTH} levels deep")
        return depth > MAX_DEPTH

    def _needs(self, wanted: Any, place: str) -> str:
        parameter = f" for {self._name!r}" if self._name else ""
        return f"{self._needer} needs {type_name(wanted)}{place if self._name else ''}{parameter}"

    def _mismatch(
        self, ref: refs.Ref[object] | TaskDef, have: Any, wanted: Any, place: str
    ) -> Input:
        fix = None
        if class_of(have) is list and class_of(wanted) is list:
            covariant = abc.Sequence.__class_getitem__(element_types(wanted))  # type: ignore[attr-defined]
            if assignable(have, covariant):
                fix = f"list is invariant: declare the parameter as {type_name(covariant)}"
        return self._refuse(f"{self._needs(wanted, place)}, but {_gives(ref, have)}", fix, ref)

    def _check_columns(self, ref: refs.Ref[object] | TaskDef, have: Any, wanted: Any) -> None:
        whole = ref
        while isinstance(whole, refs.PartRef):
            whole = whole._source
        if whole is refs.UNKNOWN:
            return
        task = whole._task if isinstance(whole, refs.TaskRef) else whole
        if isinstance(task, TaskDef):
            giver = f"group {task.group_id!r} gives" if task._added else f"{called(task)} returns"
        else:
            giver = f"{task._label()} has"
        for needed, given, fix in column_mismatches(have, wanted):
            message = f"{self._needer} needs {needed} in {self._name!r}, but {giver} {given}"
            self._refuse(message, fix, whole)

    def _refuse(self, message: str, fix: str | None = None, ref: object = None) -> Constant:
        task = ref._task if isinstance(ref, refs.TaskRef) else ref
        remarks = []
        if isinstance(task, TaskDef) and task.body.site and not task._added:
            remarks.append(Remark(f"{task.body.name}() is declared", task.body.site))
        report(Problem(message, self._site, tuple(remarks), fix))
        return NOTHING


def _gives(ref: refs.Ref[object] | TaskDef, have: Any) -> str:
    source = ref._task if isinstance(ref, refs.TaskRef) else ref
    if isinstance(source, TaskDef) and source._added:
        return f"group {source.group_id!r} gives {type_name(have)}"
    if isinstance(source, TaskDef):
        return f"{'mapped ' if source.is_mapped else ''}{called(source)} returns {type_name(have)}"
    return f"{source._label()} is {type_name(have)}"


def called(task: TaskDef) -> str:
    """Return the words for a task in a message: its function, and its id if that differs."""
    name = f"{task.body.name}()"
    return name if task.name == task.body.name else f"{name} (task {task.id!r})"


def _element_wanted(wanted: Any, *, keyed: bool) -> Any:
    """Return the type that gathered items need in order to make a `wanted`, or None."""
    for member in members(wanted):
        if is_anything(member):
            return Any
        if keyed and class_of(member) in (dict, abc.Mapping, abc.MutableMapping):
            key, value = get_args(member) or (Any, Any)
            if assignable(str, key):
                return value
        if not keyed and class_of(member) in _TAKE_A_LIST:
            return element_types(member)[0]
    return None
