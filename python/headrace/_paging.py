"""pypaimon's pages of a list."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class PagedList(Generic[Item]):
    """One page. `next_page_token` asks for the next, and is `None` on the last."""

    elements: list[Item]
    next_page_token: str | None = None


def page_of(
    items: Mapping[str, Item], max_results: int | None, token: str | None
) -> PagedList[Item]:
    """A token is the last name of its page, so it holds while other items come and go."""
    names = sorted(name for name in items if not token or name > token)
    if max_results is None or not 0 < max_results < len(names):
        return PagedList([items[name] for name in names])
    return PagedList([items[name] for name in names[:max_results]], names[max_results - 1])
