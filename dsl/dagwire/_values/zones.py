"""Keeps a datetime's time zone, and the libraries whose rules its arithmetic follows.

Across a change of the clocks, a day is 24 hours to pendulum, pandas and pytz, and 23 or 25 to
Python and dateutil. So a datetime in a named zone arrives in the classes that it was sent in.
"""

from __future__ import annotations

import os
from contextlib import suppress
from datetime import datetime, timezone
from importlib import import_module
from typing import Any
from zoneinfo import ZoneInfo

from dagwire._values.mismatch import ValueMismatchError
from dagwire._values.notes import NO_NOTE, Note

_UTC_NAMES = ("UTC", "Etc/UTC")
_ZONE_LIBRARIES = ("dateutil", "pendulum", "pytz")
_DATETIME_LIBRARIES = ("pandas", "pendulum")


def zone_name(moment: datetime) -> str | None:
    """Return the name of the moment's time zone, if its offset alone does not describe it."""
    zone: Any = moment.tzinfo
    name = None
    if isinstance(zone, ZoneInfo):
        name = zone.key
    elif _library_of(zone) == "pytz":
        name = zone.zone
    elif _library_of(zone) == "dateutil":
        name = _dateutil_name(moment)
    return None if name in _UTC_NAMES else name


def zone_note(moment: datetime) -> Note:
    """Return what the moment's text leaves out. Raises ValueMismatchError if no note can say it."""
    if name := zone_name(moment):
        note = {"zone": name}
        if (library := _library_of(moment.tzinfo)) in _ZONE_LIBRARIES:
            note["zone_library"] = library
        if (library := _library_of(moment)) in _DATETIME_LIBRARIES:
            note["datetime_library"] = library
        return note
    if not isinstance(moment.tzinfo, timezone | None) and len(set(_offsets(moment))) > 1:
        raise ValueMismatchError(
            f"this datetime's zone, a {type(moment.tzinfo).__name__}, has no name, so its summer "
            "time would be lost; call .astimezone() with UTC or a ZoneInfo"
        )
    return NO_NOTE


def in_noted_zone(moment: datetime, note: Note) -> datetime:
    """Return a moment that has a fixed offset in the zone, and the classes, that the note names."""
    local = _with_same_offset(moment, [ZoneInfo(note["zone"])])
    with suppress(ImportError):  # Another project may read the value without having the library.
        if library := note.get("zone_library"):
            local = _with_same_offset(moment, _zones_of(library, note["zone"]))
        if note.get("datetime_library") == "pandas":
            local = import_module("pandas").Timestamp(local)
        elif note.get("datetime_library") == "pendulum":
            fields = (*local.timetuple()[:6], local.microsecond, local.tzinfo)
            local = import_module("pendulum").DateTime(*fields, fold=local.fold)
    return local


def _zones_of(library: str, name: str) -> list[Any]:
    """Return the library's objects for a zone. pytz has one for each offset that it has had."""
    if library == "pytz":
        zone = import_module("pytz").timezone(name)
        return [zone, *getattr(zone, "_tzinfos", {}).values()]
    if library == "dateutil":
        return [import_module("dateutil.tz").gettz(name)]
    return [import_module("pendulum").timezone(name)]


def _with_same_offset(moment: datetime, zones: list[Any]) -> datetime:
    """Return the moment in the zone that has its offset at its time of day.

    This keeps a time of day that the zone skips, which `astimezone` would move.
    """
    if hasattr(zones[0], "localize"):  # pytz leaves the choice of an offset to its caller.
        with suppress(OverflowError):
            zones = [moment.astimezone(zones[0]).tzinfo, *zones]
    candidates = (moment.replace(tzinfo=zone, fold=fold) for zone in zones for fold in (0, 1))
    same = next((each for each in candidates if each.utcoffset() == moment.utcoffset()), None)
    return same or moment.astimezone(zones[0])


def _dateutil_name(moment: datetime) -> str | None:
    """Return the name of the file that dateutil has read the zone from, or of the machine's."""
    path = getattr(moment.tzinfo, "_filename", "")
    if type(moment.tzinfo).__name__ == "tzlocal":
        path = os.environ.get("TZ", "/etc/localtime").lstrip(":")
    if path == "/etc/localtime":
        path = os.path.realpath(path)
    name = path.rpartition("zoneinfo/")[2]
    with suppress(KeyError, ValueError, OSError):
        if name and _offsets(moment.replace(tzinfo=ZoneInfo(name))) == _offsets(moment):
            return name
    return None


def _offsets(moment: datetime) -> list[Any]:
    """Return the zone's offsets in the middle of January and of July of the moment's year."""
    return [datetime(moment.year, month, 15, tzinfo=moment.tzinfo).utcoffset() for month in (1, 7)]


def _library_of(value: object) -> str:
    return type(value).__module__.partition(".")[0]
