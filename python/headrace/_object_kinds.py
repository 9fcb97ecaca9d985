"""Sorts Python objects into kinds, and says which kinds a column takes."""

from __future__ import annotations

import dataclasses
import datetime as dt
import decimal
import enum
import functools
import numbers
import sys
import uuid
from collections.abc import Mapping, Sequence, Set, ValuesView
from types import NoneType
from typing import TYPE_CHECKING, Any

from ._errors import InvalidDataError

if TYPE_CHECKING:
    import pyarrow as pa


class Kind(enum.Enum):
    """Objects of different kinds cannot share a column. The values are for messages."""

    NULL = "null"
    BOOLEAN = "a boolean"
    NUMBER = "a number"
    TEXT = "text"
    BYTES = "bytes"
    UUID = "a UUID"
    DATE = "a date"
    TIME = "a time"
    DATETIME = "a datetime"
    NUMPY_DATETIME = "numpy's datetime64"
    DURATION = "a duration"
    DICT = "a dict"
    RECORD = "a record"
    LIST = "a list"
    OTHER = "an object"


NESTED = {Kind.DICT, Kind.RECORD, Kind.LIST}


def is_record(value: object) -> bool:
    """Whether it is a dict, a named tuple or a dataclass."""
    return kind_of(value) in (Kind.DICT, Kind.RECORD)


def fields_of(record: Any) -> Mapping[Any, Any]:
    """The values of something that `is_record`, by name."""
    if type(record) is dict or isinstance(record, Mapping):
        return record
    if hasattr(record, "_fields"):
        fields = dict(zip(record._fields, record, strict=True))
        if len(fields) < len(record):  # SQLAlchemy's rows may repeat a name.
            raise InvalidDataError(
                f"a row has the fields {list(record._fields)}; give each a name of its own"
            )
        return fields
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def kind_of(value: object) -> Kind:
    cls: type = type(value)
    return kind_of_class(cls)


@functools.lru_cache(maxsize=256)
def kind_of_class(cls: type) -> Kind:
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    kinds: list[tuple[Any, Kind]] = []
    if pandas:
        kinds += [(type(pandas.NA) | type(pandas.NaT), Kind.NULL)]
    if numpy:
        kinds += [
            (numpy.bool_, Kind.BOOLEAN),
            (numpy.datetime64, Kind.NUMPY_DATETIME),
            (numpy.timedelta64, Kind.DURATION),
            (numpy.ndarray, Kind.LIST),
        ]
    kinds += [
        (NoneType, Kind.NULL),
        (bool, Kind.BOOLEAN),
        (numbers.Real | decimal.Decimal, Kind.NUMBER),
        (str, Kind.TEXT),
        (bytes | bytearray | memoryview, Kind.BYTES),
        (uuid.UUID, Kind.UUID),
        (dt.datetime, Kind.DATETIME),
        (dt.date, Kind.DATE),
        (dt.time, Kind.TIME),
        (dt.timedelta, Kind.DURATION),
        (Mapping, Kind.DICT),
    ]
    for base, kind in kinds:
        if issubclass(cls, base):
            return kind
    if dataclasses.is_dataclass(cls) or (issubclass(cls, Sequence) and hasattr(cls, "_fields")):
        return Kind.RECORD
    return Kind.LIST if issubclass(cls, Sequence | Set | ValuesView) else Kind.OTHER


def kinds_taken_by(shape: pa.DataType | None) -> set[Kind]:
    from pyarrow import types

    if shape is None:
        return set()
    tests = [
        (types.is_boolean(shape), {Kind.BOOLEAN}),
        (is_number(shape), {Kind.NUMBER}),
        (types.is_string(shape) or types.is_large_string(shape), {Kind.TEXT}),
        (types.is_binary(shape) or types.is_large_binary(shape), {Kind.BYTES}),
        (types.is_date(shape), {Kind.DATE, Kind.DATETIME, Kind.NUMPY_DATETIME}),
        (types.is_time(shape), {Kind.TIME}),
        (types.is_timestamp(shape), {Kind.DATETIME, Kind.NUMPY_DATETIME}),
        (types.is_map(shape) or types.is_struct(shape), NESTED),
        (is_list(shape), {Kind.LIST, Kind.RECORD}),
    ]
    return next((kinds for is_so, kinds in tests if is_so), set())


def is_number(column_type: pa.DataType) -> bool:
    from pyarrow import types

    return any(
        test(column_type) for test in (types.is_integer, types.is_floating, types.is_decimal)
    )


def is_list(column_type: pa.DataType) -> bool:
    import pyarrow as pa

    return isinstance(
        column_type, pa.ListType | pa.LargeListType | pa.FixedSizeListType
    ) and not isinstance(column_type, pa.MapType)


def takes_tensors(column_type: pa.DataType) -> bool:
    """Whether it is lists of scalars. Otherwise an array's last axis may be a row or a pair."""
    if not is_list(column_type):
        return False
    return column_type.value_type.num_fields == 0 or takes_tensors(column_type.value_type)
