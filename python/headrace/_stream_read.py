"""Following a table's changes, with pypaimon's builder."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import Self

from . import _native
from ._arguments import column_names
from ._handle import TableHandle
from ._points import native_point
from ._predicate import Predicate, PredicateBuilder
from ._read import Plan, Split, TableRead
from ._schema import schema_from_json
from ._types import DataField


class AsyncStreamingTableScan:
    """Gives a plan for the table's rows, and then one for each snapshot that changes them.

    A consumer moves past a plan once the next one is asked for.
    """

    def __init__(self, builder: StreamReadBuilder) -> None:
        self._table = builder._table
        self._builder = builder._native
        self._consumer_id = builder._consumer_id
        self._bucket_filter = builder._bucket_filter
        self._stream: _native.ChangeStream | None = None
        self._taken: list[_native.Changes] = []  # Not given yet, since Ctrl-C came between.
        self._first_id: int | None = None
        #: How long to wait when there is no new snapshot, in seconds.
        self.poll_interval = builder._poll_interval_ms / 1000

    @property
    def next_snapshot_id(self) -> int | None:
        """The snapshot that comes next. Set it to go on from there, whatever a consumer says."""
        if self._taken:
            return self._taken[0].snapshot.id
        return self._first_id if self._stream is None else self._stream.next_snapshot_id

    @next_snapshot_id.setter
    def next_snapshot_id(self, snapshot_id: int | None) -> None:
        self._stream, self._taken, self._first_id = None, [], snapshot_id

    async def stream(self) -> AsyncIterator[Plan]:
        """The plans, without end."""
        import asyncio

        for plan in self._plans():
            if plan is None:
                await asyncio.sleep(self.poll_interval)
            else:
                yield plan

    def stream_sync(self) -> Iterator[Plan]:
        """The same plans, for a loop that may block."""
        for plan in self._plans():
            if plan is None:
                time.sleep(self.poll_interval)
            else:
                yield plan

    def _plans(self) -> Iterator[Plan | None]:
        """Gives None where the caller is to wait."""
        while True:
            stream = self._stream = self._stream or self._open()
            if not self._taken:
                stream.acknowledge()
                stream.take_next_into(self._taken)
            if self._taken:
                changes = self._taken[0]
                wanted = (split for split in changes.splits if self._bucket_filter(split.bucket))
                plan = Plan([Split(split, self._table) for split in wanted], changes.snapshot.id)
                self._taken = []
                yield plan
                continue
            stream.acknowledge()
            if stream.has_ended:
                return
            yield None

    def _open(self) -> _native.ChangeStream:
        builder = self._builder
        if self._consumer_id is not None:
            builder = builder.with_consumer_id(self._consumer_id, self._first_id is not None)
        if self._first_id is not None:
            builder = builder.with_start_after(
                native_point(self._table._native, self._first_id - 1)
            )
        return builder.open()


class StreamReadBuilder:
    """Chooses what to follow: by default, every column from the latest snapshot on."""

    def __init__(self, table: TableHandle) -> None:
        self._table = table
        self._predicate: Predicate | None = None
        self._projection: list[str] | None = None
        self._poll_interval_ms = 1000
        self._kinds = _native.RowKindMode.REFUSE_RETRACTIONS
        self._consumer_id: str | None = None
        self._bucket_filter: Callable[[int], bool] = lambda bucket: True

    def with_filter(self, predicate: Predicate | None) -> Self:
        """Only the rows that pass. A row that ceases to pass is taken back."""
        self._predicate = predicate
        return self

    def with_projection(self, projection: Iterable[str]) -> Self:
        """These columns, in this order."""
        self._projection = column_names(projection)
        return self

    def with_poll_interval_ms(self, poll_interval_ms: int) -> Self:
        """How long a scan waits when there is no new snapshot."""
        self._poll_interval_ms = poll_interval_ms
        return self

    def with_include_row_kind(self, include: bool = True) -> Self:
        """Adds a first column `_row_kind`. With `False`, rows that are taken back are left out.

        Without this call, a read raises when it meets such a row, rather than lose a delete.
        """
        modes = _native.RowKindMode
        self._kinds = modes.SHOW if include else modes.SKIP_RETRACTIONS
        return self

    def with_consumer_id(self, consumer_id: str) -> Self:
        """Keeps the scan's progress in the table, and goes on from there."""
        self._consumer_id = consumer_id
        return self

    def with_bucket_filter(self, bucket_filter: Callable[[int], bool]) -> Self:
        """Only the buckets that pass. Each share of them needs a consumer id of its own."""
        self._bucket_filter = bucket_filter
        return self

    def with_buckets(self, bucket_ids: Iterable[int]) -> Self:
        """Only these buckets."""
        return self.with_bucket_filter(frozenset(bucket_ids).__contains__)

    def new_predicate_builder(self) -> PredicateBuilder:
        """For filters on any column, whether or not it is in the projection."""
        return PredicateBuilder(self._all_fields())

    def read_type(self) -> list[DataField]:
        """The whole columns that a read gives."""
        if self._projection is None:
            return self._table.fields
        fields = {field.name: field for field in self._all_fields()}
        return [fields[name] for name in self._projection if name in fields]

    def new_streaming_scan(self) -> AsyncStreamingTableScan:
        """A scan with the choices so far."""
        return AsyncStreamingTableScan(self)

    def new_read(self) -> TableRead:
        """A read with the choices so far."""
        return TableRead(self._native.new_read_builder().with_row_kinds(self._kinds))

    def _all_fields(self) -> list[DataField]:
        return schema_from_json(self._native.new_read_builder().schema_json()).fields

    @property
    def _native(self) -> _native.StreamReadBuilder:
        builder = _native.StreamReadBuilder.of(self._table._native)
        if self._projection is not None:
            builder = builder.with_projection(self._projection)
        return builder if self._predicate is None else builder.with_filter(self._predicate._native)
