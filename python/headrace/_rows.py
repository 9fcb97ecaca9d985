"""Gathers rows, from an iterable or a DB-API cursor, into columns."""

from __future__ import annotations

import copy
import itertools
from collections.abc import (
    Callable,
    ItemsView,
    Iterable,
    KeysView,
    Mapping,
    MutableSequence,
    Sequence,
    ValuesView,
)
from typing import Any, NamedTuple

from ._arguments import is_instance
from ._blob import Blob
from ._columns import SCALAR_CLASSES
from ._descriptor import BlobDescriptor
from ._errors import InvalidArgumentError, InvalidDataError
from ._object_kinds import fields_of, is_record
from ._objects import MAX_NAMES, keys_of
from ._row import GenericRow, RowKind
from ._target import Target
from ._unfit import short_repr


class Rows(NamedTuple):
    """Some rows, as the name and the values of each column."""

    row_count: int
    columns: list[tuple[Any, Sequence[Any]]]
    #: The rows that they were gathered from, if those have keys.
    dicts: Sequence[Mapping[Any, Any]] = ()


#: Returns the next rows: at most so many, or all for `None`. There are none only at the end.
Fetch = Callable[[int | None], Rows]


def is_cursor(data: object) -> bool:
    return hasattr(data, "fetchmany") and hasattr(data, "description")


def is_row(item: object) -> bool:
    is_frame = hasattr(item, "__arrow_c_stream__") or hasattr(item, "__arrow_c_array__")
    return is_record(item) and not is_frame


def check_is_no_frame(first: object, target: Target) -> None:
    """A dict of nothing but lists of one length might be meant as a frame of columns."""
    import pyarrow as pa

    if not isinstance(first, Mapping):
        return
    lengths = {len(value) if _might_be_column(value) else None for value in first.values()}
    types = [target.types[name].arrow for name in first if name in target.types]
    if len(lengths) == 1 and None not in lengths and not any(map(pa.types.is_nested, types)):
        raise TypeError(
            "a dict of lists in an iterable could be a row or columns; make columns a frame with "
            "pa.table(columns), or give a column of the rows its ARRAY type in column_types"
        )


def _might_be_column(value: Any) -> bool:
    if is_instance(value, "numpy", "ndarray"):
        return bool(value.ndim > 0)
    return hasattr(value, "__len__") and not (
        isinstance(value, str | bytes | bytearray | memoryview) or is_record(value)
    )


def rows_of(records: Sequence[Any], first_row: int = 0) -> Rows:
    """There is a column for each key of any record. A record that lacks the key has null there."""
    dicts = list(records)
    if set(map(type, dicts)) != {dict}:
        dicts = [_fields_of_row(row, number) for number, row in enumerate(dicts, first_row)]
    names = keys_of(dicts)
    if len(names) > MAX_NAMES:
        raise InvalidDataError(
            f"the rows have over {MAX_NAMES:,} distinct keys; put those in one column of dicts"
        )
    return Rows(len(dicts), [(name, [row.get(name) for row in dicts]) for name in names], dicts)


def fetch_from_iterable(records: Iterable[Any]) -> Fetch:
    """A generator may change a row once it has yielded it, so each is copied at once."""
    numbered = enumerate(records)

    def fetch(count: int | None) -> Rows:
        dicts = [
            unshared(row if type(row) is dict else _fields_of_row(row, number))
            for number, row in itertools.islice(numbered, count)
        ]
        return rows_of(dicts)

    return fetch


def fetch_from_cursor(cursor: Any) -> Fetch:
    def fetch(count: int | None) -> Rows:
        rows = cursor.fetchall() if count is None else cursor.fetchmany(count)
        # Some server-side cursors describe their columns only after the first fetch.
        if cursor.description is None:
            raise InvalidArgumentError("the cursor has no result; execute a query on it first")
        names = [column[0] for column in cursor.description]
        if rows and isinstance(rows[0], Mapping):
            if len(rows[0]) < len(names):
                raise InvalidDataError(
                    f"the cursor's dicts have the keys {list(rows[0])} for the columns {names}; "
                    "give each column of the query a name of its own"
                )
            return rows_of(rows)
        if rows and not hasattr(rows[0], "__getitem__") and is_record(rows[0]):
            return rows_of(rows)
        if rows and not (_might_be_row(rows[0]) and len(rows[0]) == len(names)):
            raise TypeError(f"the cursor gives {short_repr(rows[0])} for a row of {names}")
        columns = zip(*rows, strict=True) if rows else [()] * len(names)
        return Rows(len(rows), list(zip(names, columns, strict=True)))

    return fetch


def _might_be_row(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes | memoryview)


def _fields_of_row(row: Any, number: int) -> Mapping[Any, Any]:
    if isinstance(row, GenericRow):
        if row.row_kind is not RowKind.INSERT:
            raise InvalidDataError(
                f"row {number} is of the kind {row.row_kind.name}; use write_row"
            )
        return row.to_dict()
    if not is_record(row):
        raise InvalidDataError(
            f"row {number} is {short_repr(row)}, and no dict, named tuple or dataclass"
        )
    return fields_of(row)


def unshared(value: Any) -> Any:
    """A copy of the dicts, lists and buffers in a value, which their owner may go on to change."""
    if type(value) in SCALAR_CLASSES:
        return value
    if type(value) is dict or isinstance(value, Mapping):
        if SCALAR_CLASSES.issuperset(map(type, value.values())):
            return dict(value)
        return {key: unshared(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        is_flat = SCALAR_CLASSES.issuperset(map(type, value))
        return type(value)(value if is_flat else map(unshared, value))
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if is_instance(value, "torch", "Tensor"):
        return value.detach().clone()
    if isinstance(value, MutableSequence | KeysView | ValuesView | ItemsView):
        return list(map(unshared, value))
    if isinstance(value, set) or is_instance(value, "numpy", "ndarray"):
        return copy.deepcopy(value)
    if is_record(value) and not isinstance(value, Blob | BlobDescriptor):
        return copy.deepcopy(value)
    return value
