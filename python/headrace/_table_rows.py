"""The methods of a table that change its rows or rewrite its files."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _native
from ._arguments import (
    Mode,
    column_names,
    is_overwrite,
)
from ._handle import TableHandle
from ._input import Data
from ._maintenance import (
    CompactionSummary,
)
from ._messages import CommitSummary
from ._transaction import Transaction

if TYPE_CHECKING:
    pass


class TableRows(TableHandle):
    """The part of `Table` that writes, deletes, updates, merges and compacts."""

    def transaction(self, *, mode: Mode = "append") -> Transaction:
        """Begins one snapshot, to be filled by any number of writes. `mode` is as in `write`."""
        builder = self._new_write_builder()
        if is_overwrite(mode):
            builder.overwrite({})
        return Transaction(self, builder.new_transaction())

    def delete(self, keys: Data) -> CommitSummary:
        """Deletes the rows whose primary keys are in a frame or stream, as one snapshot."""
        with self.transaction() as tx:
            tx.delete(keys)
            return tx.commit()

    def compact(self, *, order_by: Iterable[str] = ()) -> CompactionSummary:
        """Merges each bucket of a keyed table into one run, or joins an append table's small files.

        Deleted rows leave the files, and row ids stay. Rows that wait in postponed buckets get real
        ones first. The old files stay for older snapshots.

        Args:
            order_by: Rewrites all of an append table, with each partition sorted by these columns.
        """
        return CompactionSummary(*_native.compact(self._native, column_names(order_by)))
