"""Frames and files into a table, which is created if it is missing."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from . import _native
from ._arguments import (
    Location,
    Mode,
    OptionValues,
    column_names,
    is_overwrite,
    option_texts,
    ordered_names,
    warn_caller,
)
from ._blob_streams import streams_blobs
from ._catalog import Catalog
from ._destination import Destination
from ._errors import (
    DatabaseNotExistException,
    InvalidArgumentError,
    InvalidDataError,
    TableNotExistException,
)
from ._identifier import Identifier
from ._input import Data, slices_of, to_input
from ._messages import CommitSummary, summary_of
from ._new_columns import NewColumns
from ._schema import schema_from_json
from ._target import Target
from ._types import DataType


@dataclass(frozen=True)
class Progress:
    """How far a write has come. `fraction` is from 0 to 1, or `None` for a stream or a pipe."""

    row_count: int
    fraction: float | None


@streams_blobs(reads_once=True)
def write(
    table: Location | Identifier,
    data: Data,
    *,
    catalog: Catalog | OptionValues | None = None,
    mode: Mode = "append",
    partition: Mapping[str, object] | None = None,
    create: bool = True,
    partition_keys: Iterable[str] | None = None,
    primary_keys: Iterable[str] | None = None,
    options: OptionValues | None = None,
    add_columns: bool = False,
    column_types: Mapping[str, str | DataType] | None = None,
    blob_columns: Iterable[str] | None = None,
    vector_columns: Iterable[str] | None = None,
    time_zone: str | None = None,
    progress: Callable[[Progress], object] | None = None,
    storage_options: OptionValues | None = None,
) -> CommitSummary:
    """Writes `data` to a table as one snapshot, or writes nothing.

    Args:
        table: As for `open_table`. If there is no table yet, it is created from the columns of
            `data`, and so is its database.
        data: A pandas, polars, DuckDB or Arrow frame, a dict of columns, an iterable of such
            frames, any Arrow stream, an iterable of dicts, named tuples or dataclasses, or a DB-API
            cursor. Streams, iterators and cursors are consumed as the write goes.
        catalog: As for `open_table`.
        mode: `"overwrite"` replaces the partitions that get rows, or all of an unpartitioned table.
        partition: Such as `{"day": "2026-01-02"}`. Data that lacks the column gets the value, a row
            with another is refused, and an overwrite replaces just this, even with no rows.
        create: If false, a missing table is an error.
        partition_keys: Those of a new table. If the table exists they must be empty or its own.
        primary_keys: The same. In such a table, a row replaces or merges with that of its key.
        options: Stored in a new table. If the table exists they hold for this write alone.
        add_columns: Adds the columns that the table lacks, and takes a second `a` for `a_2`.
        column_types: For new columns, such as `{"price": "DECIMAL(10, 2)"}`. A column that the
            table has must be of that type.
        blob_columns: The binary columns that a new table stores as blobs, with the options which
            that needs. Columns of `Blob` objects need not be named.
        vector_columns: The lists that become vectors, as long as their first value.
        time_zone: The zone of timestamps that have none, such as `"Asia/Shanghai"` or `"+08:00"`.
            Timestamps then go into columns with and without a zone, and new columns get one.
        progress: Is called every so many rows. An exception from it aborts the write.
        storage_options: As for `open_table`.
    """
    destination = Destination(table, catalog, storage_options)
    load = _options(
        destination, mode, partition_keys, primary_keys, options, add_columns, column_types
    )
    load.set_partition(dict(partition or {}))
    load.may_create = create
    load.vector_columns = column_names(vector_columns)
    if time_zone is not None:
        load.time_zone = str(time_zone)
    try:
        found = destination.open()
        target = found.branch(load.options.get("branch", found.current_branch()))._target
    except (TableNotExistException, DatabaseNotExistException):
        target = Target()
    target = target.with_new_columns(schema_from_json(load.column_types_json).fields)
    adds_columns = add_columns or target.schema is None
    slices = slices_of(data, target, adds_columns) if progress else None
    new_columns = None
    if adds_columns:
        new_columns = NewColumns(
            target, partition or (), is_in_memory=slices is not None, renames_repeats=add_columns
        )
    # New columns get their types from all rows, so those are converted before any is written.
    head_start = 0.5 if slices and new_columns else 0
    if progress and slices and new_columns:
        slices.on_fetch = lambda count: progress(Progress(0, head_start * count / slices.row_count))
    rows = to_input(slices or data, target, column_names(blob_columns), new_columns)
    load.blob_columns = rows.blob_columns
    total = slices.row_count if slices else len(rows.source) if rows.is_whole else None

    def tell(row_count: int, _: float | None) -> None:
        if progress is not None:
            fraction = head_start + (1 - head_start) * row_count / total if total else None
            progress(Progress(row_count, fraction))

    try:
        return summary_of(
            _native.load(
                destination.location, rows.source, load, warn_caller, tell if progress else None
            )
        )
    except InvalidDataError as error:
        if new_columns is None or (advice := new_columns.advice_for(error)) is None:
            raise
        raise InvalidDataError(f"{error}. {advice}") from None


def write_files(
    table: Location | Identifier,
    paths: Location | Iterable[Location],
    *,
    catalog: Catalog | OptionValues | None = None,
    mode: Mode = "append",
    partition: Mapping[str, object] | None = None,
    create: bool = True,
    partition_keys: Iterable[str] | None = None,
    primary_keys: Iterable[str] | None = None,
    options: OptionValues | None = None,
    add_columns: bool = False,
    column_types: Mapping[str, str | DataType] | None = None,
    blob_columns: Iterable[str] | None = None,
    time_zone: str | None = None,
    progress: Callable[[Progress], object] | None = None,
    storage_options: OptionValues | None = None,
    rejects: Location | None = None,
    format: str | None = None,
    commit_user: str | None = None,
    source_table: str | None = None,
    source_types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    time_format: str | Iterable[str] | None = None,
    null: str | Iterable[str] | None = None,
    separator: str | None = None,
    quote: str | None = "detect",
    backslash_escapes: bool | None = None,
    header_line: int | None = None,
    names: Iterable[str] | None = None,
    keep_blank_rows: bool = False,
    sheet: str | None = None,
    merged_cells: Literal["repeat", "once"] | None = None,
    record_column: str | None = None,
) -> CommitSummary:
    """Does what `headrace write` does, for local files, folders and patterns.

    The first arguments are those of `write`. From `rejects` on they are the command's flags of
    the same names, with a list for `names` and the character itself for a mark. `quote=None` says
    that there are no quotes. What is not given is detected, but for the encoding: text is UTF-8
    unless a byte order mark, or else `encoding`, says otherwise.
    """
    destination = Destination(table, catalog, storage_options)
    load = _options(
        destination, mode, partition_keys, primary_keys, options, add_columns, column_types
    )
    load.set_partition(dict(partition or {}))
    load.may_create = create
    load.blob_columns = column_names(blob_columns)
    if time_zone is not None:
        load.time_zone = str(time_zone)

    if not isinstance(sheet, str | None):
        raise InvalidArgumentError(f"sheet is {sheet!r}, but must be the name of a sheet")
    files = _native.FileOptions()
    given = {
        "rejects_path": None if rejects is None else os.fspath(rejects),
        "format": format,
        "commit_user": commit_user,
        "source_table": source_table,
        "source_types": dict(source_types or {}),
        "encoding": encoding,
        "time_formats": column_names(time_format),
        "null_texts": None if null is None else column_names(null),
        "backslash_escapes": backslash_escapes,
        "header_line": header_line,
        "names": ordered_names(names),
        "keep_blank_rows": keep_blank_rows,
        "sheet": sheet,
        "record_column": record_column,
    }
    for name, value in given.items():
        if value is not None:
            setattr(files, name, value)
    quote_mark = None if quote == "detect" else _mark("quote", "\0" if quote is None else quote)
    files.set_marks(_mark("decimal", decimal), _mark("separator", separator), quote_mark)
    if date_order not in (None, "dmy", "mdy"):
        raise InvalidArgumentError(f"date_order is {date_order!r}, but must be 'dmy' or 'mdy'")
    if date_order is not None:
        files.set_day_first(date_order == "dmy")
    if merged_cells not in (None, "repeat", "once"):
        raise InvalidArgumentError(
            f"merged_cells is {merged_cells!r}, but must be 'repeat' or 'once'"
        )
    if merged_cells is not None:
        files.set_repeats_merged(merged_cells == "repeat")

    texts = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    tell = None if progress is None else lambda *now: progress(Progress(*now))
    return summary_of(
        _native.load_files(destination.location, texts, load, files, warn_caller, tell)
    )


def _options(
    destination: Destination,
    mode: Mode,
    partition_keys: Iterable[str] | None,
    primary_keys: Iterable[str] | None,
    options: OptionValues | None,
    add_columns: bool,
    column_types: Mapping[str, str | DataType] | None,
) -> _native.LoadOptions:
    load = _native.LoadOptions()
    if is_overwrite(mode):
        load.overwrite()
    load.partition_keys = ordered_names(partition_keys)
    load.primary_keys = ordered_names(primary_keys)
    load.options = option_texts(options)
    load.add_columns = add_columns
    for column, column_type in (column_types or {}).items():
        load.set_type(column, str(column_type))
    load.storage_options = destination.storage_options
    if destination.catalog is not None:
        load.catalog = destination.catalog._native
    return load


def _mark(name: str, text: str | None) -> int | None:
    if text is not None and (len(text) != 1 or not text.isascii()):
        raise InvalidArgumentError(f"{name} is {text!r}, but must be one ASCII character")
    return None if text is None else ord(text)
