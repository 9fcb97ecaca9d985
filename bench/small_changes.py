"""Shows whether a small commit costs more in a large table than in a small one."""

import argparse
import multiprocessing
import statistics
import tempfile
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
from timing import Figures, timed

import headrace

COMMITS = 9


def rows_of(ids: np.ndarray, part_count: int = 1) -> pa.Table:
    return pa.table({"id": ids, "part": ids % part_count, "v": ids})


def fill_with_keys(table: str, count: int) -> None:
    headrace.write(table, rows_of(np.arange(count)), primary_keys=["id"])


def fill_with_partitions(table: str, count: int) -> None:
    rows = rows_of(np.arange(count), count)
    headrace.write(table, rows, primary_keys=["part", "id"], partition_keys=["part"])


def ten_keys(random: np.random.Generator, count: int) -> pa.Table:
    """About half of them are new."""
    return rows_of(random.integers(0, 2 * count, 10))


def one_row(random: np.random.Generator, count: int) -> pa.Table:
    return rows_of(random.integers(0, 2 * count, 1), count)


CASES = {
    "Ten rows, by keys in dynamic buckets": (fill_with_keys, ten_keys, (10_000, 10_000_000)),
    "One row, by partitions": (fill_with_partitions, one_row, (10, 10_000)),
}


def commit_some(table: str, change: Callable[..., pa.Table], count: int) -> Figures:
    """Each commit opens the table anew."""
    random = np.random.default_rng(1)
    runs = [timed(partial(headrace.write, table, change(random, count))) for _ in range(COMMITS)]
    return {
        "wall": statistics.median(run["wall"] for run in runs),
        "memory": max(run["memory"] for run in runs),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", default="/dev/shm", help="where tables go")
    directory = parser.parse_args().directory
    print("| Commit | In a table of | Median ms | Added MiB |\n|---|---|---|---|")
    for name, (fill, change, counts) in CASES.items():
        for count in counts:
            with tempfile.TemporaryDirectory(dir=directory) as table:
                fill(table, count)
                with multiprocessing.get_context("spawn").Pool(1) as fresh:
                    cost = fresh.apply(commit_some, (table, change, count))
            print(f"| {name} | {count:,} | {cost['wall'] * 1000:.0f} | {cost['memory']:.0f} |")


if __name__ == "__main__":
    main()
