"""A dlt destination that writes Paimon tables. It needs `headrace[dlt]`.

dlt cuts the rows of a load into files, and gives each file a job. Here those jobs do nothing. One
more job follows them, which commits all files of a table as one snapshot. dlt may run a job twice.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

try:
    from dlt.common.destination import Destination, DestinationCapabilitiesContext
except ImportError as _error:
    raise ImportError("headrace.dlt needs dlt: pip install 'headrace[dlt]'") from _error

import pyarrow as pa
import pyarrow.parquet as pq
from dlt.common.configuration import configspec
from dlt.common.destination.client import (
    DestinationClientDwhConfiguration,
    JobClientBase,
    RunnableLoadJob,
)
from dlt.common.destination.exceptions import DestinationTerminalException
from dlt.common.schema.utils import get_columns_names_with_prop
from dlt.destinations.job_impl import (
    FinalizedLoadJob,
    FinalizedLoadJobWithFollowupJobs,
    ReferenceFollowupJobRequest,
)

from ._arguments import OptionValues
from ._catalog import Catalog, as_catalog
from ._errors import DatabaseNotExistException, HeadraceError, TableNotExistException
from ._identifier import Identifier
from ._load import write
from ._table import Table

__all__ = ["paimon"]

_LOAD_ID = "_dlt_load_id"


@configspec
class _Configuration(DestinationClientDwhConfiguration):  # type: ignore[misc]
    destination_type: str = dataclasses.field(default="paimon", init=False, repr=False)

    def __str__(self) -> str:
        return "a Paimon catalog"


class paimon(Destination):  # type: ignore[misc]  # dlt names its destinations in lower case.
    """Loads into the tables of a catalog, in the database that is named as the dataset."""

    spec = _Configuration

    def __init__(self, catalog: Catalog | OptionValues | None = None, **settings: Any) -> None:
        """`catalog` stays out of dlt's configuration, and so out of its traces."""
        super().__init__(**settings)
        self._catalog = None if catalog is None else as_catalog(catalog)

    @property
    def client_class(self) -> type[_Client]:
        return _Client

    def client(self, schema: Any, initial_config: Any = None) -> Any:
        if self._catalog is None:  # dlt has restored the pipeline from its directory.
            raise DestinationTerminalException("give the pipeline destination=paimon(catalog)")
        client = super().client(schema, initial_config)
        client.catalog = self._catalog
        return client

    def _raw_capabilities(self) -> Any:
        capabilities = DestinationCapabilitiesContext.generic_capabilities(
            "parquet", supported_merge_strategies=["delete-insert", "upsert"]
        )
        capabilities.supported_loader_file_formats = ["parquet", "reference"]
        capabilities.max_table_nesting = 0
        return capabilities


class _Client(JobClientBase):  # type: ignore[misc]
    catalog: Catalog

    def identifier_of(self, table_name: str) -> Identifier:
        return Identifier(self.config.normalize_dataset_name(self.schema), table_name)

    def find(self, table_name: str) -> Table | None:
        try:
            return self.catalog.get_table(self.identifier_of(table_name))
        except (TableNotExistException, DatabaseNotExistException):
            return None

    def verify_schema(self, only_tables: Any = None, new_jobs: Any = None) -> Any:
        tables = super().verify_schema(only_tables, new_jobs)
        for table in tables:
            if what := _unsupported_in(table):
                raise DestinationTerminalException(f"table {table['name']!r}: {what}")
        return tables

    def create_load_job(
        self, table: Any, file_path: str, load_id: str, restore: bool = False
    ) -> Any:
        if table["name"] in (*self.schema.dlt_table_names(), self.schema.state_table_name):
            return FinalizedLoadJob(file_path)
        if ReferenceFollowupJobRequest.is_reference_job(file_path):
            return _CommitJob(file_path)
        return FinalizedLoadJobWithFollowupJobs(file_path)

    def create_table_chain_completed_followup_jobs(
        self, table_chain: Sequence[Any], completed_table_chain_jobs: Sequence[Any] = ()
    ) -> list[Any]:
        jobs = completed_table_chain_jobs
        files = sorted(job.file_path for job in jobs if job.job_file_info.file_format == "parquet")
        return [ReferenceFollowupJobRequest(files[0], files)]

    def should_truncate_table_before_load(self, table_name: str) -> bool:
        return False  # The commit overwrites, so readers never see an empty table.

    def initialize_storage(self, truncate_tables: Iterable[str] | None = None) -> None:
        """The tables are those of a refresh. A replace by no rows comes as an empty file."""
        for table in map(self.find, truncate_tables or ()):
            if table is not None:
                with table.new_batch_write_builder().new_commit() as commit:
                    commit.truncate_table()

    def drop_tables(self, *table_names: str, delete_schema: bool = True) -> None:
        for name in table_names:
            self.catalog.drop_table(self.identifier_of(name), ignore_if_not_exists=True)

    def drop_storage(self) -> None:
        raise DestinationTerminalException("drop the dataset with the catalog's drop_database")

    def is_storage_initialized(self) -> bool:
        return self.config.normalize_dataset_name(self.schema) in self.catalog.list_databases()

    def complete_load(self, load_id: str) -> None:
        """Each table is committed already."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


class _CommitJob(RunnableLoadJob):  # type: ignore[misc]
    def run(self) -> None:
        table, client = self._load_table, self._job_client
        disposition = table["write_disposition"]
        found = client.find(table["name"])
        if found is not None and found.primary_keys and disposition == "append":
            raise DestinationTerminalException(
                f"table {table['name']!r} has a primary key, so an append would not keep every "
                "row; use merge"
            )
        if found is not None and not _may_be_repeated(disposition, found) and self._is_in(found):
            return
        replaces = found is not None and disposition == "replace"
        keys = get_columns_names_with_prop(table, "primary_key") if disposition == "merge" else []
        try:
            write(
                client.identifier_of(table["name"]),
                self._batches(),
                catalog=client.catalog,
                mode="overwrite" if replaces else "append",
                partition_keys=get_columns_names_with_prop(table, "partition"),
                primary_keys=keys,
                options={"dynamic-partition-overwrite": False} if replaces else {},
                add_columns=True,
            )
        except HeadraceError as error:
            if not isinstance(error, ValueError):
                raise  # dlt tries again.
            raise DestinationTerminalException(f"table {table['name']!r}: {error}") from error

    def _is_in(self, table: Table) -> bool:
        if _LOAD_ID not in table.field_names:
            return False
        builder = table.new_read_builder().with_projection([_LOAD_ID]).with_limit(1)
        builder = builder.with_filter(
            builder.new_predicate_builder().equal(_LOAD_ID, self._load_id)
        )
        return bool(builder.new_read().to_arrow(builder.new_scan().plan().splits()).num_rows)

    def _batches(self) -> Iterator[pa.Table]:
        """The first has no rows, but the columns of all files. All have the id of the load."""

        def with_load_id(rows: pa.Table) -> pa.Table:
            others = rows.select([name for name in rows.column_names if name != _LOAD_ID])
            return others.append_column(_LOAD_ID, pa.repeat(self._load_id, rows.num_rows))

        files = ReferenceFollowupJobRequest.resolve_references(self._file_path)
        schema = pa.unify_schemas(list(map(pq.read_schema, files)), promote_options="permissive")
        # Whether a column may be null is dlt's to check, and may change from load to load.
        yield with_load_id(pa.schema(f.with_nullable(True) for f in schema).empty_table())
        for path in files:
            with pq.ParquetFile(path) as file:
                for batch in file.iter_batches():
                    yield with_load_id(pa.table(batch))


def _may_be_repeated(disposition: str, table: Table) -> bool:
    """Whether a second commit of a load changes nothing. An aggregate would count it twice."""
    replaces_rows = table.options.get("merge-engine", "deduplicate") == "deduplicate"
    return disposition == "replace" or (disposition == "merge" and replaces_rows)


def _unsupported_in(table: Any) -> str | None:
    if table.get("parent"):
        return "nested tables are not supported; with max_table_nesting=0 their data is JSON"
    if table["write_disposition"] != "merge":
        return None
    for hint in ("merge_key", "hard_delete", "dedup_sort"):
        if any(column.get(hint) for column in table["columns"].values()):
            return f"a merge with the hint {hint} is not supported"
    if not get_columns_names_with_prop(table, "primary_key"):
        return "a merge needs a primary_key"
    return None
