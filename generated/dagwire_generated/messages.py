# Generated from supervisor.json by `dagwire schema sync`. Do not edit.
# ruff: noqa
# fmt: off

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import UNSET, Meta, Struct, UnsetType


API_VERSION = "2026-12-01"


class AssetProfile(Struct, kw_only=True):
    type: str
    name: str | None | UnsetType = UNSET
    uri: str | None | UnsetType = UNSET


class GetXCom(Struct, kw_only=True, tag_field="type", tag="GetXCom"):
    key: str
    dag_id: str
    run_id: str
    task_id: str
    previous_iteration: bool | UnsetType = False
    map_index: int | None | UnsetType = UNSET
    include_prior_dates: bool | UnsetType = False


JsonValue: TypeAlias = Any


class LoopDecisionPayload(Struct, kw_only=True):
    stop: bool
    reason: str | None | UnsetType = UNSET


class SetXCom(Struct, kw_only=True, tag_field="type", tag="SetXCom"):
    key: str
    value: JsonValue
    dag_id: str
    run_id: str
    task_id: str
    map_index: int | None | UnsetType = UNSET
    dag_result: bool | UnsetType = False
    mapped_length: int | None | UnsetType = UNSET


class SucceedTask(Struct, kw_only=True, tag_field="type", tag="SucceedTask"):
    end_date: datetime
    state: Literal["success"] | UnsetType = "success"
    task_outlets: list[AssetProfile] | None | UnsetType = UNSET
    outlet_events: list[dict[str, Any]] | None | UnsetType = UNSET
    rendered_map_index: str | None | UnsetType = UNSET
    loop_decision: LoopDecisionPayload | None | UnsetType = UNSET


class XComResult(Struct, kw_only=True, tag_field="type", tag="XComResult"):
    key: str
    value: JsonValue | None


# Defining all the other messages would slow every task's start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dagwire_generated.other_messages import *
else:

    def __getattr__(name):
        if name.startswith("_"):
            raise AttributeError(name)
        from dagwire_generated import other_messages

        return getattr(other_messages, name)
