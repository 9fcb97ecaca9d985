"""Loads one large text file, and has DuckDB copy it to Parquet with the same codec and level.

The writers take turns, and every run is a fresh process. It prints the medians, in a table for
CSV and one for JSON Lines.
"""

import argparse
import multiprocessing
import shutil
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv
from timing import Figures, timed, timed_with_serial_share
from workloads import orders

import headrace

MIB = 2**20
FORMATS = {"csv": "CSV", "jsonl": "JSON Lines"}
WRITERS = ("DuckDB", "Headrace, new table", "Headrace, existing table")
#: The heading of each figure's column, and its digits after the point.
COLUMNS = {
    "wall": ("Wall s", 2),
    "cpu": ("CPU s", 2),
    "memory": ("Added MiB", 0),
    "stored": ("Stored MiB", 0),
    "serial": ("Serial %", 0),
}


def save(rows: pa.Table, path: Path, has_header: bool) -> None:
    if path.suffix == ".csv":
        csv.write_csv(rows, path, csv.WriteOptions(include_header=has_header))
    else:
        # DuckDB cannot read its own spelling back, which leaves out a fraction of zero.
        spelling = "TIMESTAMPFORMAT '%Y-%m-%d %H:%M:%S.%f'"
        duckdb.from_arrow(rows).query("rows", f"COPY rows TO '{path}' (FORMAT json, {spelling})")


def generate(path: Path, size_mib: int) -> int:
    """Writes order lines until the file has that size, and returns how many."""
    random = np.random.default_rng(1)
    part = path.with_stem("part")
    row_count = 0
    with path.open("wb") as file:
        while file.tell() < size_mib * MIB:
            rows = orders(random, 100_000)
            save(rows, part, has_header=row_count == 0)
            with part.open("rb") as text:
                shutil.copyfileobj(text, file)
            row_count += rows.num_rows
    return row_count


def copy_with_duckdb(source: Path, target: str) -> None:
    duckdb.sql("SET enable_progress_bar = false")
    duckdb.sql(
        f"COPY (FROM '{source}') TO '{target}/out.parquet' (COMPRESSION zstd, COMPRESSION_LEVEL 1)"
    )


def measure(writer: str, source: Path, row_count: int) -> Figures:
    with tempfile.TemporaryDirectory(dir=source.parent) as target:
        if writer.endswith("existing table"):
            headrace.write(target, orders(np.random.default_rng(1), 1).slice(0, 0))

        if writer == "DuckDB":
            figures = timed(lambda: copy_with_duckdb(source, target))
        else:
            figures = timed_with_serial_share(lambda: headrace.write_files(target, source))
        stored_count = sum(pq.read_metadata(p).num_rows for p in Path(target).rglob("*.parquet"))
        if stored_count != row_count:
            raise RuntimeError(f"{writer} stored {stored_count} rows of {row_count}")
        return figures | {"stored": sum(p.stat().st_size for p in Path(target).rglob("*")) / MIB}


def report(title: str, rounds: list[list[Figures]]) -> None:
    print(f"| {title} | Speed-up | {' | '.join(heading for heading, _ in COLUMNS.values())} |")
    print("|---|---|" + "---|" * len(COLUMNS))
    for writer, runs in zip(WRITERS, zip(*rounds, strict=True), strict=True):
        speed_up = statistics.median(
            rival["wall"] / run["wall"] for (rival, *_), run in zip(rounds, runs, strict=True)
        )
        cells = (
            f"{statistics.median(run[key] for run in runs):.{digits}f}" if key in runs[0] else ""
            for key, (_, digits) in COLUMNS.items()
        )
        print(f"| {writer} | {speed_up:.2f}x | {' | '.join(cells)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    parser.add_argument("--mib", type=int, default=1024)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--directory", default="/dev/shm")
    arguments = parser.parse_args()
    spawn = multiprocessing.get_context("spawn")
    for extension in arguments.formats:
        with (
            tempfile.TemporaryDirectory(dir=arguments.directory) as scratch,
            ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh,
        ):
            source = Path(scratch) / f"orders.{extension}"
            row_count = generate(source, arguments.mib)
            rounds = [
                [fresh.submit(measure, writer, source, row_count).result() for writer in WRITERS]
                for _ in range(arguments.repeats)
            ]
        report(FORMATS[extension], rounds)


if __name__ == "__main__":
    main()
