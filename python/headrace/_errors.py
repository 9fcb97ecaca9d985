"""One exception class for each kind of failure."""

import contextlib


class HeadraceError(Exception):
    """The base of every error that Headrace raises."""


class InvalidArgumentError(HeadraceError, ValueError):
    """A name, schema or option is wrong in itself."""


class InvalidDataError(HeadraceError, ValueError):
    """Input does not fit the table. The message names the column and row."""


class UnsupportedError(HeadraceError, ValueError):
    """A table, type or option is valid Paimon, but Headrace does not handle it."""


class InvalidStateError(HeadraceError, RuntimeError):
    """A call came out of order, such as a write after the commit."""


class CorruptTableError(HeadraceError):
    """A file of the table is damaged. The message names it."""


class StorageError(HeadraceError, OSError):
    """The file system failed."""


class CommitConflictError(HeadraceError, RuntimeError):
    """Nothing was published, because of what others committed."""


class CommitUnknownError(HeadraceError):
    """The snapshot may or may not be published. Look at the table before writing the rows again."""


# These keep pypaimon's names.


class CatalogException(HeadraceError):
    """Something is missing from the catalog, or is there already."""


class DatabaseNotExistException(CatalogException):
    """There is no such database."""


class DatabaseAlreadyExistException(CatalogException):
    """The database is there already."""


class DatabaseNotEmptyException(CatalogException):
    """The database holds tables."""


class TableNotExistException(CatalogException):
    """There is no such table."""


class TableAlreadyExistException(CatalogException):
    """The table is there already."""


class ColumnNotExistException(CatalogException, ValueError):
    """The table has no such column."""


class ColumnAlreadyExistException(CatalogException):
    """The table has a column of that name already."""


class TagNotExistException(CatalogException, ValueError):
    """The table has no such tag."""

    tag: str | None = None


class TagAlreadyExistException(CatalogException, ValueError):
    """The table has a tag of that name already."""

    tag: str | None = None


class BranchNotExistException(CatalogException, ValueError):
    """The table has no such branch."""

    branch: str | None = None


class BranchAlreadyExistException(CatalogException, ValueError):
    """The table has a branch of that name already."""

    branch: str | None = None


class SnapshotNotExistException(CatalogException, ValueError):
    """The table has no such snapshot, or has it no longer."""


def ignoring(error: type[Exception], ignore: bool) -> contextlib.AbstractContextManager[None]:
    return contextlib.suppress(error) if ignore else contextlib.nullcontext()
