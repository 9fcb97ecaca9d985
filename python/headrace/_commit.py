"""Committers, and what their callbacks are told."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from . import _native
from ._errors import InvalidStateError
from ._handle import TableHandle
from ._messages import CommitMessage, DataFileMeta, native_messages

#: Values of some partition keys. A value may be given as text.
PartitionSpec = Mapping[str, Any]


@dataclass(frozen=True)
class Snapshot:
    """One published state of a table."""

    id: int
    schema_id: int
    commit_user: str
    commit_identifier: int
    commit_kind: str
    time_millis: int
    total_record_count: int
    delta_record_count: int


def snapshot_of(native: _native.Snapshot) -> Snapshot:
    return Snapshot(*(getattr(native, field.name) for field in fields(Snapshot)))


@dataclass(frozen=True)
class CommitEntry:
    """A data file that a commit added, or that a delete, update or merge removed."""

    partition: tuple[Any, ...]
    bucket: int
    total_buckets: int
    file: DataFileMeta
    #: 0 if the file was added, and 1 if it was removed.
    kind: int = 0


@dataclass(frozen=True)
class CommitCallbackContext:
    """A commit that is durable."""

    snapshot: Snapshot
    commit_entries: list[CommitEntry]
    identifier: int


class CommitCallback(ABC):
    """Is told of each snapshot that a committer publishes, but not of replays or compactions."""

    @abstractmethod
    def call(self, context: CommitCallbackContext) -> None:
        """An exception is raised by the commit, which stands all the same."""

    def close(self) -> None:  # noqa: B027 - most callbacks hold nothing.
        """Called when the committer is closed."""


class _TableCommit:
    """What both kinds of committer share."""

    def __init__(
        self, table: TableHandle, native: _native.Committer | _native.StreamCommitter
    ) -> None:
        self._table = table
        self._committer = native
        self._callbacks: list[CommitCallback] = []
        self._is_closed = False

    def add_commit_callback(self, callback: CommitCallback) -> None:
        """Callbacks are called in the order in which they were added."""
        if not all(callable(getattr(callback, name, None)) for name in ("call", "close")):
            raise TypeError("expected a CommitCallback, with the methods call and close")
        self._callbacks.append(callback)

    def abort(self, commit_messages: Iterable[CommitMessage]) -> None:
        """Deletes the messages' files. Refused if any of them is, or may be, in a snapshot."""
        self._committer.abort(native_messages(commit_messages))

    def close(self) -> None:
        """Takes no more commits, and closes the callbacks. It deletes nothing."""
        self._is_closed = True
        while self._callbacks:
            self._callbacks.pop(0).close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_is_open(self) -> None:
        if self._is_closed:
            raise InvalidStateError("the commit is closed")

    def _tell(self, published: _native.Published | None) -> None:
        if published is None or not self._callbacks:
            return
        native, committed = published
        messages = [CommitMessage(message, self._table) for message in committed]
        entries = [
            CommitEntry(message.partition, message.bucket, message.total_buckets, file, kind)
            for message in messages
            for kind, files in enumerate((message.new_files, message.deleted_files))
            for file in files
        ]
        context = CommitCallbackContext(snapshot_of(native), entries, native.commit_identifier)
        try:
            for callback in self._callbacks:
                callback.call(context)
        except BaseException as error:
            error.add_note(f"This is from a callback: snapshot {native.id} is published.")
            raise


class BatchTableCommit(_TableCommit):
    """Publishes the files of any number of writers as one snapshot. It does so once."""

    def __init__(self, table: TableHandle, native: _native.Committer) -> None:
        super().__init__(table, native)
        self._native = native

    def commit(self, commit_messages: Iterable[CommitMessage]) -> None:
        """Returns once the snapshot is durable. An append of no rows makes none.

        After any of Headrace's errors but `CommitUnknownError` no row is published, and the
        messages may be committed again or aborted.
        """
        self._check_is_open()
        self._tell(self._native.commit(native_messages(commit_messages)))

    def truncate_table(self) -> None:
        """Removes every row. The files stay until the older snapshots expire."""
        self._check_is_open()
        self._tell(self._native.truncate_table())

    def truncate_partitions(self, partitions: Iterable[PartitionSpec]) -> None:
        """The same for the partitions that have all the values of one of these."""
        self._check_is_open()
        self._tell(self._native.truncate_partitions([dict(spec) for spec in partitions]))


class StreamTableCommit(_TableCommit):
    """Publishes any number of snapshots, each once."""

    def __init__(self, table: TableHandle, native: _native.StreamCommitter) -> None:
        super().__init__(table, native)
        self._native = native

    def commit(
        self, commit_messages: Iterable[CommitMessage], commit_identifier: int
    ) -> int | None:
        """Returns the id of the new snapshot once it is durable. Identifiers must rise.

        If the commit user has committed this identifier or a higher one, the call is a replay: it
        changes nothing and returns `None`. So after `CommitUnknownError`, call it again.
        """
        self._check_is_open()
        published = self._native.commit(native_messages(commit_messages), commit_identifier)
        self._tell(published)
        return None if published is None else published[0].id
