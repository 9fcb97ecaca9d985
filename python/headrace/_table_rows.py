"""The methods of a table that change its rows or rewrite its files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

from . import _native
from ._arguments import Mode, column_names, is_instance, is_overwrite, ordered_names
from ._blob_streams import streams_blobs
from ._clauses import WhenMatched, WhenNotMatched
from ._edits import (
    On,
    RowsFunction,
    Where,
    columns_to_read,
    computed_columns,
    condition_of,
    key_pairs,
    merge_edit,
    update_edit,
)
from ._errors import InvalidArgumentError
from ._handle import TableHandle
from ._input import Data, to_input, to_table
from ._maintenance import CompactionSummary
from ._messages import CommitSummary
from ._predicate import Predicate
from ._transaction import Transaction

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class EditSummary:
    """What a delete, update or merge did. `snapshot_id` is `None` if it published nothing."""

    snapshot_id: int | None
    deleted_count: int
    updated_count: int
    inserted_count: int


class TableRows(TableHandle):
    """The part of `Table` that writes, deletes, updates, merges and compacts.

    Each delete, update, merge or fill is one snapshot, and keeps row ids. If another commit gets to
    the same rows first, it is made again. With a function or an expression, or on a handle that is
    pinned to a snapshot, it raises `CommitConflictError` instead.
    """

    def transaction(self, *, mode: Mode = "append") -> Transaction:
        """Begins one snapshot, to be filled by any number of writes. `mode` is as in `write`."""
        builder = self._new_write_builder()
        if is_overwrite(mode):
            builder.overwrite({})
        return Transaction(self, builder.new_transaction())

    @overload
    def delete(self, *, where: Where, dry_run: bool = False) -> EditSummary: ...

    @overload
    def delete(self, keys: Data) -> CommitSummary: ...

    def delete(
        self, keys: Data = None, *, where: Where | None = None, dry_run: bool = False
    ) -> CommitSummary | EditSummary:
        """Deletes the rows that pass a condition, or those that have some primary keys.

        Args:
            keys: A frame or stream of primary keys. The table is not read for these.
            where: SQL such as "day < '2026-01-01'", or a predicate.
            dry_run: Only counts the rows that pass `where`.
        """
        if isinstance(keys, str | Predicate):
            raise TypeError("give a condition by keyword, as in delete(where=...)")
        if (keys is None) == (where is None) or (dry_run and where is None):
            raise InvalidArgumentError("give either keys or where; dry_run goes with where")
        if where is not None:
            return self._apply(_native.Edit.delete(condition_of(self, where)), dry_run)
        with self.transaction() as tx:
            tx.delete(keys)
            return tx.commit()

    @streams_blobs()
    def update(
        self,
        values: Mapping[str, Any],
        where: Where | None = None,
        *,
        read: Iterable[str] | None = None,
        batch_rows: int = 8192,
        dry_run: bool = False,
    ) -> EditSummary:
        """Gives the rows that pass `where`, or all, new values in some columns.

        Args:
            values: For each column a literal, a `target_col`, a `pyarrow.compute` expression, or a
                function from an Arrow table of rows to their values. Text is always a literal.
            where: As in `delete`.
            read: The columns that functions get. By default, all that have no blobs.
            batch_rows: The most rows that a function gets at once.
            dry_run: Only counts the rows.
        """
        return self._apply(update_edit(self, values, where, read, batch_rows), dry_run)

    @streams_blobs()
    def merge(
        self,
        source: Data,
        on: On,
        *,
        when_matched: Sequence[WhenMatched] = (WhenMatched.update(),),
        when_not_matched: Sequence[WhenNotMatched] = (WhenNotMatched(),),
        dry_run: bool = False,
    ) -> EditSummary:
        """Updates the rows whose keys are in `source` with its columns, and inserts its other rows.

        Args:
            source: Any frame or stream. It is held in memory, and may have each key once.
            on: The columns of the key. As in SQL, a key with a null matches nothing.
            when_matched: Other things to do to a row that matches. It takes the first that applies.
            when_not_matched: The same for a row of the source that matches none.
            dry_run: Only counts the rows.
        """
        edit = merge_edit(
            self,
            to_table(source, self._target),
            key_pairs(on),
            when_matched,
            when_not_matched,
            star=_native.Star.SOURCE_COLUMNS,
            repeated_keys=_native.RepeatedKeys.REFUSE,
        )
        return self._apply(edit, dry_run)

    @streams_blobs()
    def fill(
        self,
        columns: str | Iterable[str],
        source: RowsFunction | Data,
        *,
        where: Where | None = None,
        read: Iterable[str] | None = None,
        batch_rows: int = 8192,
    ) -> EditSummary:
        """Fills columns, such as embeddings, a batch at a time and in one commit.

        With data evolution each value is written once, and no other column is rewritten.

        Args:
            columns: The columns that get values.
            source: A function from an Arrow table of rows to a frame of `columns`, or to the values
                of the one column. Or else, with data evolution, a frame or stream of `_ROW_ID` and
                `columns`; a stream has its rows in the order of a read.
            where: The rows that a function is for. By default, all.
            read: The columns that a function gets. By default, all that have no blobs.
            batch_rows: The most rows that a function gets at once.
        """
        names = column_names(columns)
        if not callable(source):
            if where is not None or read is not None:
                raise InvalidArgumentError("where and read go with a function, not with rows")
            self._warn_of_options()
            rows = to_input(source, self._target, is_update=True)
            return EditSummary(*_native.fill(self._native, names, rows.source, rows.is_whole))

        def compute(rows: pa.Table) -> Data:
            result = source(rows)
            return result if len(names) != 1 or _is_frame(result) else {names[0]: result}

        computed = computed_columns(self, names, compute, columns_to_read(self, read), batch_rows)
        return self._apply(_native.Edit.update(condition_of(self, where), {}, computed), False)

    def compact(self, *, order_by: Iterable[str] = ()) -> CompactionSummary:
        """Merges each bucket of a keyed table into one run, or joins an append table's small files.

        Deleted rows leave the files, and row ids stay. Rows that wait in postponed buckets get real
        ones first. The old files stay for older snapshots.

        Args:
            order_by: Rewrites all of an append table, with each partition sorted by these columns.
        """
        return CompactionSummary(*_native.compact(self._native, ordered_names(order_by)))

    def _apply(self, edit: _native.Edit, dry_run: bool) -> EditSummary:
        self._warn_of_options()
        return EditSummary(*_native.apply_edit(self._native, edit, dry_run))


def _is_frame(value: object) -> bool:
    kinds = ("pyarrow.Table", "pyarrow.RecordBatch", "pandas.DataFrame", "polars.DataFrame")
    return isinstance(value, Mapping) or any(is_instance(value, *kind.split(".")) for kind in kinds)
