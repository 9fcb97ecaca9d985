"""Brings users' arguments to the forms that the native module takes."""

import os
import warnings
from collections.abc import Iterable, Mapping

Location = str | os.PathLike[str]
OptionValues = Mapping[str, str | int | float | bool | os.PathLike[str]]


def option_texts(options: OptionValues | None) -> dict[str, str]:
    """Options are text in Paimon, where booleans are lower case."""
    return {
        key: str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in (options or {}).items()
    }


def column_names(names: Iterable[str] | None) -> list[str]:
    """A lone string is one name, not a name for each of its letters."""
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(names)


def warn_caller(message: str, depth: int = 0) -> None:
    """Warns at the line that called Headrace, which is `depth` frames above our own caller's."""
    warnings.warn(message, stacklevel=3 + depth)
