"""Brings frames, batches and streams to the forms that the native module takes."""

from __future__ import annotations

import functools
import itertools
import sys
import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ._arguments import is_instance
from ._columns import check_polars_type
from ._errors import InvalidArgumentError, InvalidDataError
from ._hugging_face import check_is_one_split, file_columns_of, is_dataset
from ._input_reader import InputReader, pandas_columns, with_sizes_checked
from ._new_columns import NewColumns, wider_type
from ._rows import (
    check_is_no_frame,
    is_cursor,
    is_row,
)
from ._slices import Slices, slices_of_columns, slices_of_rows
from ._target import Target

if TYPE_CHECKING:
    import pyarrow as pa

#: A pandas, polars or Arrow frame, a dict of columns, any object with `__arrow_c_stream__` or
#: `__arrow_c_array__`, an iterable of such frames, an iterable of dicts, named tuples or
#: dataclasses, or a DB-API cursor.
Data = Any


class Input(NamedTuple):
    #: An object with `__arrow_c_stream__`, or a pair of a schema and an iterator of batches.
    source: Any
    #: It is all in memory already, so it can be checked whole before any of it is accepted.
    is_whole: bool
    #: Those that were known, and those that hold `Blob` objects in the first frames.
    blob_columns: list[str]


def to_input(
    data: Data,
    target: Target,
    known_blobs: Iterable[str] = (),
    new_columns: NewColumns | None = None,
    *,
    gathers_rows: bool = False,
    is_update: bool = False,
) -> Input:
    """With `new_columns`, the columns that the table lacks are going to be created.

    With `gathers_rows`, all rows of a cursor or an iterable become one frame. If it
    `is_update` of stored rows, all rows must have the same keys.
    """
    import pyarrow as pa

    blob_columns = list(known_blobs)
    if is_dataset(data):
        check_is_one_split(data)
        blob_columns += [name for name in file_columns_of(data) if name not in target.types]
    if is_instance(data, "polars", "LazyFrame"):
        for name, column_type in data.collect_schema().items():
            check_polars_type(name, column_type)
        data = _frames_of_lazy(data)
    if is_cursor(data) and not hasattr(data, "__arrow_c_stream__"):
        data = _arrow_reader_of(data) or data
    reader = InputReader(target, blob_columns, new_columns, is_update)
    frame = reader.whole_frame(data)
    if frame is not None:
        return Input(frame, True, blob_columns)
    # Through the C interface, an exception from a Python generator would lose its type.
    if isinstance(data, pa.RecordBatchReader):
        return Input((data.schema, map(with_sizes_checked, data)), False, blob_columns)
    if hasattr(data, "__arrow_c_stream__"):
        return Input(data, False, blob_columns)

    opened = reader.open(data)
    if gathers_rows and not isinstance(opened, Iterator):
        return Input(reader.frame_of_rows(opened(None), None), True, blob_columns)
    chunks = reader.chunks(opened)
    if new_columns is not None:
        return Input(new_columns.settle(chunks), False, blob_columns)
    batches = (chunk.batch for chunk in chunks)
    first = next(batches, None)
    if first is None:
        return Input((target.schema or pa.schema([]), batches), False, blob_columns)
    return Input((first.schema, itertools.chain([first], batches)), False, blob_columns)


def slices_of(data: Data, target: Target, adds_columns: bool) -> Slices | None:
    """A large frame of Python objects in a form that `to_input` converts bit by bit."""
    if isinstance(data, list | tuple) and data and is_row(data[0]):
        check_is_no_frame(data[0], target)
        return slices_of_rows(data)
    if is_instance(data, "pandas", "DataFrame"):
        schema = None if adds_columns else target.schema
        return slices_of_columns(list(pandas_columns(data, schema)))
    return slices_of_columns(list(data.items())) if type(data) is dict else None


def to_table(data: Data, target: Target) -> pa.Table:
    """All of a frame or stream at once, for an edit."""
    import pyarrow as pa

    source = to_input(data, target, gathers_rows=True, is_update=True).source
    if not isinstance(source, tuple):
        return pa.RecordBatchReader.from_stream(source).read_all()
    schema, batches = source
    tables = [pa.table(batch) for batch in batches] or [pa.Table.from_batches([], schema)]
    for table in tables:
        if table.column_names != schema.names:
            raise InvalidDataError(
                f"the frames must all have the same columns, but one has {schema.names} and "
                f"another {table.column_names}"
            )
    columns = [
        _joined(name, [table[index] for table in tables]) for index, name in enumerate(schema.names)
    ]
    return pa.Table.from_arrays(columns, schema.names)


def _joined(name: str, parts: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Arrow's casts may round, so only those between numbers are made, which it checks."""
    import pyarrow as pa

    tests = (pa.types.is_integer, pa.types.is_floating), (pa.types.is_integer, pa.types.is_decimal)
    common = functools.reduce(wider_type, (part.type for part in parts))
    chunks = []
    for part in parts:
        is_exact = part.type in (common, pa.null()) or any(
            (one(part.type) or other(part.type)) and (one(common) or other(common))
            for one, other in tests
        )
        if not is_exact:
            raise InvalidDataError(
                f"column {name!r} is {common} in one frame, but {part.type} in another"
            )
        try:
            cast = part.cast(common)
            # A decimal can wrap unnoticed when it gets a larger scale.
            has_wrapped = pa.types.is_decimal(part.type) and cast.cast(part.type) != part
        except pa.ArrowException as error:
            raise InvalidDataError(f"column {name!r}: {error}") from error
        if has_wrapped:
            raise InvalidDataError(f"column {name!r}: the frames' values do not all fit {common}")
        chunks += cast.chunks
    return pa.chunked_array(chunks, common)


def _frames_of_lazy(query: Any) -> Iterator[Any]:
    yield query.clear().collect()
    yield from query.collect_batches() if hasattr(query, "collect_batches") else [query.collect()]


def _arrow_reader_of(cursor: Any) -> Any:
    """The cursors of DuckDB and ADBC give Arrow batches, with the database's own types.

    After a fetch of some rows, those of ADBC and DuckDB 1 would skip the rest of that batch.
    """
    if getattr(cursor, "rownumber", None):
        return None
    is_duckdb = is_instance(cursor, "duckdb", "DuckDBPyConnection")
    if is_duckdb and sys.modules["duckdb"].__version__.startswith(("0.", "1.")):
        raise InvalidArgumentError(
            "a cursor of DuckDB before 2.0 does not tell whether it would skip rows; "
            "pass connection.sql(query)"
        )
    for method in ("to_arrow_reader", "fetch_record_batch"):
        if cursor.description is not None and hasattr(cursor, method):
            with warnings.catch_warnings():
                # DuckDB's advice is about a call that our caller never made.
                warnings.filterwarnings("ignore", "Arrow output on a DB-API result")
                return getattr(cursor, method)()
    return None
