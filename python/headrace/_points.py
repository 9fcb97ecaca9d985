"""Brings the arguments that choose a state of a table to their native forms."""

from __future__ import annotations

import numbers
from datetime import date

from . import _native

#: A `datetime`, text such as "2026-01-02 03:04:05", or milliseconds since 1970. Without a zone it
#: is in that of the process, or in the table's `headrace.time-zone`.
Time = date | str | int

#: A snapshot by its id, a tag by its name, or the snapshot that was the latest at a `datetime`.
Point = int | str | date


def _is_integer(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def native_time(table: _native.Table, time: Time) -> int:
    if not (isinstance(time, date | str) or _is_integer(time)):
        raise TypeError(f"expected a datetime, text or milliseconds, not {type(time).__name__}")
    return _native.parse_time(table, time.isoformat() if isinstance(time, date) else str(time))


def native_point(table: _native.Table, point: Point) -> _native.ReadPoint:
    if isinstance(point, date):
        return _native.ReadPoint.time(native_time(table, point))
    if isinstance(point, str):
        return _native.ReadPoint.tag(point)
    if _is_integer(point):
        return _native.ReadPoint.snapshot(int(point))
    raise TypeError(f"expected a snapshot id, a tag or a datetime, not {type(point).__name__}")
