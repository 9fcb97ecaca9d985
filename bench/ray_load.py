"""Writes the same Ray dataset through Headrace and pypaimon, in turns, and prints the medians.

Every run has a fresh cluster of two nodes with one CPU each. The dataset is in the object store,
and a small load has made the workers import the library, before the clock starts.
"""

import argparse
import importlib
import json
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from places import RIVALS_PYTHON, ROOT
from workloads import WORKLOADS

PYTHONS = {"headrace": sys.executable, "pypaimon": RIVALS_PYTHON}
LOADS = {"append": WORKLOADS["append"], "keyed": replace(WORKLOADS["upsert"], rows=1_000_000)}
BLOCK_COUNT = 8

local_cluster = runpy.run_path(ROOT / "tests/interop/peers/ray_cluster.py")["local_cluster"]


def measure(name: str, library_name: str, directory: str) -> dict[str, float]:
    import ray.data

    load, library = LOADS[name], importlib.import_module(library_name)
    write_paimon = importlib.import_module(f"{library_name}.ray").write_paimon
    # Without this, pypaimon refuses a table with a primary key.
    settings = {"hash_fixed_precluster": "map_groups"} if load.primary_keys else {}

    def timed(row_count: int) -> dict[str, float]:
        data, size = load.make(np.random.default_rng(1), row_count), row_count // BLOCK_COUNT
        blocks = [data.take(np.arange(at, at + size)) for at in range(0, row_count, size)]
        dataset = ray.data.from_arrow(blocks).materialize()
        with tempfile.TemporaryDirectory(dir=directory) as warehouse:
            load.create_table(library, warehouse, data.schema, {})
            start = time.perf_counter()
            write_paimon(dataset, "db.t", {"warehouse": warehouse}, concurrency=2, **settings)
            wall = time.perf_counter() - start
            sizes = [file.stat().st_size for file in Path(warehouse).rglob("data-*")]
            return {"wall": wall, "stored": sum(sizes) / 2**20}

    timed(8_000)
    return timed(load.rows)


def compare(name: str, directory: str, repeats: int) -> str:
    def run(library: str) -> dict[str, float]:
        command = [PYTHONS[library], __file__, name, "--directory", directory, "--only", library]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return json.loads(done.stdout.splitlines()[-1])

    pairs = [(run("headrace"), run("pypaimon")) for _ in range(repeats)]
    speedup = statistics.median(peer["wall"] / ours["wall"] for ours, peer in pairs)
    lines = []
    for writer, side, ratio in [("pypaimon", 1, 1), ("Headrace", 0, speedup)]:
        wall, stored = (
            statistics.median(pair[side][key] for pair in pairs) for key in ("wall", "stored")
        )
        figures = f"{ratio:.1f}x | {wall:.2f} | {stored:.2f}"
        lines.append(f"| {name} | {LOADS[name].rows:,} | {writer} | {figures} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="*", default=LOADS, help=", ".join(LOADS))
    parser.add_argument("--directory", default="/dev/shm", help="where tables go")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=PYTHONS, help="one run of that library, as JSON")
    arguments = parser.parse_args()
    if arguments.only is not None:
        with local_cluster(node_count=2, cpus_per_node=1, store_bytes=2 << 30):
            for name in arguments.loads:
                print(json.dumps(measure(name, arguments.only, arguments.directory)))
        return
    print("| Load | Rows | Writer | Speed-up | Wall s | Stored MiB |\n|---|---|---|---|---|---|")
    for name in arguments.loads:
        print(compare(name, arguments.directory, arguments.repeats), flush=True)


if __name__ == "__main__":
    main()
