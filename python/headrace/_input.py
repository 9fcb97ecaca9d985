"""Brings frames, batches and streams to the forms that the native module takes."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ._arguments import is_instance
from ._columns import check_polars_type, check_sizes, table_of
from ._errors import InvalidDataError
from ._target import Target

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
    #: Those that were known, and those that hold `Blob` objects in the first frame.
    blob_columns: list[str]


def to_input(
    data: Data,
    target: Target,
    known_blobs: Iterable[str] = (),
    adds_columns: bool = False,
) -> Input:
    import pyarrow as pa

    blob_columns = list(known_blobs)
    if is_instance(data, "polars", "LazyFrame"):
        for name, column_type in data.collect_schema().items():
            check_polars_type(name, column_type)
        data = _frames_of_lazy(data)
    if adds_columns and is_instance(data, "pandas", "DataFrame"):
        levels = [name for name in data.index.names if name is not None and name not in data]
        data = data.reset_index(levels) if levels else data
    frame = _to_frame(data, target, blob_columns)
    if frame is not None:
        return Input(frame, True, blob_columns)
    # Through the C interface, an exception from a Python generator would lose its type.
    if isinstance(data, pa.RecordBatchReader):
        return Input((data.schema, map(with_sizes_checked, data)), False, blob_columns)
    if hasattr(data, "__arrow_c_stream__"):
        return Input(data, False, blob_columns)
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise TypeError(f"expected a frame or an Arrow stream, not {type(data).__name__}")

    batches = _batches_of(data, target, blob_columns)
    first = next(batches, None)
    if first is None:
        return Input((target.schema or pa.schema([]), batches), False, blob_columns)
    return Input((first.schema, itertools.chain([first], batches)), False, blob_columns)


def to_table(data: Data, target: Target) -> pa.Table:
    """All of a frame or stream at once."""
    import pyarrow as pa

    source = to_input(data, target).source
    if not isinstance(source, tuple):
        return pa.RecordBatchReader.from_stream(source).read_all()
    schema, batches = source
    tables = [pa.table(batch) for batch in batches] or [pa.Table.from_batches([], schema)]
    try:
        return pa.concat_tables(tables)
    except pa.ArrowInvalid as error:
        raise InvalidDataError(f"the frames must all have the same columns: {error}") from error


def batch_of_no_rows(schema: pa.Schema) -> pa.RecordBatch:
    import pyarrow as pa

    return pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)


def with_sizes_checked(frame: pa.Table | pa.RecordBatch) -> pa.Table | pa.RecordBatch:
    """Arrow's C interface leaves out the sizes of buffers, so only pyarrow can see one overrun."""
    import pyarrow as pa

    try:
        frame.validate()
    except pa.ArrowException:
        for name, column in zip(frame.schema.names, frame.columns, strict=True):
            check_sizes(name, column)
        raise
    return frame


def _frames_of_lazy(query: Any) -> Iterator[Any]:
    yield query.clear().collect()
    yield from query.collect_batches() if hasattr(query, "collect_batches") else [query.collect()]


def _to_frame(data: Data, target: Target, blob_columns: list[str]) -> Any:
    import pyarrow as pa

    if isinstance(data, pa.Table | pa.RecordBatch):
        return with_sizes_checked(data)
    if is_instance(data, "polars", "DataFrame"):
        for name, column_type in data.schema.items():
            check_polars_type(name, column_type)
        return data
    if is_instance(data, "pandas", "DataFrame"):
        return table_of(_pandas_columns(data, target.schema), target, blob_columns)
    if isinstance(data, Mapping):
        return table_of(data.items(), target, blob_columns)
    if hasattr(data, "__arrow_c_array__") and not hasattr(data, "__arrow_c_stream__"):
        try:
            return pa.record_batch(data)
        except pa.ArrowInvalid as error:
            raise InvalidDataError(f"the Arrow array is not a batch of rows: {error}") from error
    return None


def _batches_of(
    frames: Iterable[Data], target: Target, blob_columns: list[str]
) -> Iterator[pa.RecordBatch]:
    import pyarrow as pa

    for number, item in enumerate(frames):
        if isinstance(item, Mapping):
            raise TypeError(
                "a dict in an iterable could be a row or columns; make it a frame with "
                "pa.Table.from_pylist(rows) or pa.table(columns), or use write_row"
            )
        found = list(blob_columns)
        frame = _to_frame(item, target, found)
        if number == 0:
            blob_columns[:] = found
        elif late := set(found) - set(blob_columns) - set(target.types):
            raise InvalidDataError(
                f"column {min(late)!r} has Blob objects only later on; name it in blob_columns"
            )
        if frame is None and not hasattr(item, "__arrow_c_stream__"):
            raise TypeError(f"expected each item to be a frame or batch, not {type(item).__name__}")
        stream = item if frame is None else frame
        if not isinstance(stream, pa.RecordBatchReader):
            stream = pa.RecordBatchReader.from_stream(stream)
        batches = map(with_sizes_checked, stream)
        first = next(batches, None)
        if first is None:  # A frame of no rows has no batches, but still has columns.
            first = batch_of_no_rows(stream.schema)
        yield first
        yield from batches


def _pandas_columns(frame: Any, table_schema: pa.Schema | None) -> Iterator[tuple[Any, Any]]:
    """An index with a name is a column. Of those with none, only row numbers are left out."""
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is not None and name in frame.columns:
            continue
        if name is not None and (table_schema is None or str(name) in table_schema.names):
            yield name, values
        elif len(values) > 0 and (name is not None or values.dtype.kind not in "iu"):
            index = "unnamed index" if name is None else f"index {name!r}"
            raise InvalidDataError(
                f"the frame's {index} is no column of the table; make it one with reset_index(), "
                "or leave it out with reset_index(drop=True)"
            )
    yield from frame.items()
