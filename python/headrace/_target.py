"""What is known of the table that some input is for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ._schema import PyarrowFieldParser
from ._types import DataField, DataType

if TYPE_CHECKING:
    import pyarrow as pa


class ColumnType(NamedTuple):
    """Arrow's type alone does not tell a VARIANT from a ROW, nor a MULTISET from a MAP."""

    paimon: DataType
    arrow: pa.DataType


@dataclass(frozen=True)
class Target:
    """It settles what Python objects leave open, such as whether a dict is a map."""

    #: The table's columns, or `None` if the table does not exist yet.
    schema: pa.Schema | None = None
    #: The types of the table's columns, and those that the caller gave for new ones.
    types: Mapping[str, ColumnType] = field(default_factory=dict)

    @staticmethod
    def of(fields: list[DataField]) -> Target:
        """A table that exists."""
        schema = PyarrowFieldParser.from_paimon_schema(fields)
        pairs = zip(fields, schema.types, strict=True)
        return Target(schema, {f.name: ColumnType(f.type, arrow) for f, arrow in pairs})

    def with_new_columns(self, fields: Iterable[DataField]) -> Target:
        """A column that the table has keeps its type."""
        return Target(self.schema, {**Target.of(list(fields)).types, **self.types})
