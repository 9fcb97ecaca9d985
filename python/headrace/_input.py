"""Brings frames, batches and streams to the forms that the native module takes."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ._errors import InvalidDataError

if TYPE_CHECKING:
    import pyarrow as pa

#: A pandas, polars or Arrow frame, a dict of columns, any object with `__arrow_c_stream__` or
#: `__arrow_c_array__`, or an iterable of such frames.
Data = Any


class Input(NamedTuple):
    #: An object with `__arrow_c_stream__`, or a pair of a schema and an iterator of batches.
    source: Any
    #: It is all in memory already, so it can be checked whole before any of it is accepted.
    is_whole: bool


def to_input(data: Data, table_schema: pa.Schema | None) -> Input:
    """`table_schema` settles what Python objects leave open, such as whether a dict is a map."""
    import pyarrow as pa

    frame = _to_frame(data, table_schema)
    if frame is not None:
        return Input(frame, is_whole=True)
    # Through the C interface, an exception from a Python generator would lose its type.
    if isinstance(data, pa.RecordBatchReader):
        return Input((data.schema, iter(data)), is_whole=False)
    if hasattr(data, "__arrow_c_stream__"):
        return Input(data, is_whole=False)
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise TypeError(f"expected a frame or an Arrow stream, not {type(data).__name__}")

    batches = _batches_of(data, table_schema)
    first = next(batches, None)
    if first is None:
        return Input((table_schema or pa.schema([]), batches), is_whole=False)
    return Input((first.schema, itertools.chain([first], batches)), is_whole=False)


def _is_frame_of(library: str, data: Data) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(data, module.DataFrame)


def _to_frame(data: Data, table_schema: pa.Schema | None) -> Any:
    import pyarrow as pa

    if isinstance(data, pa.Table | pa.RecordBatch) or _is_frame_of("polars", data):
        return data
    if _is_frame_of("pandas", data):
        return _from_columns(_pandas_columns(data), table_schema, from_pandas=True)
    if isinstance(data, Mapping):
        return _from_columns(data.items(), table_schema, from_pandas=False)
    if hasattr(data, "__arrow_c_array__") and not hasattr(data, "__arrow_c_stream__"):
        return pa.record_batch(data)
    return None


def _batches_of(frames: Iterable[Data], table_schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    import pyarrow as pa

    for item in frames:
        frame = _to_frame(item, table_schema)
        if frame is None:
            raise TypeError(f"expected each item to be a frame or batch, not {type(item).__name__}")
        stream = pa.RecordBatchReader.from_stream(frame)
        yield pa.RecordBatch.from_pylist([], stream.schema) if len(frame) == 0 else next(stream)
        yield from stream


def _pandas_columns(frame: Any) -> Iterator[tuple[Any, Any]]:
    """An index with a name is data, and one without only numbers the rows."""
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            yield name, frame.index.get_level_values(level)
    yield from frame.items()


def _from_columns(
    columns: Iterable[tuple[Any, Any]], table_schema: pa.Schema | None, from_pandas: bool
) -> pa.Table:
    import pyarrow as pa

    types = {field.name: field.type for field in table_schema or ()}
    names: list[str] = []
    arrays: list[pa.Array] = []
    for key, values in columns:
        name = str(key)
        try:
            if isinstance(values, str | bytes | Mapping):
                raise TypeError(f"expected a column of values, not {type(values).__name__}")
            if not isinstance(values, pa.Array | pa.ChunkedArray):
                values = pa.array(
                    values, _map_hint(values, types.get(name)), from_pandas=from_pandas
                )
        except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
            raise InvalidDataError(f"column {name!r}: {error}") from error
        if arrays and len(values) != len(arrays[0]):
            raise InvalidDataError(
                f"column {name!r} has {len(values)} rows, but {names[0]!r} has {len(arrays[0])}"
            )
        names.append(name)
        arrays.append(values)
    return pa.Table.from_arrays(arrays, names)


def _map_hint(values: Any, column_type: pa.DataType | None) -> pa.DataType | None:
    """The type for Python objects bound for a map, which Arrow would take for structs or lists.

    The types of the keys and values come from the objects, since Arrow truncates them to fit a
    type that it is given. The library then casts them, exactly or not at all.
    """

    is_objects = getattr(values, "dtype", "object") == "object"
    if column_type is None or not is_objects or "map<" not in str(column_type):
        return None
    return _infer_type(list(values), column_type)


def _infer_type(values: list[Any], wanted: pa.DataType) -> pa.DataType:
    import pyarrow as pa

    present: list[Any] = [value for value in values if isinstance(value, Iterable)]
    if pa.types.is_map(wanted):
        pairs = [p for v in present for p in (v.items() if isinstance(v, Mapping) else v)]
        key_type = _infer_type([key for key, _ in pairs], wanted.key_type)
        return pa.map_(key_type, _infer_type([item for _, item in pairs], wanted.item_type))
    if pa.types.is_list(wanted):
        return pa.list_(_infer_type([item for v in present for item in v], wanted.value_type))
    if pa.types.is_struct(wanted) and all(isinstance(value, Mapping) for value in present):
        known = {field.name: field.type for field in wanted}
        names = dict.fromkeys([*known, *(name for value in present for name in value)])
        return pa.struct(
            (name, _infer_type([value.get(name) for value in present], known.get(name, pa.null())))
            for name in names
        )
    inferred = pa.infer_type(values) if values else pa.null()
    return wanted if pa.types.is_null(inferred) else inferred
