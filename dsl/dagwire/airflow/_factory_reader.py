"""Reads the operators, groups and edges that a factory made into definitions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from airflow import sdk

from dagwire._model.default_args import in_our_spelling
from dagwire._model.defs import After, DagDef, GroupDef, Node, TaskDef
from dagwire._model.operator import FactoryCall, OperatorBody, Skips
from dagwire._model.option_values import OptionError, as_list, checked_value
from dagwire._model.refs import UNKNOWN, Ref
from dagwire._model.subgraph import LeadTask, Subgraph
from dagwire._problems import DagError, Problem
from dagwire._sites import caller
from dagwire.airflow._assignments import stop_watching
from dagwire.airflow._expanding import expanded_inputs
from dagwire.airflow._factory_checks import filled_in_values
from dagwire.airflow._settings import OPERATOR_DEFAULTS, setting_of
from dagwire.airflow._stage import Stage, StagedOperator
from dagwire.airflow._wired import FactoryParameter, WiredItem, inputs_in
from dagwire_generated.fields import TASK_FIELDS

_NOT_SETTINGS = ("dag", "task_group", "params", "default_args")


def factory_settings(staged: StagedOperator) -> frozenset[str]:
    """Return the names of the `BaseOperator` arguments that do not have their default."""
    operator, defaults = staged.operator, staged.stage.default_args
    written = (set(staged.arguments or ()) - defaults.keys()) | stop_watching(operator)
    for name in OPERATOR_DEFAULTS.keys() - _NOT_SETTINGS:
        default = defaults.get(name, OPERATOR_DEFAULTS[name])
        value = setting_of(operator, name, default)
        if value is default:
            continue
        unset = default is None and (value in ([], {}) or (name, value) == ("pool", "default_pool"))
        if not unset and as_list(in_our_spelling(name, default)) != as_list(value):
            written.add(name)
    if operator.is_mapped:
        written |= {*staged.named, *operator.task_group.default_args} - defaults.keys()
    else:  # What a subclass passed to `super().__init__`.
        written |= operator._BaseOperator__init_kwargs.keys() - defaults.keys()
    return frozenset(written & (OPERATOR_DEFAULTS.keys() - _NOT_SETTINGS))


class Reader:
    """Reads one call of a factory."""

    def __init__(self, call: FactoryCall, stage: Stage, parameters: list[FactoryParameter]) -> None:
        self._call, self._stage, self._parameters = call, stage, parameters
        self._site = caller()
        self._subgraph = Subgraph()
        self._operators = {staged.operator.task_id: staged.operator for staged in stage.joined}
        self._groups: dict[str, Any] = {}
        self._inputs = {parameter.stand_in.task_id: parameter.value for parameter in parameters}

    def read(self, returned: list[Any], top: list[Any]) -> Subgraph:
        """Return the definitions. `top` is what the factory added directly where it was called."""
        stage, subgraph = self._stage, self._subgraph
        for node in (*top, *returned, *(op.task_group for op in self._operators.values())):
            if isinstance(node, sdk.TaskGroup):
                self._read_group(node)
        if not self._operators:
            raise self._refusal("the factory made no operator", "use f.group() for an empty group")
        outermost = [
            node
            for node in (*self._groups.values(), *self._operators.values())
            if node.task_group.group_id not in self._groups
        ]
        returned = returned or [node for node in outermost if not self._leads_to_others(node)]
        returned = returned or outermost
        exits = {leaf.task_id: None for node in returned for leaf in node.leaves}
        is_one_task = len(returned) == 1 and not isinstance(returned[0], sdk.TaskGroup)
        if not is_one_task and (self._call.returns is not None or self._call.id is not None):
            what = "returns=" if self._call.id is None else "override(id=)"
            fix = "return the one task that it is meant for, or leave it out"
            raise self._refusal(f"{what} is for one task, and the factory returned more", fix)
        lead = [id for id in self._operators if id in exits or not exits][-1]
        tasks = {staged.operator.task_id: self._read_task(staged, lead) for staged in stage.joined}
        stage.task_defs |= tasks
        siblings = {id: task for id, task in tasks.items() if id not in self._inputs}
        for staged in stage.joined:
            staged.sibling_ids = siblings
        self._read_edges()
        self._read_drawn_edges()
        subgraph.entries = [self._node(n.node_id) for node in outermost for n in self._first(node)]
        subgraph.returned = [self._node(node.node_id) for node in returned]
        subgraph.exits = [tasks[id] for id in exits if id in tasks]
        return subgraph

    def _refusal(self, message: str, fix: str) -> DagError:
        return DagError([Problem(message, self._site.argument("factory", 0), fix=fix)])

    def _node(self, id: str) -> Node:
        return self._stage.task_defs.get(id) or self._stage.group_defs[id]  # type: ignore[return-value]

    def _read_group(self, group: Any) -> None:
        known = self._stage.group_defs
        if group.group_id in known:
            return
        self._read_group(group.parent_group)
        if group.group_id in known:  # It was read as its parent's child.
            return
        options = {"prefix": bool(group.prefix_group_id), "display_name": group.group_display_name}
        parent = known[group.parent_group.group_id]
        definition = GroupDef(DagDef(self._stage.dag_id), group._group_id, parent, options)
        # Get the real group, as `group` may be a weak proxy.
        group = group.parent_group.children[group.group_id]
        definition._template = group
        known[group.group_id], self._groups[group.group_id] = definition, group
        self._subgraph.groups.append(definition)
        for child in group.children.values():
            if isinstance(child, sdk.TaskGroup):
                self._read_group(child)

    def _read_task(self, staged: StagedOperator, lead: str) -> TaskDef:
        operator, call = staged.operator, self._call
        is_lead = operator.task_id == lead
        name = operator.task_id.removeprefix(operator.task_group.child_id(""))
        body = self._body(staged, call.returns if is_lead else None)
        if is_lead and call.dag is None:
            task: TaskDef = LeadTask(name, body)
            task.subgraph = self._subgraph  # type: ignore[attr-defined]
        else:
            task = TaskDef(call.id if is_lead and call.id is not None else name, body)
        given = self._parameters[: len(call.inputs)]
        task.inputs(**{s.name: s.value for s in given if s.name in body.signature.data})
        task.role = "setup" if operator.is_setup else "teardown" if operator.is_teardown else "work"
        for option in sorted(staged.written & TASK_FIELDS.keys()):
            if option != "trigger_rule" or task.role != "teardown":
                task._options.values[option] = _option_of(operator, option)
                task._options.sites[option] = staged.made_at
        if others := staged.written - TASK_FIELDS.keys():
            task._options.values["airflow"] = {k: setting_of(operator, k, None) for k in others}
            task._options.sites["airflow"] = staged.made_at
        self._subgraph.tasks[task] = self._stage.group_defs[operator.task_group.group_id]
        return task

    def _body(self, staged: StagedOperator, returns: Any) -> OperatorBody:
        operator = staged.operator
        held = inputs_in(filled_in_values(staged), self._parameters)
        names = [s.name for s in self._parameters if any(wired._parameter is s for wired in held)]
        body = OperatorBody(
            self._call.factory, operator.task_type, names, returns, staged.made_at, staged
        )
        items = [wired for wired in held if isinstance(wired, WiredItem)]
        body.item_parts = {
            (item._parameter.name, item._steps): None for item in items if item._steps
        }
        body.skips = None if operator.is_mapped else _skips(operator)
        body.does_nothing = bool(operator.inherits_from_empty_operator)
        expansions = [group._expand_input for group in operator.iter_mapped_task_groups()]
        for wired in (wired for each in expansions for wired in expanded_inputs(each)):
            if isinstance(wired._parameter.value, Ref) and wired._parameter.task is None:
                message = f"Airflow can map a group only over a task's whole result, not {wired!r}"
                raise self._refusal(message, "return that list from a task, or use for_each(...)")
        if operator.is_mapped and not items:
            expansions.append(operator._get_specified_expand_input())
        body.mapped_by_factory = bool(expansions)
        body.expanded_inputs = frozenset(
            wired._parameter.name for each in expansions for wired in expanded_inputs(each)
        )
        return body

    def _read_edges(self) -> None:
        defs = self._stage.task_defs

        def add(upstream: Any, upstream_id: str, id: str) -> None:
            defs[id]._after += (After(upstream, self._label(upstream_id, id), self._site),)

        for id, operator in self._operators.items():
            for other in sorted(operator.downstream_task_ids):
                add(defs[id], id, other)
            for other in sorted(operator.upstream_task_ids - self._operators.keys()):
                if other not in self._inputs:  # An earlier factory made it.
                    add(defs[other], other, id)
        for parameter in self._parameters:
            for id in sorted(parameter.stand_in.downstream_task_ids & self._operators.keys()):
                is_an_input = parameter.name in defs[id].body.signature.data
                if not is_an_input and isinstance(parameter.value, Ref | TaskDef):
                    add(parameter.value, parameter.stand_in.task_id, id)

    def _read_drawn_edges(self) -> None:
        """Keep the edges to and from groups, which Airflow draws in place of the tasks' own."""
        pairs: set[tuple[str, str]] = set()
        for id, group in self._groups.items():
            pairs |= {(other, id) for other in group.upstream_task_ids | group.upstream_group_ids}
            pairs |= {(id, to) for to in group.downstream_task_ids | group.downstream_group_ids}
        tasks = {s.stand_in.task_id: s.task for s in self._parameters if s.value is not UNKNOWN}
        for upstream, downstream in sorted(pairs):
            start = tasks.get(upstream) if upstream in self._inputs else self._node(upstream)
            label = self._label(upstream, downstream)
            if start is not None:
                self._subgraph.drawn.append((start, self._node(downstream), label))

    def _label(self, upstream: str, downstream: str) -> str | None:
        groups = self._stage.group_defs
        start = f"{upstream}.downstream_join_id" if upstream in groups else upstream
        end = f"{downstream}.upstream_join_id" if downstream in groups else downstream
        return self._stage.get_edge_info(start, end).get("label")

    def _leads_to_others(self, node: Any) -> bool:
        """Return whether other work of this factory follows the operator or group."""
        inside = {operator.task_id for operator in _operators_in(node)}
        following = {id for each in _operators_in(node) for id in each.downstream_task_ids}
        others = (following - inside) & self._operators.keys()
        return any(not self._operators[id].is_teardown for id in others)

    def _first(self, node: Any) -> Iterator[Any]:
        """Yield the largest parts of `node` that wait for nothing else of this factory."""
        inside = {operator.task_id for operator in _operators_in(node)}
        earlier = {id for each in _operators_in(node) for id in each.upstream_task_ids} - inside
        if inside and not earlier & self._operators.keys():
            yield node
        elif isinstance(node, sdk.TaskGroup):
            for child in node.children.values():
                yield from self._first(child)


def _operators_in(node: Any) -> list[Any]:
    return list(node.iter_tasks()) if isinstance(node, sdk.TaskGroup) else [node]


def _option_of(operator: Any, name: str) -> object:
    """Return an option's value for the plan. None is kept, because it cancels a default."""
    field = TASK_FIELDS[name]
    if field.kind != "virtual":
        with suppress(OptionError):  # Airflow takes more spellings, and has checked them.
            return checked_value(field, in_our_spelling(name, setting_of(operator, name, None)))
    return None


def _skips(operator: Any) -> Skips | None:
    if hasattr(operator, "ignore_downstream_trigger_rules"):
        return "all_below" if operator.ignore_downstream_trigger_rules is True else "next_tasks"
    chooses = hasattr(operator, "do_branch") or hasattr(operator, "follow_task_ids_if_true")
    return "other_branches" if chooses else None
