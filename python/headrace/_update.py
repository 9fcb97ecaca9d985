"""Deletes, updates and merges that give commit messages, with pypaimon's names and arguments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from operator import index
from typing import TYPE_CHECKING, Any, Self

from . import _native
from ._arguments import column_names
from ._blob_streams import streams_blobs
from ._clauses import (
    SetSpec,
    SourceColumnRef,
    TargetColumnRef,
    WhenMatched,
    WhenNotMatched,
)
from ._edits import ROW_ID, On, Where, condition_of, key_pairs, merge_edit, update_edit
from ._errors import ColumnNotExistException, InvalidArgumentError, InvalidDataError
from ._handle import TableHandle
from ._input import Data, to_input, to_table
from ._messages import CommitMessage, native_messages
from ._predicate import PredicateBuilder
from ._read import ReadBuilder, batch_reader_of
from ._row import GenericRow

if TYPE_CHECKING:
    import pyarrow as pa

_Rows = GenericRow | Iterable[GenericRow | Mapping[str, Any]]
_Messages = list[CommitMessage]


class ShardTableUpdator:
    """One worker's share of filling columns. It deletes its files unless they are handed over."""

    def __init__(
        self, table: TableHandle, native: _native.ShardUpdate, projection: list[str] | None
    ) -> None:
        self._table = table
        self._native = native
        self._projection = projection

    def arrow_reader(self) -> pa.RecordBatchReader:
        """The shard's rows, with the columns of `with_read_projection`."""
        return batch_reader_of(self._native.read(self._projection))

    @streams_blobs()
    def update_by_arrow_batch(self, data: Data) -> None:
        """Takes the new values of the next rows, in the order of the reader."""
        self._native.write(to_input(data, self._table._target, is_update=True).source)

    def prepare_commit(self) -> _Messages:
        """Finishes the files and hands them over. Every row must have got its values."""
        return [CommitMessage(message, self._table) for message in self._native.prepare_commit()]


class _ValuesInOrder:
    """Deals out an array that has a value for each row that is updated."""

    def __init__(self, values: pa.Array | pa.ChunkedArray) -> None:
        self.rest = values

    def __call__(self, rows: pa.Table) -> pa.Array | pa.ChunkedArray:
        if len(self.rest) < rows.num_rows:
            raise InvalidDataError("an array of new values is shorter than the rows that match")
        values, self.rest = self.rest[: rows.num_rows], self.rest[rows.num_rows :]
        return values


def _with_references(spec: SetSpec) -> SetSpec:
    """In pypaimon's clauses, text that starts with "s." or "t." names a column."""
    kinds = {"s.": SourceColumnRef, "t.": TargetColumnRef}
    if not isinstance(spec, Mapping):
        return spec
    return {
        name: kinds[value[:2]](value[2:])
        if isinstance(value, str) and value[:2] in kinds
        else value
        for name, value in spec.items()
    }


class _TableUpdate:
    """Changes rows that a table has, and returns messages that must be committed together.

    Each call goes by the rows that are committed. The commit raises `CommitConflictError` if it
    would undo what others have done since.
    """

    def __init__(self, table: TableHandle, native: _native.Update) -> None:
        self._table = table
        self._native = native
        self._update_columns: list[str] | None = None
        self._projection: list[str] | None = None

    def with_update_type(self, update_cols: Iterable[str]) -> Self:
        """Upserts and updates by row id change only these columns. By default, all they get."""
        names = column_names(update_cols)
        if unknown := set(names) - {*self._table.field_names, ROW_ID}:
            raise ColumnNotExistException(f"there is no column {min(unknown)!r}")
        self._native = self._native.with_update_type(names)
        self._update_columns = names
        return self

    def with_read_projection(self, projection: Iterable[str]) -> Self:
        """The columns that the reader of a shard gives. By default, all."""
        self._projection = column_names(projection)
        return self

    def new_predicate_builder(self) -> PredicateBuilder:
        """For the predicates of deletes and updates."""
        return self._new_read_builder().new_predicate_builder()

    def new_shard_updator(self, shard_num: int, total_shard_count: int) -> ShardTableUpdator:
        """For one of many workers that fill columns of a table with data evolution."""
        native = self._native.new_shard_update(shard_num, total_shard_count)
        return ShardTableUpdator(self._table, native, self._projection)

    def _new_read_builder(self) -> ReadBuilder:
        return ReadBuilder(self._table, self._table._native.new_read_builder())

    def _prepare(self, edit: _native.Edit) -> _Messages:
        return [CommitMessage(message, self._table) for message in self._native.prepare(edit)]

    @streams_blobs()
    def _update_by_row_id(self, rows: Data) -> _Messages:
        given = to_input(rows, self._table._target, is_update=True)
        messages = self._native.update_by_row_id(given.source, given.is_whole)
        return [CommitMessage(message, self._table) for message in messages]

    def _delete(self, predicate: Where | None) -> _Messages:
        return self._prepare(_native.Edit.delete(condition_of(self._table, predicate)))

    def _delete_row_ids(self, row_ids: Iterable[int]) -> _Messages:
        return self._prepare(_native.Edit.delete_row_ids([index(row_id) for row_id in row_ids]))

    @streams_blobs()
    def _update(
        self, predicate: Where | None, values: Mapping[str, Any], read: Iterable[str] | None
    ) -> _Messages:
        import pyarrow as pa

        arrays = {
            name: _ValuesInOrder(value)
            for name, value in values.items()
            if isinstance(value, pa.Array | pa.ChunkedArray)
        }
        if read is None and not any(map(callable, values.values())):
            read = []
        if read is not None and ROW_ID in self.new_predicate_builder()._names:
            read = [*column_names(read), ROW_ID]
        messages = self._prepare(
            update_edit(self._table, {**values, **arrays}, predicate, read, 65536)
        )
        if messages and (left := [name for name, array in arrays.items() if len(array.rest)]):
            self._table._new_write_builder().new_commit().abort(native_messages(messages))
            raise InvalidDataError(
                f"the array for column {left[0]!r} is longer than the rows that match"
            )
        return messages

    @streams_blobs()
    def _upsert(self, data: Data, upsert_keys: Iterable[str]) -> _Messages:
        rows = to_table(data, self._table._target)
        if not (keys := column_names(upsert_keys)):
            raise InvalidArgumentError("upsert_keys must not be empty")
        names = self._update_columns or rows.column_names
        return self._prepare(
            merge_edit(
                self._table,
                rows,
                key_pairs(dict.fromkeys([*keys, *self._table.partition_keys]).keys()),
                [WhenMatched.update({name: SourceColumnRef(name) for name in names})],
                [WhenNotMatched()],
                star=_native.Star.SOURCE_COLUMNS,
                repeated_keys=_native.RepeatedKeys.TAKE_LAST,
                nulls_match=True,
            )
        )

    def _upsert_rows(self, rows: _Rows, upsert_keys: Iterable[str]) -> _Messages:
        given = [rows] if isinstance(rows, GenericRow) else rows
        dicts = [row.to_dict() if isinstance(row, GenericRow) else row for row in given]
        if not dicts:
            return []
        for number, row in enumerate(dicts):
            if others := set(row) ^ set(dicts[0]):
                raise InvalidDataError(
                    f"only one of rows 0 and {number} has column {min(others)!r}"
                )
        return self._upsert({name: [row[name] for row in dicts] for name in dicts[0]}, upsert_keys)

    @streams_blobs()
    def _merge(
        self,
        source: Data,
        on: On,
        when_matched: Sequence[WhenMatched],
        when_not_matched: Sequence[WhenNotMatched],
    ) -> _Messages:
        pairs = key_pairs(on)
        if isinstance(source, TableHandle) and ROW_ID in (name for _, name in pairs):
            builder = source._native.new_read_builder().with_projection(
                [*source.field_names, ROW_ID]
            )
            source = batch_reader_of(builder.read(builder.plan()))
        return self._prepare(
            merge_edit(
                self._table,
                to_table(source, self._table._target),
                pairs,
                [replace(c, values=c.values and _with_references(c.values)) for c in when_matched],
                [replace(c, insert=_with_references(c.insert)) for c in when_not_matched],
                star=_native.Star.TABLE_COLUMNS,
                repeated_keys=_native.RepeatedKeys.REFUSE_IF_MATCHED,
            )
        )


class BatchTableUpdate(_TableUpdate):
    """Deletes, updates and merges for a batch commit."""

    def update_by_arrow_with_row_id(self, table: Data) -> _Messages:
        """Rewrites some columns of a table with data evolution, and no other.

        `_ROW_ID`, as a read gives it, says which row each is for. A stream must have its rows in
        the order of a read.
        """
        return self._update_by_row_id(table)

    def update_by_arrow_batches_with_row_id(self, tables: Iterable[Data]) -> _Messages:
        """The same, with one frame in memory at a time. Each has the rows of other files."""
        target = self._table._target
        return self._update_by_row_id(to_table(table, target).combine_chunks() for table in tables)

    def upsert_by_arrow_with_key(self, table: Data, upsert_keys: Iterable[str]) -> _Messages:
        """Updates the rows that have these keys in the same partition, and inserts the others.

        The last row of a key counts, and a null in a key equals another.
        """
        return self._upsert(table, upsert_keys)

    def upsert_by_key(self, rows: _Rows, upsert_keys: Iterable[str]) -> _Messages:
        """The same for single rows, which all have the same columns."""
        return self._upsert_rows(rows, upsert_keys)

    def update_by_predicate(
        self,
        predicate: Where | None,
        assignments: Mapping[str, Any],
        read_columns: Iterable[str] | None = None,
    ) -> _Messages:
        """As `Table.update`. An Arrow array has a value for each row, in the order of a read."""
        return self._update(predicate, assignments, read_columns)

    def delete_by_predicate(self, predicate: Where | None) -> _Messages:
        """Deletes the rows that pass or, with `None`, all."""
        return self._delete(predicate)

    def delete_by_row_id(self, row_ids: Iterable[int]) -> _Messages:
        """Deletes rows of a table with row tracking. One that is deleted already is no error."""
        return self._delete_row_ids(row_ids)

    def merge_into(
        self,
        source: Data,
        *,
        on: On,
        when_matched: Sequence[WhenMatched] = (),
        when_not_matched: Sequence[WhenNotMatched] = (),
    ) -> _Messages:
        """SQL's MERGE. "*" is all of the table's columns, and "s.name" a `source_col`."""
        return self._merge(source, on, when_matched, when_not_matched)


class StreamTableUpdate(_TableUpdate):
    """As `BatchTableUpdate`, for any number of commits.

    The identifiers are taken as pypaimon takes them. Only the one given to `commit` counts.
    """

    def update_by_arrow_with_row_id(self, table: Data, commit_identifier: int) -> _Messages:
        """Rewrites some columns of the rows with those ids."""
        return self._update_by_row_id(table)

    def upsert_by_arrow_with_key(
        self, table: Data, upsert_keys: Iterable[str], commit_identifier: int
    ) -> _Messages:
        """Updates the rows that have these keys, and inserts the others."""
        return self._upsert(table, upsert_keys)

    def upsert_by_key(
        self, rows: _Rows, upsert_keys: Iterable[str], commit_identifier: int
    ) -> _Messages:
        """The same for single rows."""
        return self._upsert_rows(rows, upsert_keys)

    def update_by_predicate(
        self,
        predicate: Where | None,
        assignments: Mapping[str, Any],
        commit_identifier: int,
        read_columns: Iterable[str] | None = None,
    ) -> _Messages:
        """Gives the rows that pass new values."""
        return self._update(predicate, assignments, read_columns)

    def delete_by_predicate(self, predicate: Where | None, commit_identifier: int) -> _Messages:
        """Deletes the rows that pass or, with `None`, all."""
        return self._delete(predicate)

    def delete_by_row_id(self, row_ids: Iterable[int], commit_identifier: int) -> _Messages:
        """Deletes rows of a table with row tracking."""
        return self._delete_row_ids(row_ids)

    def merge_into(
        self,
        source: Data,
        *,
        on: On,
        when_matched: Sequence[WhenMatched] = (),
        when_not_matched: Sequence[WhenNotMatched] = (),
        commit_identifier: int,
    ) -> _Messages:
        """SQL's MERGE."""
        return self._merge(source, on, when_matched, when_not_matched)
