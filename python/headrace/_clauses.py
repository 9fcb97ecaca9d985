"""The clauses of a merge, and the values that they can give a column. The names are pypaimon's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

#: New values by column, or "*" for the source's column of each name.
SetSpec = str | Mapping[str, Any]


@dataclass(frozen=True)
class SourceColumnRef:
    column: str


@dataclass(frozen=True)
class TargetColumnRef:
    column: str


@dataclass(frozen=True)
class LiteralValue:
    value: Any


def source_col(name: str) -> SourceColumnRef:
    """The value of that column in the row of the merge's source."""
    return SourceColumnRef(name)


def target_col(name: str) -> TargetColumnRef:
    """The value that the table's row has in that column before the change."""
    return TargetColumnRef(name)


def lit(value: Any) -> LiteralValue:
    """The value itself, even if it is text such as "s.name"."""
    return LiteralValue(value)


@dataclass(frozen=True)
class WhenMatched:
    """What a merge does to a row that matches. Make one with `update` or `delete`.

    A condition is SQL such as "s.version > t.version", where `s` is the source and `t` the table.
    """

    #: `None` if the row is deleted.
    values: SetSpec | None
    condition: str | None

    @classmethod
    def update(cls, update: SetSpec = "*", condition: str | None = None) -> WhenMatched:
        """Gives the row new values."""
        if update is None:
            raise TypeError("expected new values by column, or '*'")
        return cls(update, condition)

    @classmethod
    def delete(cls, condition: str | None = None) -> WhenMatched:
        """Deletes the row."""
        return cls(None, condition)


@dataclass(frozen=True)
class WhenNotMatched:
    """Inserts a row of the source that matches none. It gets its key in any case."""

    insert: SetSpec = "*"
    condition: str | None = None
