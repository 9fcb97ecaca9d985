"""Makes Arrow columns of Python's, numpy's and pandas's, without changing a value.

Arrow truncates objects to fit a type that it is given, so types come from the objects themselves.
The library then casts them, exactly or not at all.
"""

from __future__ import annotations

import datetime as dt
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ._arguments import is_instance
from ._blob import holds_blob, plain_blobs
from ._errors import InvalidDataError
from ._target import ColumnType, Target

if TYPE_CHECKING:
    import pyarrow as pa


def table_of(columns: Iterable[tuple[Any, Any]], target: Target, blob_names: list[str]) -> pa.Table:
    """Adds the names of the columns that hold `Blob` objects to `blob_names`."""
    import pyarrow as pa

    names: list[str] = []
    arrays: list[pa.Array] = []
    for key, values in columns:
        name = str(key)
        wanted = target.types.get(name)
        if is_instance(values, "polars", "Series"):
            check_polars_type(name, values.dtype)
        try:
            if _has_blob_objects(values, wanted):
                values = [plain_blobs(value) for value in _without_nans(values)]
                blob_names.append(name)
            array = _array_of(values, wanted)
            if target.schema is None and name in blob_names and pa.types.is_null(array.type):
                array = array.cast(pa.large_binary())
        except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
            raise InvalidDataError(f"column {name!r}: {error}") from error
        check_sizes(name, array)
        if arrays and len(array) != len(arrays[0]):
            raise InvalidDataError(
                f"column {name!r} has {len(array)} rows, but {names[0]!r} has {len(arrays[0])}"
            )
        names.append(name)
        arrays.append(array)
    return pa.Table.from_arrays(arrays, names)


def check_sizes(name: str, column: pa.Array | pa.ChunkedArray) -> None:
    """That its buffers are large enough. The cost does not grow with the rows."""
    import pyarrow as pa

    try:
        column.validate()
    except pa.ArrowException as error:
        raise InvalidDataError(f"column {name!r}: the Arrow array is invalid: {error}") from error


def has_blobs(column_type: pa.DataType) -> bool:
    """Whether the type of a column of `Table.arrow_schema` holds blobs."""
    import pyarrow as pa

    children = (column_type.field(i).type for i in range(column_type.num_fields))
    return column_type == pa.large_binary() or any(map(has_blobs, children))


def _has_blob_objects(values: Any, wanted: ColumnType | None) -> bool:
    if not isinstance(values, list | tuple) and str(getattr(values, "dtype", "")) != "object":
        return False
    if wanted is not None:
        return has_blobs(wanted.arrow) and any(map(holds_blob, values))
    # A new table's columns are many and long, so only those that might are searched.
    might = set(map(type, values)) - {type(None), str, bytes, int, float, bool}
    return bool(might) and any(map(holds_blob, values))


def _without_nans(values: Any) -> Any:
    return values.where(values.notna(), None) if is_instance(values, "pandas", "Series") else values


def check_polars_type(name: str, column_type: object) -> None:
    """polars would hand over the addresses of objects, and integers in a type of its own."""
    if re.search(r"(?<!')\b(Object|U?Int128)\b(?!')", str(column_type)):
        raise InvalidDataError(f"column {name!r}: cast polars's {column_type} to a plainer type")


def _array_of(values: Any, wanted: ColumnType | None) -> pa.Array | pa.ChunkedArray:
    """`wanted` is the column's type, if the table or `column_types` gives one."""
    import pyarrow as pa

    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if is_instance(values, "polars", "Series"):
        return values.to_arrow()
    if not _is_collection(values) or isinstance(values, Mapping | set | frozenset):
        raise TypeError(f"expected a column of values, not {type(values).__name__}")

    from_pandas = any(is_instance(values, "pandas", name) for name in ("Series", "Index"))
    dtype = str(getattr(values, "dtype", "object"))
    if dtype.startswith("period"):
        raise TypeError(
            "a Period would be stored as a bare ordinal; convert it with to_timestamp()"
        )
    if dtype == "object" or getattr(values, "ndim", 1) > 1:
        array = _array_of_objects(list(values), wanted and wanted.arrow, from_pandas)
    else:
        array = pa.array(values, from_pandas=from_pandas)
    # pandas gives a column of nothing but nulls whatever type it likes.
    return pa.nulls(len(array)) if wanted and array.null_count == len(array) else array


def _array_of_objects(objects: list[Any], wanted: pa.DataType | None, from_pandas: bool) -> Any:
    import pyarrow as pa

    needs_hint = wanted is not None and re.search("map<|struct<", str(wanted))
    array = pa.array(
        objects, _type_of(objects, wanted) if needs_hint else None, from_pandas=from_pandas
    )
    if pa.types.is_timestamp(array.type) and any(getattr(o, "nanosecond", 0) > 0 for o in objects):
        array = pa.array(objects, pa.timestamp("ns", array.type.tz), from_pandas=from_pandas)
    if re.search(r"date32|time64|timestamp\[", str(array.type)):
        _check_times_survived(objects, array)
    if wanted is None and pa.types.is_decimal128(array.type):
        # The first values say nothing of how large a new table's later ones will be.
        return array.cast(pa.decimal128(38, array.type.scale))
    return array


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray)


def _type_of(objects: list[Any], wanted: pa.DataType) -> pa.DataType:
    """The shape of `wanted`, since dicts and tuples leave that open, round the objects' scalars."""
    import pyarrow as pa

    if pa.types.is_nested(wanted):
        if strings := [o for o in objects if isinstance(o, str | bytes | bytearray)]:
            raise TypeError(f"{strings[0]!r} is not a {wanted}")
        objects = [o for o in objects if _is_collection(o)]
    if pa.types.is_map(wanted):
        pairs = [p for o in objects for p in (o.items() if isinstance(o, Mapping) else o)]
        key_type = _type_of([key for key, _ in pairs], wanted.key_type)
        return pa.map_(key_type, _type_of([item for _, item in pairs], wanted.item_type))
    if pa.types.is_list(wanted) or pa.types.is_fixed_size_list(wanted):
        return pa.list_(_type_of([item for o in objects for item in o], wanted.value_type))
    if pa.types.is_struct(wanted):
        known = {field.name: field.type for field in wanted}
        rows = [o if isinstance(o, Mapping) else dict(zip(known, o, strict=True)) for o in objects]
        if any(list(getattr(o, "_fields", known)) != list(known) for o in objects):
            raise TypeError(f"a named tuple must have the fields {list(known)}, in that order")
        names = dict.fromkeys([*known, *(name for row in rows for name in row)])
        return pa.struct(
            (name, _type_of([row.get(name) for row in rows], known.get(name, pa.null())))
            for name in names
        )
    inferred = pa.infer_type(objects) if objects else pa.null()
    return wanted if pa.types.is_null(inferred) else inferred


def _times_in(value: Any) -> Iterator[Any]:
    if is_instance(value, "numpy", "datetime64"):
        yield NotImplemented
    elif isinstance(value, dt.date | dt.time):
        if value == value:  # pandas's NaT is a datetime that equals nothing.
            yield (
                value.astimezone(dt.UTC)
                if isinstance(value, dt.datetime) and value.tzinfo
                else value
            )
    elif _is_collection(value):
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _times_in(item)


def _check_times_survived(objects: list[Any], array: pa.Array) -> None:
    """Arrow fits every date and time to the type of the first, and drops what that cannot hold."""
    if set(map(type, objects)) <= {dt.date, type(None)}:
        return  # How pandas holds dates, and too common to check one by one.
    given = Counter(_times_in(objects))
    if NotImplemented in given:
        return  # Arrow converts numpy's own exactly, and refuses to mix them with others.
    stored = Counter(_times_in(array.to_pylist()))
    for value in (given - stored) or (stored - given):
        raise ValueError(f"{value!r} is not of one kind, zone and precision with the other values")
