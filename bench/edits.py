"""Times a delete and a merge beside deltalake and pypaimon. All must leave the same rows.

Each library writes its own table of the same order lines. Each run starts from a copy of that, in a
new process.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from places import RIVALS_PYTHON
from timing import Figures, timed
from workloads import EVOLVING, orders

PIECE_ROWS = 1_000_000
LAST_DELETED_SUPPLIER = 10  # Of 10,000, so 0.1% of the rows go, from all over the table.
VECTORS = {"deletion-vectors.enabled": "true"}


def pieces(row_count: int) -> Iterator[pa.Table]:
    random = np.random.default_rng(1)
    for first in range(0, row_count, PIECE_ROWS):
        count = min(PIECE_ROWS, row_count - first)
        yield orders(random, count).set_column(0, "id", pa.array(np.arange(first, first + count)))


def source_for(row_count: int) -> pa.Table:
    """A twentieth as many rows as the table has, in no order. A tenth of them are new."""
    random, count = np.random.default_rng(2), row_count // 20
    old = random.choice(row_count, count - count // 10, replace=False)
    ids = random.permutation(np.concatenate([old, row_count + np.arange(count // 10)]))
    return orders(random, count).set_column(0, "id", pa.array(ids))


class Headrace:
    python = sys.executable

    def __init__(self, options: dict[str, str], primary_keys: tuple[str, ...] = ()) -> None:
        self.settings = {"options": options, "primary_keys": primary_keys}

    def create(self, path: Path, row_count: int) -> None:
        import headrace

        headrace.write(path, pieces(row_count), **self.settings)
        if self.settings["primary_keys"]:
            headrace.open_table(path).compact()

    def open(self, path: Path) -> Any:
        import headrace

        return headrace.open_table(path)

    def delete(self, table: Any) -> None:
        table.delete(where=f"supplier <= {LAST_DELETED_SUPPLIER}")

    def merge(self, table: Any, source: pa.Table) -> None:
        table.merge(source, on="id")

    def read(self, path: Path, columns: list[str]) -> pa.Table:
        return self.open(path).to_arrow(columns)


class Delta:
    python = RIVALS_PYTHON

    def _zstd(self) -> Any:
        import deltalake

        return deltalake.WriterProperties(compression="ZSTD", compression_level=1)

    def create(self, path: Path, row_count: int) -> None:
        import deltalake

        batches = (batch for piece in pieces(row_count) for batch in piece.to_batches(65_536))
        rows = pa.RecordBatchReader.from_batches(next(pieces(1)).schema, batches)
        deltalake.write_deltalake(path, rows, writer_properties=self._zstd())

    def open(self, path: Path) -> Any:
        import deltalake

        return deltalake.DeltaTable(path)

    def delete(self, table: Any) -> None:
        table.delete(f"supplier <= {LAST_DELETED_SUPPLIER}", writer_properties=self._zstd())

    def merge(self, table: Any, source: pa.Table) -> None:
        merger = table.merge(source, "t.id = s.id", "s", "t", writer_properties=self._zstd())
        merger.when_matched_update_all().when_not_matched_insert_all().execute()

    def read(self, path: Path, columns: list[str]) -> pa.Table:
        return self.open(path).to_pyarrow_table(columns=columns)


class Pypaimon:
    """It changes rows only in a table with data evolution, and deletes only by vectors."""

    python = RIVALS_PYTHON

    def _catalog(self, path: Path) -> Any:
        import pypaimon

        return pypaimon.CatalogFactory.create({"warehouse": str(path.parents[1])})

    def create(self, path: Path, row_count: int) -> None:
        import pypaimon

        columns = next(pieces(1)).schema
        schema = pypaimon.Schema.from_pyarrow_schema(columns, options=EVOLVING | VECTORS)
        self._catalog(path).create_table(f"db.{path.name}", schema, False)
        builder = self.open(path).new_batch_write_builder()
        writer = builder.new_write()
        for piece in pieces(row_count):
            writer.write_arrow(piece)
        builder.new_commit().commit(writer.prepare_commit())

    def open(self, path: Path) -> Any:
        return self._catalog(path).get_table(f"db.{path.name}")

    def delete(self, table: Any) -> None:
        builder = table.new_batch_write_builder()
        update = builder.new_update()
        where = update.new_predicate_builder().less_or_equal("supplier", LAST_DELETED_SUPPLIER)
        builder.new_commit().commit(update.delete_by_predicate(where))

    def merge(self, table: Any, source: pa.Table) -> None:
        builder = table.new_batch_write_builder()
        builder.new_commit().commit(builder.new_update().upsert_by_arrow_with_key(source, ["id"]))

    def read(self, path: Path, columns: list[str]) -> pa.Table:
        builder = self.open(path).new_read_builder().with_projection(columns)
        return builder.new_read().to_arrow(builder.new_scan().plan().splits())


EDITORS: dict[str, Any] = {
    "deltalake": Delta(),
    "pypaimon, data evolution and vectors": Pypaimon(),
    "Headrace, append": Headrace({}),
    "Headrace, deletion vectors": Headrace(VECTORS),
    "Headrace, data evolution and vectors": Headrace(EVOLVING | VECTORS),
    "Headrace, primary key": Headrace({"bucket": "4"}, ("id",)),
}


def run_here(name: str, step: str, path: Path, row_count: int) -> Figures:
    editor = EDITORS[name]
    if step == "create":
        editor.create(path, row_count)
        return {}
    arguments = [editor.open(path), *([source_for(row_count)] if step == "merge" else [])]
    figures = timed(lambda: getattr(editor, step)(*arguments))
    rows = editor.read(path, ["id", "part"])
    return figures | {"digest": pc.sum(pc.bit_wise_xor(rows["id"], rows["part"])).as_py()}


def run_apart(name: str, step: str, path: Path, row_count: int) -> Figures:
    call = json.dumps([name, step, str(path), row_count])
    return json.loads(subprocess.check_output([EDITORS[name].python, __file__, "--call", call]))


def measure(name: str, step: str, row_count: int, arguments: argparse.Namespace) -> list[Figures]:
    with tempfile.TemporaryDirectory(dir=arguments.directory) as warehouse:
        base, copy = Path(warehouse, "db.db/base"), Path(warehouse, "db.db/copy")
        base.parent.mkdir()
        run_apart(name, "create", base, row_count)
        runs = []
        for _ in range(arguments.repeats):
            shutil.copytree(base, copy, copy_function=os.link)
            runs.append(run_apart(name, step, copy, row_count))
            shutil.rmtree(copy)
        return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", default="/dev/shm", help="where tables go")
    parser.add_argument("--scale", type=float, default=1, help="of 50 and 20 million rows")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--only", nargs="+", default=[""], help="texts in the names of those to run"
    )
    parser.add_argument("--call", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.call:
        name, step, path, row_count = json.loads(arguments.call)
        print(json.dumps(run_here(name, step, Path(path), row_count)))
        return
    print("| Edit | By | Seconds | Against the first | Added MiB |\n|---|---|---|---|---|")
    for step, row_count in (("delete", 50_000_000), ("merge", 20_000_000)):
        first_seconds, digests = None, set()
        for name in (name for name in EDITORS if any(text in name for text in arguments.only)):
            runs = measure(name, step, int(row_count * arguments.scale), arguments)
            seconds = statistics.median(run["wall"] for run in runs)
            first_seconds = first_seconds or seconds
            memory = max(run["memory"] for run in runs)
            cells = f"{seconds:.2f} | {first_seconds / seconds:.1f}x | {memory:.0f}"
            print(f"| {step} | {name} | {cells} |", flush=True)
            digests |= {run["digest"] for run in runs}
        if len(digests) != 1:
            sys.exit(f"the tables differ after the {step}")


if __name__ == "__main__":
    main()
