"""Writes the same data through Headrace and the other writers, in turns, and prints the medians.

Every run is a fresh process of `writers.py`, and every table is checked afterwards.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from places import RIVALS_PYTHON, ROOT
from timing import Figures
from workloads import WORKLOADS
from writers import WRITERS

import headrace

RIVALS = ("python", "rust", "deltalake")
ONLY_FOR = {
    # pypaimon's Rust writer has only Parquet.
    "rust": [name for name, load in WORKLOADS.items() if load.file_format == "parquet"],
    "java": ["append", "upsert"],
    "deltalake": ["append"],
    "polars": ["append", "lineitem"],
    "duckdb": ["append", "lineitem"],
}
WRITE_NO_PAIMON = ("deltalake", "polars", "duckdb")
#: The title of each figure's table, and its digits after the point.
FIGURES = {
    "wall": ("Wall s", 3),
    "cpu": ("CPU s", 2),
    "serial": ("Percent of the CPU time that only one thread can do", 1),
    "memory": ("Added peak MiB", 0),
    "stored": ("Stored MiB", 2),
}

Runs = dict[str, list[Figures]]


def check(writer: str, name: str, warehouse: str, row_count: int) -> None:
    """A writer that left out rows, the codec or the layout would have done less work."""
    footers = [pq.read_metadata(file) for file in Path(warehouse).rglob("*.parquet")]
    if writer in WRITE_NO_PAIMON:
        found = sum(footer.num_rows for footer in footers)
    else:
        table = headrace.open_table(f"{warehouse}/db.db/t")
        found = table.to_arrow(columns=table.field_names[:1]).num_rows
    if found != row_count:
        sys.exit(f"{writer} wrote {found} rows of {name}, not {row_count}")
    if any(footer.row_group(0).column(0).compression != "ZSTD" for footer in footers):
        sys.exit(f"{writer} did not use zstd for {name}")
    if name == "shredding" and footers[0].num_columns < 200:
        sys.exit(f"{writer} did not shred")


def run_once(writer: str, name: str, source: str, row_count: int, directory: str) -> Figures:
    python = RIVALS_PYTHON if writer in RIVALS else sys.executable
    warehouse = tempfile.mkdtemp(dir=directory)
    os.sync()  # Or this run might wait for what the last one left unsynced.
    command = [python, ROOT / "bench/writers.py", writer, name, source, warehouse]
    figures = json.loads(subprocess.check_output(command))
    if writer != "floor":
        check(writer, name, warehouse, row_count)
    files = [file for file in Path(warehouse).rglob("*") if file.is_file()]
    stored_mib = sum(file.stat().st_size for file in files) / 2**20
    # Small files stay, since ext4 is slow to make new ones just after many were deleted.
    for file in files:
        if file.stat().st_size > 2**20:
            file.unlink()
    return {**figures, "stored": stored_mib}


def run_all(name: str, writers: list[str], repeats: int, directory: str) -> Runs:
    workload = WORKLOADS[name]
    data = workload.make(np.random.default_rng(1), workload.rows)
    row_count = pc.count_distinct(data["id"]).as_py() if workload.primary_keys else data.num_rows
    runs: Runs = {writer: [] for writer in writers if name in ONLY_FOR.get(writer, WORKLOADS)}
    with (
        tempfile.NamedTemporaryFile(dir="/dev/shm") as source,
        tempfile.TemporaryDirectory(dir=directory) as scratch,
    ):
        with pa.ipc.new_file(source.name, data.schema) as file:
            file.write_table(data)
        for _ in range(repeats):
            for writer, results in runs.items():
                results.append(run_once(writer, name, source.name, row_count, scratch))
    return runs


def ratio_of(writer: str, runs: Runs) -> str:
    """How many times as fast as the writer Headrace is, or as slow as the floor."""
    if writer not in runs:
        return ""
    pairs = zip(runs["headrace"], runs[writer], strict=True)
    ratio = statistics.median(theirs["wall"] / ours["wall"] for ours, theirs in pairs)
    ratio = 1 / ratio if writer == "floor" else ratio
    return f"{ratio:.{2 if ratio < 10 else 1}f}x"


def figure_of(key: str, digits: int, writer: str, runs: Runs) -> str:
    values = [run[key] for run in runs.get(writer, []) if key in run]
    return f"{statistics.median(values):.{digits}f}" if values else ""


def print_table(
    writers: list[str], results: dict[str, Runs], cell_of: Callable[[str, Runs], str]
) -> None:
    print(f"\n| Workload | {' | '.join(writers)} |\n|---|{'---|' * len(writers)}")
    for name, runs in results.items():
        print(f"| {name} | {' | '.join(cell_of(writer, runs) for writer in writers)} |")


def main() -> None:
    others = [writer for writer in WRITERS if writer != "headrace"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS, help=", ".join(WORKLOADS))
    parser.add_argument("--beside", nargs="*", choices=others, default=others)
    parser.add_argument("--directory", default="/dev/shm", help="where tables go")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--one-core", action="store_true", help="hold every writer to one core")
    parser.add_argument("--threads", help="how many Headrace has, whatever the cores")
    arguments = parser.parse_args()
    if arguments.threads:
        os.environ.update(HEADRACE_THREADS=arguments.threads)
    if arguments.one_core:
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        os.environ.update(HEADRACE_THREADS="1", OMP_NUM_THREADS="1")

    writers = ["headrace", *arguments.beside]
    results = {}
    for name in arguments.workloads:
        print(name, file=sys.stderr)
        results[name] = run_all(name, writers, arguments.repeats, arguments.directory)
    print_table(arguments.beside, results, ratio_of)
    for key, (title, digits) in FIGURES.items():
        print(f"\n{title}")
        print_table(writers, results, partial(figure_of, key, digits))


if __name__ == "__main__":
    main()
