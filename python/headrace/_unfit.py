"""Finds the first of a column's Python objects that does not fit, and says why."""

from __future__ import annotations

import bisect
import reprlib
from collections.abc import Callable, Iterator
from typing import Any

from ._object_kinds import NESTED, Kind, kind_of

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = _SHORT.maxlong = 100


class UnfitValueError(Exception):
    """`position` is that of the object which holds the value, among those that were given."""

    def __init__(self, position: int, value: object, reason: str) -> None:
        super().__init__(f"value {short_repr(value)}: {reason}")
        self.position = position


class WrongKindError(UnfitValueError):
    """The message is to be completed with the column's type."""


def short_repr(value: object) -> str:
    return _SHORT.repr(value)


def _present(objects: list[Any]) -> Iterator[tuple[int, Any]]:
    return ((position, o) for position, o in enumerate(objects) if o is not None)


def changed_each(objects: list[Any], change: Callable[[Any], Any], reason: str) -> list[Any]:
    """Nulls stay. An object for which `change` fails is refused for `reason`."""
    changed: list[Any] = [None] * len(objects)
    for position, value in _present(objects):
        try:
            changed[position] = change(value)
        except (TypeError, ValueError) as error:
            raise UnfitValueError(position, value, reason) from error
    return changed


def refuse_first(objects: list[Any], is_unfit: Callable[[Any], bool], reason: str) -> None:
    for position, value in enumerate(objects):
        if value is not None and is_unfit(value):
            raise UnfitValueError(position, value, reason)


def check_kinds(objects: list[Any], kinds: set[Kind], taken: set[Kind]) -> None:
    """`taken` are the kinds that the column's type takes, and none if it has no type yet."""

    def first_not_of(allowed: set[Kind]) -> tuple[int, Any]:
        return next((p, o) for p, o in _present(objects) if kind_of(o) not in allowed)

    # Arrow knows some scalars of its own.
    if taken and not kinds <= taken and (kinds != {Kind.OTHER} or taken & NESTED):
        position, value = first_not_of(taken)
        raise WrongKindError(position, value, f"{noun_of(value)} cannot be stored in a column of")
    if len(kinds) > 1 and not taken & NESTED and kinds != {Kind.DICT, Kind.RECORD}:
        _, first = next(_present(objects))
        position, value = first_not_of({kind_of(first)})
        raise UnfitValueError(
            position,
            value,
            f"{noun_of(value)} cannot share a column with {noun_of(first)}, {short_repr(first)}",
        )


def noun_of(value: object) -> str:
    kind = kind_of(value)
    return f"an object of the class {type(value).__name__}" if kind is Kind.OTHER else kind.value


def first_that_fails(objects: list[Any], converts: Callable[[list[Any]], bool]) -> int:
    """The last position of the shortest run from the start that does not convert."""
    return bisect.bisect_left(
        range(len(objects) - 1), True, key=lambda last: not converts(objects[: last + 1])
    )
