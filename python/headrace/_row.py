"""Single rows."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._blob import Blob
from ._errors import InvalidDataError
from ._types import DataField


class RowKind(enum.Enum):
    """What a row does to its table. An append table takes no `UPDATE_BEFORE` or `DELETE`."""

    INSERT = 0
    UPDATE_BEFORE = 1
    UPDATE_AFTER = 2
    DELETE = 3


@dataclass(slots=True)
class GenericRow:
    """A value for each of `fields`, which is usually `table.fields`."""

    values: Sequence[Any]
    fields: Sequence[DataField]
    row_kind: RowKind = RowKind.INSERT

    def get_field(self, pos: int) -> Any:
        """The value at that position."""
        return self.values[pos]

    def get_blob(self, pos: int) -> Blob | None:
        """The value at that position as a blob."""
        value = self.values[pos]
        return value if isinstance(value, Blob) else Blob.from_bytes(value)

    def get_row_kind(self) -> RowKind:
        """The same as `row_kind`."""
        return self.row_kind

    def to_dict(self) -> dict[str, Any]:
        """The values by the names of their fields."""
        by_name = {
            field.name: value for field, value in zip(self.fields, self.values, strict=False)
        }
        if not len(by_name) == len(self.fields) == len(self.values):
            names = [field.name for field in self.fields]
            raise InvalidDataError(f"the row has {len(self.values)} values for the fields {names}")
        return by_name
