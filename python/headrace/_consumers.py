"""The stored progress of readers of changes."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from . import _native
from ._handle import TableHandle
from ._points import Time, native_time


@dataclass
class Consumer:
    """How far a reader of changes has got."""

    #: The first snapshot that it has not handled.
    next_snapshot: int

    def to_json(self) -> str:
        """As in a consumer's file."""
        return json.dumps({"nextSnapshot": self.next_snapshot})

    @staticmethod
    def from_json(json_str: str) -> Consumer:
        """The reverse of `to_json`."""
        return Consumer(json.loads(json_str)["nextSnapshot"])


class ConsumerManager:
    """The consumers of a table's branch. No snapshot expires that one of them has yet to read."""

    def __init__(self, table: TableHandle) -> None:
        self._table = table
        self._native = _native.Consumers(table._native)

    def consumers(self) -> dict[str, int]:
        """The id of each, and the snapshot that it reads next."""
        return self._native.list()

    def list_all_ids(self) -> list[str]:
        """The ids, sorted."""
        return list(self.consumers())

    def consumer(self, consumer_id: str) -> Consumer | None:
        """The consumer of that id, if there is one."""
        next_snapshot = self._native.next_snapshot_of(consumer_id)
        return None if next_snapshot is None else Consumer(next_snapshot)

    def min_next_snapshot(self) -> int | None:
        """The first snapshot that any consumer has yet to read."""
        return min(self.consumers().values(), default=None)

    def reset_consumer(self, consumer_id: str, consumer: Consumer | int) -> None:
        """Makes or moves a consumer, which then gets the changes from that snapshot on."""
        next_snapshot = consumer.next_snapshot if isinstance(consumer, Consumer) else consumer
        self._native.reset(consumer_id, next_snapshot)

    def delete_consumer(self, consumer_id: str) -> bool:
        """Returns whether there was such a consumer. Its id then starts from the table's rows."""
        return self._native.delete(consumer_id)

    def expire(self, expire_datetime: Time) -> None:
        """Deletes those that have not moved since that time."""
        self._native.delete_idle(native_time(self._table._native, expire_datetime))

    def clear_consumers(self, including_pattern: str, excluding_pattern: str | None = None) -> None:
        """Deletes those whose whole id matches the one regular expression, and not the other."""
        for consumer_id in self.list_all_ids():
            is_spared = excluding_pattern and re.fullmatch(excluding_pattern, consumer_id)
            if re.fullmatch(including_pattern, consumer_id) and not is_spared:
                self.delete_consumer(consumer_id)

    def with_branch(self, branch: str | None) -> ConsumerManager:
        """The consumers of another branch. No name stands for the main one."""
        return ConsumerManager(self._table.copy({"branch": (branch or "").strip() or "main"}))
