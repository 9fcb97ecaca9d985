"""What a table has in each partition."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Partition:
    """One partition of a snapshot.

    Attributes:
        name: Such as `"day=2026-01-01/hour=7"`. Empty in a table without partitions.
        row_count: The rows that a read gives. `None` with a primary key, where only a read tells.
        record_count: The records of all its files, replaced and deleted ones too.
        total_buckets: The buckets that have a file.
        last_file_creation_time: In milliseconds since 1970.
    """

    name: str
    values: dict[str, Any]
    row_count: int | None
    record_count: int
    file_count: int
    file_size_in_bytes: int
    total_buckets: int
    last_file_creation_time: int

    @property
    def spec(self) -> dict[str, Any]:
        """The values as text, but for `None`. `Catalog.drop_partitions` takes this and `values`."""
        return {key: None if value is None else str(value) for key, value in self.values.items()}


@dataclass(frozen=True)
class ReplacedPartition:
    """A partition as it was `before` an overwrite, and the rows that were written in its place."""

    before: Partition
    new_row_count: int


def replacements_of(native: list[tuple[Any, int]]) -> tuple[ReplacedPartition, ...]:
    return tuple(ReplacedPartition(Partition(*before), count) for before, count in native)
