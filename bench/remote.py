"""Times commits and large loads on an S3 server that answers late, beside pypaimon."""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from distant_store import DistantStore
from places import RIVALS_PYTHON, ROOT
from timing import timed
from workloads import EVOLVING, in_batches, large_blobs, orders, upserts

PYTHONS = {"headrace": sys.executable, "pypaimon": RIVALS_PYTHON}


@dataclass(frozen=True)
class Case:
    make: Callable[[np.random.Generator, int], pa.Table]
    rows: int
    commits: int = 1
    primary_keys: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)


CASES = {
    "One row": Case(orders, 40, commits=40),
    "One row, by key": Case(upserts, 40, 40, ["id"], {"bucket": "1"}),
    "1 GiB of order lines": Case(orders, 8_500_000),
    "1 GiB of blobs": Case(large_blobs, 2048, options=EVOLVING),
}


def write(library_name: str, case: Case, catalog_options: dict[str, str]) -> dict[str, float]:
    """The table has one commit before the clock starts, and one handle makes them all."""
    library = importlib.import_module(library_name)
    data = case.make(np.random.default_rng(1), case.rows)
    catalog = library.CatalogFactory.create(catalog_options)
    catalog.create_database("db", True)
    schema = library.Schema.from_pyarrow_schema(
        data.schema, primary_keys=case.primary_keys, options=case.options
    )
    catalog.create_table("db.t", schema, False)
    table = catalog.get_table("db.t")
    in_batches(library, table, data.slice(0, 1))()

    def commit_all() -> None:
        size = case.rows // case.commits
        for start in range(0, case.rows, size):
            in_batches(library, table, data.slice(start, size))()

    start = time.time()
    return {"start": start, **timed(commit_all)}


def measure(library: str, name: str, delay_seconds: float, directory: str) -> dict[str, float]:
    sys.path.insert(0, str(ROOT / "tests"))
    minio_peer = importlib.import_module("interop.peers.minio")
    with (
        tempfile.TemporaryDirectory(dir=directory) as scratch,
        minio_peer.Minio(Path(scratch)) as minio,
        DistantStore(int(minio.address.rpartition(":")[2]), delay_seconds) as store,
    ):
        minio.call("PUT", "/bench")
        options = minio.options | {"s3.endpoint": store.url, "warehouse": "s3://bench/lake"}
        command = [PYTHONS[library], __file__, "--write", library, name, json.dumps(options)]
        environment = os.environ | {"AWS_EC2_METADATA_DISABLED": "true"}
        figures = json.loads(subprocess.check_output(command, env=environment))
        store.shutdown()
    requests = sum(moment >= figures["start"] for moment in store.response_times)
    commits = CASES[name].commits
    return figures | {"wall": figures["wall"] / commits, "requests": requests / commits}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay-ms", type=float, default=30)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--directory", default="/dev/shm", help="where the server keeps its data")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--write", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        library, name, options = arguments.write
        print(json.dumps(write(library, CASES[name], json.loads(options))))
        return

    print("| Commit of | Writer | Speed-up | Wall s | Requests | Added MiB |")
    print("|---|---|---|---|---|---|")
    for name in arguments.cases:
        runs: dict[str, list[dict[str, float]]] = {library: [] for library in PYTHONS}
        for library in list(PYTHONS) * arguments.repeats:
            runs[library].append(
                measure(library, name, arguments.delay_ms / 1000, arguments.directory)
            )
        ours, theirs = (
            {key: statistics.median(run[key] for run in of_one) for key in of_one[0]}
            for of_one in runs.values()
        )
        for writer, run in [("pypaimon", theirs), ("Headrace", ours)]:
            print(
                f"| {name} | {writer} | {theirs['wall'] / run['wall']:.1f}x | {run['wall']:.2f} "
                f"| {run['requests']:.0f} | {run['memory']:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
