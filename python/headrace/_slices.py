"""Cuts a large frame of Python objects into slices, so that a write can tell how far it is.

Converting objects takes longer than writing them, and a whole column is converted in one step.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ._rows import Rows, rows_of

# A smaller frame is converted in a moment.
_MIN_ROWS = 100_000


class Slices:
    """`fetch` gives the rows in order, as a cursor would."""

    def __init__(self, row_count: int, cut: Callable[[int, int], Rows]) -> None:
        self.row_count = row_count
        #: Is told how many rows were fetched, before each later fetch.
        self.on_fetch: Callable[[int], object] = lambda _: None
        self._cut = cut
        self._position = 0

    def fetch(self, count: int | None) -> Rows:
        start = self._position
        if start > 0:
            self.on_fetch(start)
        self._position = self.row_count if count is None else min(start + count, self.row_count)
        return self._cut(start, self._position)


def slices_of_rows(records: Sequence[Any]) -> Slices | None:
    """`None` if there are few."""
    if len(records) < _MIN_ROWS:
        return None
    return Slices(len(records), lambda start, stop: rows_of(records[start:stop], start))


def slices_of_columns(columns: list[tuple[Any, Any]]) -> Slices | None:
    """`None` if there are few rows or no objects, or if the columns cannot be cut alike."""

    def holds_objects(values: Any) -> bool:
        return isinstance(values, list | tuple) or str(getattr(values, "dtype", "")) == "object"

    def length_of(values: Any) -> int:
        can_be_cut = isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) > 0
        return len(values) if can_be_cut or hasattr(values, "slice") else 0

    lengths = {length_of(values) for _, values in columns}
    if len(lengths) != 1 or min(lengths) < _MIN_ROWS:
        return None
    if not any(holds_objects(values) for _, values in columns):
        return None

    def cut(start: int, stop: int) -> Rows:
        return Rows(stop - start, [(n, getattr(v, "iloc", v)[start:stop]) for n, v in columns])

    return Slices(lengths.pop(), cut)
