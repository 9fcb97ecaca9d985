"""Times upserts into a table with deletion vectors and a lookup changelog, beside warm Java.

Both start from copies of one table, and must leave the same rows and as long a changelog.
"""

import argparse
import json
import multiprocessing
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from places import PEERS, ROOT
from timing import Figures, timed
from workloads import orders

import headrace

BUDGET_MIB = 256  # The default of `write-buffer-size`.
OPTIONS = {"bucket": "4", "deletion-vectors.enabled": "true", "changelog-producer": "lookup"}


def make_tables(scratch: Path, size: argparse.Namespace) -> None:
    """`base` is the table to start from, and `input` has a snapshot for each commit."""
    random, row_count = np.random.default_rng(1), size.rows

    def rows_with(ids: np.ndarray) -> pa.Table:
        rows = orders(random, len(ids)).select(range(size.columns))
        return rows.set_column(rows.column_names.index("id"), "id", pa.array(ids))

    pieces = np.array_split(np.arange(row_count), max(1, row_count // 1_000_000))
    headrace.write(
        scratch / "db.db/base", map(rows_with, pieces), primary_keys=["id"], options=OPTIONS
    )
    for _ in range(size.commits):
        headrace.write(
            scratch / "db.db/input", rows_with(random.integers(0, row_count, size.upserts))
        )


def copy_of_base(scratch: Path, name: str) -> Path:
    shutil.rmtree(scratch / "db.db" / name, ignore_errors=True)
    return Path(shutil.copytree(scratch / "db.db/base", scratch / "db.db" / name))


def upsert_with_headrace(scratch: Path, upsert_count: int) -> Figures:
    table, rows = (
        copy_of_base(scratch, "headrace"),
        headrace.open_table(scratch / "db.db/input").to_arrow(),
    )

    def commit_all() -> None:
        for start in range(0, rows.num_rows, upsert_count):
            headrace.write(table, rows.slice(start, upsert_count))

    return timed(commit_all)


def upsert_with_java(scratch: Path) -> Figures:
    tables = [scratch / "db.db/input", copy_of_base(scratch, "warm"), copy_of_base(scratch, "java")]
    java = ["java", "-Xms4g", "-Xmx4g", "-cp", f"{PEERS}/java-2.1.0/lib/*"]
    return json.loads(
        subprocess.check_output([*java, ROOT / "bench/LookupSpeed.java", *tables, scratch])
    )


def outcome_of(table: Path) -> tuple[int, pa.Table]:
    """The length of the changelog, and the rows of the first million keys."""
    snapshots = [json.loads(file.read_bytes()) for file in table.glob("snapshot/snapshot-*")]
    builder = headrace.open_table(table).new_read_builder()
    builder.with_filter(builder.new_predicate_builder().less_than("id", 1_000_000))
    rows = builder.new_read().to_arrow(builder.new_scan().plan().splits()).sort_by("id")
    return sum(snapshot.get("changelogRecordCount") or 0 for snapshot in snapshots), rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", default="/dev/shm", help="where tables go")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--columns", type=int, default=13, help="the first of the order lines' 13")
    parser.add_argument("--commits", type=int, default=20)
    parser.add_argument("--upserts", type=int, default=100_000, help="in each commit")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    ours, javas = [], []
    with tempfile.TemporaryDirectory(dir=arguments.directory) as directory:
        scratch = Path(directory)
        make_tables(scratch, arguments)
        for _ in range(arguments.repeats):
            with multiprocessing.get_context("spawn").Pool(1) as fresh:
                ours.append(fresh.apply(upsert_with_headrace, (scratch, arguments.upserts)))
            javas.append(upsert_with_java(scratch))
        if outcome_of(scratch / "db.db/headrace") != outcome_of(scratch / "db.db/java"):
            sys.exit("the two tables differ")

    ratio = statistics.median(j["wall"] / o["wall"] for o, j in zip(ours, javas, strict=True))
    our_seconds, java_seconds = (statistics.median(r["wall"] for r in rs) for rs in (ours, javas))
    memory = max(run["memory"] for run in ours)
    print("| Headrace, s | Java, s | Ratio | Added MiB | Of the budget |\n|---|---|---|---|---|")
    print(
        f"| {our_seconds:.1f} | {java_seconds:.1f} | {ratio:.2f}x | {memory:.0f} "
        f"| {memory / BUDGET_MIB:.2f} |"
    )


if __name__ == "__main__":
    main()
