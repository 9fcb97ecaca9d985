"""Paimon's file system catalog, with pypaimon's methods."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from . import _native
from ._arguments import OptionValues, option_texts
from ._blob import SOURCES_OPTION
from ._changes import SchemaChange
from ._commit import PartitionSpec
from ._errors import (
    DatabaseAlreadyExistException,
    DatabaseNotExistException,
    TableAlreadyExistException,
    TableNotExistException,
    TagNotExistException,
    UnsupportedError,
    ignoring,
)
from ._history import FastForwardSummary, GetTagResponse, RollbackSummary, tag_response_of
from ._identifier import Identifier
from ._maintenance import Duration
from ._paging import PagedList, page_of
from ._partitions import Partition
from ._schema import Schema, schema_to_json
from ._table import Table


@dataclass(frozen=True)
class Database:
    """A directory of tables."""

    name: str


class Catalog:
    """Databases and tables under one directory. Tables go by `"db.table"` or an `Identifier`."""

    def __init__(self, native: _native.Catalog, storage_options: dict[str, str]) -> None:
        self._native = native
        self._storage_options = storage_options
        #: The absolute path or the URI of the directory.
        self.warehouse = native.warehouse

    def create_database(
        self, name: str, ignore_if_exists: bool = False, properties: Mapping[str, str] | None = None
    ) -> None:
        """A file system catalog has nowhere to keep `properties`, so they must be empty."""
        if properties:
            raise UnsupportedError(
                f"database properties ({', '.join(properties)}) are not supported"
            )
        with ignoring(DatabaseAlreadyExistException, ignore_if_exists):
            self._native.create_database(name)

    def get_database(self, name: str) -> Database:
        """Raises `DatabaseNotExistException` if there is none."""
        if name not in self.list_databases():
            raise DatabaseNotExistException(f"there is no database {name!r} in {self.warehouse}")
        return Database(name)

    def list_databases(self) -> list[str]:
        """The names of the databases."""
        return self._native.list_databases()

    def drop_database(
        self, name: str, ignore_if_not_exists: bool = False, cascade: bool = False
    ) -> None:
        """Raises `DatabaseNotEmptyException` if it holds tables, unless `cascade` drops them."""
        with ignoring(DatabaseNotExistException, ignore_if_not_exists):
            self._native.drop_database(name, cascade)

    def create_table(
        self, identifier: str | Identifier, schema: Schema, ignore_if_exists: bool = False
    ) -> None:
        """Refuses a schema that Headrace could not write to."""
        with ignoring(TableAlreadyExistException, ignore_if_exists):
            table = self._native.create_table(*_names_of(identifier), schema_to_json(schema))
            Table(table, self._storage_options)._warn_of_options()

    def get_table(self, identifier: str | Identifier) -> Table:
        """Raises `TableNotExistException` if there is none. `"db.t$branch_x"` names a branch."""
        return Table(self._native.get_table(*_names_of(identifier)), self._storage_options)

    def alter_table(
        self,
        identifier: str | Identifier,
        changes: Iterable[SchemaChange],
        ignore_if_not_exists: bool = False,
    ) -> None:
        """As `Table.alter`."""
        with ignoring(TableNotExistException, ignore_if_not_exists):
            self.get_table(identifier).alter(changes)

    def drop_partitions(
        self, identifier: str | Identifier, partitions: Iterable[PartitionSpec]
    ) -> None:
        """As `BatchTableCommit.truncate_partitions`."""
        builder = self.get_table(identifier).new_batch_write_builder()
        builder.new_commit().truncate_partitions(partitions)

    def list_tables(self, database_name: str) -> list[str]:
        """The names of the database's tables, without the database's own name."""
        return self._native.list_tables(database_name)

    def drop_table(self, identifier: str | Identifier, ignore_if_not_exists: bool = False) -> None:
        """Deletes the table's directory and everything in it."""
        with ignoring(TableNotExistException, ignore_if_not_exists):
            self._native.drop_table(*_names_of(identifier))

    def rename_table(
        self, source_identifier: str | Identifier, target_identifier: str | Identifier
    ) -> None:
        """Moves the table's directory."""
        self._native.rename_table(*_names_of(source_identifier), *_names_of(target_identifier))

    def list_partitions_paged(
        self,
        identifier: str | Identifier,
        max_results: int | None = None,
        page_token: str | None = None,
        partition_name_pattern: str | None = None,
    ) -> PagedList[Partition]:
        """As `Table.list_partitions`. A pattern is as in `"day=2026-*,hour=7"`."""
        pattern = ".*".join(map(re.escape, (partition_name_pattern or "*").split("*")))
        matching = {
            partition.name: partition
            for partition in self.get_table(identifier).list_partitions()
            if re.fullmatch(pattern, _spec_text(partition), re.DOTALL)
        }
        return page_of(matching, max_results, page_token)

    def rollback_to(
        self,
        identifier: str | Identifier,
        instant: int | str | datetime,
        from_snapshot: int | None = None,
    ) -> RollbackSummary:
        """As `Table.rollback_to`."""
        return self.get_table(identifier).rollback_to(instant, from_snapshot=from_snapshot)

    def create_tag(
        self,
        identifier: str | Identifier,
        tag_name: str,
        snapshot_id: int | None = None,
        time_retained: Duration | None = None,
        ignore_if_exists: bool = False,
    ) -> None:
        """As `Table.create_tag`."""
        self.get_table(identifier).create_tag(
            tag_name, snapshot_id, ignore_if_exists, time_retained
        )

    def get_tag(self, identifier: str | Identifier, tag_name: str) -> GetTagResponse:
        """As `Table.get_tag`."""
        return tag_response_of(self.get_table(identifier).get_tag(tag_name))

    def list_tags_paged(
        self,
        identifier: str | Identifier,
        max_results: int | None = None,
        page_token: str | None = None,
        tag_name_prefix: str | None = None,
    ) -> PagedList[str]:
        """As `Table.list_tags`."""
        names = self.get_table(identifier).list_tags()
        matching = {name: name for name in names if name.startswith(tag_name_prefix or "")}
        return page_of(matching, max_results, page_token)

    def delete_tag(self, identifier: str | Identifier, tag_name: str) -> None:
        """As `Table.delete_tag`, but raises `TagNotExistException` if there is none."""
        if not self.get_table(identifier).delete_tag(tag_name):
            error = TagNotExistException(f"there is no tag {tag_name!r} in {identifier}")
            error.tag = tag_name
            raise error

    def create_branch(
        self, identifier: str | Identifier, branch_name: str, tag_name: str | None = None
    ) -> None:
        """As `Table.create_branch`."""
        self.get_table(identifier).create_branch(branch_name, tag_name)

    def list_branches(self, identifier: str | Identifier) -> list[str]:
        """As `Table.list_branches`."""
        return self.get_table(identifier).list_branches()

    def fast_forward(
        self, identifier: str | Identifier, branch_name: str, *, discard_changes: bool = False
    ) -> FastForwardSummary:
        """As `Table.fast_forward`."""
        return self.get_table(identifier).fast_forward(branch_name, discard_changes=discard_changes)

    def rename_branch(self, identifier: str | Identifier, from_branch: str, to_branch: str) -> None:
        """As `Table.rename_branch`."""
        self.get_table(identifier).rename_branch(from_branch, to_branch)

    def drop_branch(self, identifier: str | Identifier, branch_name: str) -> None:
        """As `Table.drop_branch`."""
        self.get_table(identifier).drop_branch(branch_name)


class CatalogFactory:
    """Opens catalogs."""

    @staticmethod
    def create(catalog_options: OptionValues) -> Catalog:
        """Takes `warehouse`, a path or URI, `metastore="filesystem"` and storage options.

        A `headrace.blob-sources` holds for every table that the catalog hands out.
        """
        options = option_texts(catalog_options)
        of_catalog = {"warehouse", "metastore", SOURCES_OPTION}
        storage = {key: options[key] for key in options.keys() - of_catalog}
        return Catalog(_native.Catalog.open(options), storage)


def _names_of(identifier: str | Identifier) -> tuple[str, str]:
    parsed = Identifier.from_string(identifier) if isinstance(identifier, str) else identifier
    return parsed.database, parsed.get_object_name()


def _spec_text(partition: Partition) -> str:
    return ",".join(f"{key}={value}" for key, value in partition.spec.items())
