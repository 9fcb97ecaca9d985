"""Makes one timed write with one writer, in this process, and prints its figures as JSON.

The clock covers opening the writer to the end of the commit. The input is in memory before it.
"""

import argparse
import importlib
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa
from places import PEERS, ROOT
from timing import Figures, timed, timed_with_serial_share
from workloads import WORKLOADS, Workload

NATIVE = {"write.native.enabled": "true", "commit.native.enabled": "true"}
PAGE_BYTES = 1 << 20


def planned(
    library_name: str, workload: Workload, data: pa.Table, warehouse: str, options: dict[str, str]
) -> Callable[[], None]:
    library = importlib.import_module(library_name)
    table = workload.create_table(library, warehouse, data.schema, options)
    return workload.plan(library, table, data)


def with_python(workload: Workload, data: pa.Table, warehouse: str) -> Figures:
    return timed(planned("pypaimon", workload, data, warehouse, {}))


def with_headrace(workload: Workload, data: pa.Table, warehouse: str) -> Figures:
    return timed_with_serial_share(planned("headrace", workload, data, warehouse, {}))


def with_rust(workload: Workload, data: pa.Table, warehouse: str) -> Figures:
    """pypaimon falls back to its Python writer in silence, so that writer is made to fail.

    Its Python code still commits: the Rust committer takes only REST catalogs.
    """

    def refuse(*_args: Any, **_kwargs: Any) -> None:
        raise SystemExit("pypaimon did not take its Rust writer")

    importlib.import_module("pypaimon.write.table_write").BatchTableWrite.__init__ = refuse
    # pypaimon describes a VECTOR with a member that its Rust writer refuses.
    vector = importlib.import_module("pypaimon.schema.data_types").VectorType
    describe = vector.to_dict
    vector.to_dict = lambda self: {k: v for k, v in describe(self).items() if k != "nullable"}
    for module in ("pypaimon_rust.datafusion", "pypaimon.write.native_write"):
        importlib.import_module(module)  # Or the first write would, with the clock running.
    return timed(planned("pypaimon", workload, data, warehouse, NATIVE))


def with_delta(_workload: Workload, data: pa.Table, warehouse: str) -> Figures:
    import deltalake

    zstd = deltalake.WriterProperties(compression="ZSTD", compression_level=1)
    batches = pa.Table.from_batches(data.to_batches(max_chunksize=65_536))
    return timed(lambda: deltalake.write_deltalake(warehouse, batches, writer_properties=zstd))


def with_polars(_workload: Workload, data: pa.Table, warehouse: str) -> Figures:
    import polars as pl

    frame = pl.DataFrame(data)
    path = f"{warehouse}/bare.parquet"
    return timed(lambda: frame.write_parquet(path, compression="zstd", compression_level=1))


def with_duckdb(_workload: Workload, data: pa.Table, warehouse: str) -> Figures:
    import duckdb

    threads = len(os.sched_getaffinity(0))
    connection = duckdb.connect(config={"threads": threads})
    connection.execute("SET enable_progress_bar = false")
    connection.register("input", pa.Table.from_batches(data.to_batches(max_chunksize=65_536)))
    copy = "COPY input TO ? (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1)"
    return timed(lambda: connection.execute(copy, [f"{warehouse}/bare.parquet"]))


def with_java(workload: Workload, data: pa.Table, warehouse: str) -> Figures:
    import headrace

    with tempfile.TemporaryDirectory(dir=Path(warehouse).parent) as scratch:
        headrace.write(f"{scratch}/db.db/input", data)
        for place in (scratch, warehouse):
            workload.create_table(headrace, place, data.schema, {})
        tables = [f"{scratch}/db.db/input", f"{scratch}/db.db/t", f"{warehouse}/db.db/t"]
        java = [
            "java",
            "-Xms6g",
            "-Xmx6g",
            "-cp",
            f"{PEERS}/java-2.1.0/lib/*",
            ROOT / "bench/Speed.java",
        ]
        return json.loads(subprocess.check_output([*java, *tables]))


def floor(workload: Workload, data: pa.Table, warehouse: str) -> Figures:
    """Only compresses, writes and syncs what Headrace's files hold once they are encoded."""
    pieces_by_file = []
    with tempfile.TemporaryDirectory(dir=Path(warehouse).parent) as scratch:
        no_codec = "null" if workload.file_format == "avro" else "none"
        planned("headrace", workload, data, scratch, {"file.compression": no_codec})()
        for number, file in enumerate(path for path in Path(scratch).rglob("*") if path.is_file()):
            content = memoryview(file.read_bytes())
            compresses = file.name.startswith("data-") and file.suffix != ".blob"
            starts = range(0, len(content), PAGE_BYTES)
            target = Path(warehouse, str(number))
            pieces_by_file.append(
                [(target, content[at : at + PAGE_BYTES], compresses) for at in starts]
            )

    def store(target: Path, piece: memoryview, compresses: bool) -> None:
        with target.open("ab", buffering=0) as file:
            file.write(pa.Codec("zstd", 1).compress(piece) if compresses else piece)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)  # Starts the disk.

    def sync(target: Path) -> None:
        with target.open("rb") as file:
            os.fsync(file)

    def work() -> None:
        # Files take turns, since writes to one file wait for each other.
        pieces = filter(None, chain.from_iterable(zip_longest(*pieces_by_file)))
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda piece: store(*piece), pieces))
            list(pool.map(sync, Path(warehouse).iterdir()))

    return timed(work)


WRITERS: dict[str, Callable[[Workload, pa.Table, str], Figures]] = {
    "headrace": with_headrace,
    "python": with_python,
    "rust": with_rust,
    "java": with_java,
    "deltalake": with_delta,
    "polars": with_polars,
    "duckdb": with_duckdb,
    "floor": floor,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("writer", choices=WRITERS)
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("input", help="an Arrow file")
    parser.add_argument("warehouse", help="an empty directory")
    arguments = parser.parse_args()
    data = pa.ipc.open_file(pa.OSFile(arguments.input)).read_all()
    write = WRITERS[arguments.writer]
    print(json.dumps(write(WORKLOADS[arguments.workload], data, arguments.warehouse)))


if __name__ == "__main__":
    main()
