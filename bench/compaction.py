"""Times a full compaction of order lines with a primary key, beside warm Java.

Both start from copies of one table, whose buckets have sorted runs that all overlap. Both must
leave the same rows, and no other record.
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
from timing import Figures, timed_with_serial_share
from workloads import orders

import headrace

WARM_UP_ROUNDS = 2


def make_table(table: Path, size: argparse.Namespace) -> None:
    """A commit for each run. Ids are drawn from twice as many, so that a fifth replace others."""
    random = np.random.default_rng(1)
    options = {"bucket": str(size.buckets), "write-only": "true"}
    for _ in range(size.runs):
        ids = pa.array(random.integers(0, 2 * size.rows, size.rows // size.runs))
        rows = orders(random, len(ids)).set_column(0, "id", ids)
        headrace.write(table, rows, primary_keys=["id"], options=options)


def copy_of(table: Path, name: str) -> Path:
    shutil.rmtree(table.with_name(name), ignore_errors=True)
    return Path(shutil.copytree(table, table.with_name(name)))


def compact_with_headrace(table: Path) -> Figures:
    def compact() -> None:
        headrace.open_table(table).compact()

    return timed_with_serial_share(compact)


def compact_with_java(base: Path) -> Figures:
    tables = [copy_of(base, f"warm{number}") for number in range(WARM_UP_ROUNDS)]
    java = ["java", "-Xms4g", "-Xmx4g", "-cp", f"{PEERS}/java-2.1.0/lib/*"]
    command = [*java, ROOT / "bench/CompactionSpeed.java", *tables, copy_of(base, "java")]
    return json.loads(subprocess.check_output(command))


def check(base: Path, compacted: Path) -> None:
    expected, found = (
        headrace.open_table(table).to_arrow().sort_by("id") for table in (base, compacted)
    )
    latest = (compacted / "snapshot/LATEST").read_text()
    snapshot = json.loads((compacted / f"snapshot/snapshot-{latest}").read_bytes())
    if found != expected or snapshot["totalRecordCount"] != expected.num_rows:
        sys.exit(f"{compacted.name} did not leave just the table's rows")


def written_mib(base: Path, compacted: Path) -> float:
    new, old = (
        sum(file.stat().st_size for file in table.glob("bucket-*/*")) for table in (compacted, base)
    )
    return (new - old) / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", default="/dev/shm", help="where tables go")
    parser.add_argument("--rows", type=int, default=3_000_000, help="in all runs together")
    parser.add_argument("--runs", type=int, default=5, help="in each bucket")
    parser.add_argument("--buckets", type=int, default=4)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()

    ours, javas = [], []
    with tempfile.TemporaryDirectory(dir=arguments.directory) as directory:
        base = Path(directory, "db.db/base")
        make_table(base, arguments)
        for _ in range(arguments.repeats):
            with multiprocessing.get_context("spawn").Pool(1) as fresh:
                ours.append(fresh.apply(compact_with_headrace, (copy_of(base, "headrace"),)))
            javas.append(compact_with_java(base))
        tables = [base.with_name(name) for name in ("headrace", "java")]
        for table in tables:
            check(base, table)
        our_mib, java_mib = (written_mib(base, table) for table in tables)

    ratio = statistics.median(j["wall"] / o["wall"] for o, j in zip(ours, javas, strict=True))
    our_seconds, java_seconds = (statistics.median(r["wall"] for r in rs) for rs in (ours, javas))
    memory = max(run["memory"] for run in ours)
    serial = statistics.median(run["serial"] for run in ours)
    print("| Compactor | Speed-up | Wall s | Written MiB | Added MiB | Serial % |")
    print("|---|---|---|---|---|---|")
    print(f"| Java | | {java_seconds:.2f} | {java_mib:.1f} | | |")
    print(
        f"| Headrace | {ratio:.2f}x | {our_seconds:.2f} | {our_mib:.1f} | {memory:.0f} "
        f"| {serial:.0f} |"
    )


if __name__ == "__main__":
    main()
