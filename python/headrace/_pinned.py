"""One state of a table, to be read many times while others commit."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _native
from ._commit import Snapshot, snapshot_of
from ._edits import Where
from ._errors import InvalidStateError
from ._handle import TableHandle
from ._points import Time
from ._predicate import Predicate
from ._query import builder_at, narrowed
from ._read import ReadBuilder, Split
from ._schema import schema_from_json
from ._types import DataField

if TYPE_CHECKING:
    import pyarrow as pa

# With an option that starts so, a handle may show other rows than those of one snapshot id.
_OPTIONS_THAT_CHOOSE_ROWS = (
    "incremental-between",
    "log.scan",
    "scan.fallback-branch",
    "scan.mode",
    "scan.snapshot-id",
    "scan.tag-name",
    "scan.timestamp",
    "scan.version",
    "scan.watermark",
)


class PinnedRows:
    """The rows and columns that `Table.to_arrow` would have given when this was made.

    Each read is planned anew at the pinned snapshot, so that its filter skips manifests and files.
    Where the handle's options choose the rows, there is one plan for all reads. It can be pickled.
    """

    def __init__(
        self,
        table: TableHandle,
        snapshot_id: int | None,
        tag_name: str | None,
        timestamp: Time | None,
    ) -> None:
        builder = builder_at(table, snapshot_id, tag_name, timestamp)
        if timestamp is not None:
            snapshot_id = builder.new_scan().plan().snapshot_id
        self.table = table
        self._chosen_id = snapshot_id
        self._tag_name = tag_name
        self._snapshot: Snapshot | None = None
        self._splits: list[Split] = []  # All that there are, unless `_snapshot` is set.
        self._fields = _fields_of(self._reader())
        self.schema: pa.Schema = self.read([]).schema
        if any(key.startswith(_OPTIONS_THAT_CHOOSE_ROWS) for key in table.options):
            plan = builder.new_scan().plan()
            self.snapshot_id, self._splits = plan.snapshot_id, plan.splits()
        else:
            self._snapshot = self._find_snapshot(snapshot_id)
            self.snapshot_id = self._snapshot.id if self._snapshot else None

    def plan(self, where: Where | None = None) -> list[Split]:
        """Splits that have at least the rows which pass."""
        if self._snapshot is None:
            return self._splits
        planner = self._planner()
        if where is not None and self._means_the_same_to(planner, where):
            planner = narrowed(planner, where=where)
        splits = planner.new_scan().plan().splits()
        self._check_snapshot()
        return splits

    def read(
        self,
        splits: Iterable[Split],
        columns: Iterable[str] | None = None,
        where: Where | None = None,
        limit: int | None = None,
    ) -> pa.RecordBatchReader:
        """Exactly the rows of those splits that pass."""
        try:
            builder = narrowed(self._reader(), columns, where, limit)
            return builder.new_read().to_arrow_batch_reader(splits)
        finally:
            # A tag, or an option of the handle, may have come to mean a state with other columns.
            # Only a look after the read has opened also sees a change that raced with it.
            if _fields_of(self._reader()) != self._fields:
                raise self._replaced("the state, with its columns,")

    def count_rows(self) -> int:
        """Metadata answers wherever it is exact."""
        if self._snapshot is None:
            return sum(batch.num_rows for batch in self.read(self._splits, []))
        row_count = self._planner().count_rows()
        self._check_snapshot()
        return row_count

    def _reader(self) -> ReadBuilder:
        """Splits say which files are read, so this only decides under which columns."""
        return builder_at(self.table, self._chosen_id, self._tag_name)

    def _planner(self) -> ReadBuilder:
        return self._reader() if self._tag_name else builder_at(self.table, self.snapshot_id)

    def _means_the_same_to(self, planner: ReadBuilder, where: Where) -> bool:
        """The latest rows are read under the handle's columns, which the snapshot may not have."""
        shown, planned = self._fields, _fields_of(planner)
        names = where._columns if isinstance(where, Predicate) else shown
        return all(shown.get(name) == planned.get(name) for name in names)

    def _find_snapshot(self, snapshot_id: int | None) -> Snapshot | None:
        table = self.table._native
        if self._tag_name is not None:
            return snapshot_of(_native.get_tag(table, self._tag_name)[1])
        if snapshot_id is not None:
            return snapshot_of(_native.get_snapshot(table, snapshot_id))
        latest = table.latest_snapshot()
        return None if latest is None else snapshot_of(latest)

    def _check_snapshot(self) -> None:
        """A tag can be moved, and after a rollback an id is used again."""
        if self._find_snapshot(self.snapshot_id) != self._snapshot:
            name = f"tag {self._tag_name!r}" if self._tag_name else f"snapshot {self.snapshot_id}"
            raise self._replaced(name)

    def _replaced(self, state: str) -> InvalidStateError:
        return InvalidStateError(
            f"{self.table.table_path}: {state} has been replaced since this view of its rows "
            "was made; make a new one"
        )


def _fields_of(builder: ReadBuilder) -> dict[str, DataField]:
    return {field.name: field for field in schema_from_json(builder._native.schema_json()).fields}
