"""What the readers, writers and messages of a table need of it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Self

from . import _native
from ._arguments import OptionValues, option_texts, warn_caller
from ._origin import Origin
from ._schema import PyarrowFieldParser, Schema, schema_from_json
from ._target import Target
from ._types import DataField

if TYPE_CHECKING:
    import pyarrow as pa


class TableHandle:
    """A table's place, schema and options. `Table` adds all that can be done with it."""

    def __init__(self, native: _native.Table, origin: Origin) -> None:
        self._native = native
        self._origin = origin
        self._schema = schema_from_json(native.schema_json)

    @property
    def table_path(self) -> str:
        """The absolute path or the URI of the table's directory."""
        return self._native.path

    @property
    def table_schema(self) -> Schema:
        """A copy of the schema. Changing it, or one of the lists below, changes no table."""
        return schema_from_json(self._native.schema_json)

    @property
    def fields(self) -> list[DataField]:
        """The columns."""
        return self._schema.fields.copy()

    @property
    def field_names(self) -> list[str]:
        """The names of the columns."""
        return [field.name for field in self._schema.fields]

    @property
    def partition_keys(self) -> list[str]:
        """The partition columns, in the order of the directories."""
        return self._schema.partition_keys.copy()

    @property
    def primary_keys(self) -> list[str]:
        """The columns of the primary key. Empty in an append table."""
        return self._schema.primary_keys.copy()

    @property
    def options(self) -> Mapping[str, str]:
        """The table's options, read-only. `copy` overrides some."""
        return MappingProxyType(self._schema.options)

    @cached_property
    def arrow_schema(self) -> pa.Schema:
        """The Arrow schema in which the table is read, and which is written without a cast."""
        return PyarrowFieldParser.from_paimon_schema(self.fields)

    @cached_property
    def _target(self) -> Target:
        return Target.of(self.fields)

    def copy(self, options: OptionValues) -> Self:
        """A handle on the same table with some options overridden. Nothing is stored."""
        return type(self)(self._native.copy(option_texts(options)), self._origin)

    def _warn_of_options(self) -> None:
        for warning in self._native.warnings():
            warn_caller(warning)

    def _new_write_builder(self) -> _native.WriteBuilder:
        self._warn_of_options()
        return self._native.new_write_builder()
