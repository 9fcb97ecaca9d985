"""Lance and Vortex files and workbooks, through other packages. The native module calls these."""

from __future__ import annotations

import contextlib
import importlib
import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import pyarrow as pa

    from ._workbook import Workbook

_BATCH_BYTES = 8 << 20
_MAX_BATCH_ROWS = 8192


class Plugin(Protocol):
    """The library of one file format. Any thread may call, and several at once."""

    def check(self) -> None:
        """Raises, with the line that installs the library, if it is missing or unfit."""

    def write(self, stream: object, path: str) -> None:
        """Writes all of an Arrow stream as one local file."""

    def read(self, path: str, columns: list[str]) -> Iterator[pa.RecordBatch]:
        """Streams every row of a local file, with at least those of `columns` that it has."""


class _Lance:
    def check(self) -> None:
        _require("lance", "pylance", least=(0, 39), below=(16,))

    def write(self, stream: object, path: str) -> None:
        from lance.file import LanceFileWriter

        rows = _safe_for_rust(stream)
        # The library's default is a later version than Paimon's readers know.
        with _panics_as_errors(), LanceFileWriter(path, rows.schema, version="2.0") as writer:
            for batch in rows:
                writer.write_batch(batch)

    def read(self, path: str, columns: list[str]) -> Iterator[pa.RecordBatch]:
        from lance.file import LanceFileReader

        with _panics_as_errors():
            file = LanceFileReader(path)
            metadata = file.metadata()
            chosen = _present(columns, metadata.schema.names)
            # A projection is parsed as paths, by rules of quoting that differ between releases.
            if all(name and "`" not in name for name in chosen):
                file = LanceFileReader(path, columns=chosen)

            row_count = metadata.num_rows
            batch_rows = _batch_rows(path, row_count)
            # The library fetches far ahead within a range, so the ranges are what bounds memory.
            range_rows = 8 * batch_rows
            for start in range(0, row_count, range_rows):
                count = min(range_rows, row_count - start)
                batches = file.read_range(start, count, batch_size=batch_rows).to_batches()
                yield from _exactly(count, batches)


class _Vortex:
    def __init__(self) -> None:
        self._first_user_pid: int | None = None

    def check(self) -> None:
        # pypaimon reads with this release, and later ones write what it cannot decode.
        _require("vortex", "vortex-data", least=(0, 70), below=(0, 71))
        # It would wait for ever for threads that were left in the parent.
        if self._first_user_pid not in (None, os.getpid()):
            raise RuntimeError(
                "the Vortex library does not work in a process forked from one that has used it; "
                "start processes with 'spawn' or 'forkserver'"
            )

    def write(self, stream: object, path: str) -> None:
        import pyarrow as pa
        import vortex

        self._first_user_pid = self._first_user_pid or os.getpid()
        rows = _safe_for_rust(stream)
        given = 0

        def counted() -> Iterator[pa.RecordBatch]:
            nonlocal given
            for batch in rows:
                given += batch.num_rows
                yield batch

        with _panics_as_errors():
            vortex.io.write(pa.RecordBatchReader.from_batches(rows.schema, counted()), path)
            written = len(vortex.open(path))
        # After a panic in one of its tasks, the library may finish the file without the rest.
        if written != given or any(batch.num_rows for batch in rows):
            raise RuntimeError(f"the Vortex library stopped after {written} rows")

    def read(self, path: str, columns: list[str]) -> Iterator[pa.RecordBatch]:
        import vortex

        self._first_user_pid = self._first_user_pid or os.getpid()
        with _panics_as_errors():
            file = vortex.open(path, without_segment_cache=True)
            chosen = _present(columns, file.dtype.to_arrow_schema().names)
            batches = file.to_arrow(chosen, batch_size=_batch_rows(path, len(file)))
            yield from _exactly(len(file), batches)


PLUGINS: dict[str, Plugin] = {"lance": _Lance(), "vortex": _Vortex()}


class Excel:
    """The reader of workbooks."""

    def check(self) -> None:
        _require("openpyxl", "openpyxl", least=(3, 1, 3), below=(3, 2), extra="excel")

    def open(self, descriptor: int) -> Workbook:
        from ._workbook import Workbook

        return Workbook(descriptor)


def _require(
    name: str, package: str, least: tuple[int, ...], below: tuple[int, ...], extra: str = ""
) -> None:
    """`name` is the module, and by default our extra. The versions repeat pyproject.toml's."""
    remedy = f"pip install 'headrace[{extra or name}]'"
    try:
        version = getattr(importlib.import_module(name), "__version__", "unknown")
    except ImportError as error:
        raise ImportError(f"{package} cannot be imported ({error}): {remedy}") from error
    if not least <= tuple(map(int, re.findall(r"\d+", version))) < below:
        low, high = (".".join(map(str, bound)) for bound in (least, below))
        raise ImportError(f"{package} is of version {version}, not >={low},<{high}: {remedy}")


def _safe_for_rust(stream: object) -> pa.RecordBatchReader:
    """Copies the columns that Arrow's Rust library would panic on.

    It misapplies the offsets of nested ROWs, and needs decimals aligned to 16 bytes where IPC
    files align them to 8.
    """
    import pyarrow as pa

    source = pa.RecordBatchReader.from_stream(stream)

    def is_risky(column: pa.Array) -> bool:
        addresses = (buffer.address for buffer in column.buffers() if buffer is not None)
        return column.type.num_fields > 0 or any(address % 16 for address in addresses)

    def copy(batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = [pa.concat_arrays([c]) if is_risky(c) else c for c in batch.columns]
        return pa.RecordBatch.from_arrays(columns, schema=source.schema)

    return pa.RecordBatchReader.from_batches(source.schema, map(copy, source))


def _present(columns: list[str], in_file: list[str]) -> list[str]:
    """Never empty, so that the batches have their row counts."""
    wanted = set(columns)
    return [name for name in in_file if name in wanted] or in_file[:1]


def _batch_rows(path: str, row_count: int) -> int:
    return max(1, min(_MAX_BATCH_ROWS, _BATCH_BYTES * row_count // os.path.getsize(path)))


def _exactly(row_count: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A panic in one of a library's tasks can end its stream early, with no error."""
    found = 0
    for batch in batches:
        found += batch.num_rows
        yield batch
    if found != row_count:
        raise RuntimeError(f"{found} rows could be read where there should be {row_count}")


@contextlib.contextmanager
def _panics_as_errors() -> Iterator[None]:
    """A Rust panic arrives as a `BaseException` whose class cannot be imported."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ == "PanicException":
            raise RuntimeError(f"the library panicked: {error}") from error
        raise
