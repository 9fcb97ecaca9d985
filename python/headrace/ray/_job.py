"""One distributed write: what its workers and its driver each do to the table."""

from __future__ import annotations

import itertools
import logging
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ray.data.block import Block

from .. import _native
from .._errors import CommitUnknownError, HeadraceError, InvalidStateError
from .._messages import CommitSummary, summary_of
from .._partitions import replacements_of
from .._table import Table
from ._blocks import rows_of
from ._ledger import Files, Ledger
from ._limits import within_task_limits

_log = logging.getLogger("headrace.ray")

_ENDED = "the job that this task belongs to has ended"


class Attempt(NamedTuple):
    """What one run of a task has written."""

    name: str
    files: Files


@dataclass(frozen=True)
class Job:
    """One distributed write. Every task gets a copy."""

    table: Table
    overwrite: bool
    task_memory_bytes: int | None
    _ledger: Ledger = field(default_factory=Ledger)

    def builder(self) -> _native.WriteBuilder:
        return self._builder_of(self.table)

    def task_builder(self) -> _native.WriteBuilder:
        """A builder that keeps to the resources of the task that is running."""
        return self._builder_of(within_task_limits(self.table, self.task_memory_bytes))

    def check_going_on(self) -> None:
        """Raises if the job has ended. A task calls it before work that would then be useless."""
        if not self._ledger.is_open():
            raise InvalidStateError(_ENDED)

    def write(self, writer: _native.Writer, blocks: Iterable[Block]) -> Attempt:
        """In a task. It leaves no file if it fails, or if the job has ended."""
        prepared: list[list[_native.CommitMessage]] = []
        try:
            for rows in map(rows_of, blocks):
                if rows.num_rows > 0:
                    writer.write_whole(rows, False)
            writer.prepare_into(prepared)
            attempt = Attempt(uuid.uuid4().hex, [message.serialize() for message in prepared[0]])
            if not self._ledger.note(*attempt):
                raise InvalidStateError(_ENDED)
        except BaseException:
            for messages in prepared:
                self._abort(messages)
            raise
        finally:
            writer.abort()
        return attempt

    def commit(self, attempts: list[Attempt]) -> CommitSummary:
        """Publishes their files as one snapshot, or deletes them. Those of other attempts go."""
        self._abort(self._messages(self._ledger.close({attempt.name for attempt in attempts})))
        messages = self._messages(attempt.files for attempt in attempts)
        try:
            committer = self.builder().new_driver_commit()
            published = committer.commit(messages)
        except CommitUnknownError:
            raise
        except BaseException:
            self._abort(messages)
            raise
        summary = summary_of(_native.CommitSummary.of(messages))
        return replace(
            summary,
            snapshot_id=None if published is None else published[0].id,
            replaced_partitions=replacements_of(committer.replaced_partitions()),
        )

    def discard(self) -> None:
        """In place of a commit: ends the job, and deletes the files of all attempts."""
        self._abort(self._messages(self._ledger.close(set())))

    def _builder_of(self, table: Table) -> _native.WriteBuilder:
        builder = table._native.new_write_builder()
        builder = builder.with_postponement(_native.Postponement.AS_CONFIGURED)
        if self.overwrite:
            builder.overwrite({})
        return builder

    def _messages(self, results: Iterable[Files]) -> list[_native.CommitMessage]:
        return [
            _native.CommitMessage.deserialize(self.table._native, data)
            for data in itertools.chain.from_iterable(results)
        ]

    def _abort(self, messages: list[_native.CommitMessage]) -> None:
        try:
            if messages:
                self.builder().new_commit().abort(messages)
        except HeadraceError as error:
            _log.warning("Headrace may have left orphan files: %s", error)
