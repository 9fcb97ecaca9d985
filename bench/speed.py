"""Writes the same data through Headrace and pypaimon, in turns, and prints the medians.

Every run is a fresh process. The clock covers opening the writer to the end of the commit.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from workloads import WORKLOADS, added_peak_mib, create_table

XDG_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
PEERS = Path(os.environ.get("HEADRACE_CACHE", XDG_CACHE / "headrace")) / "peers"
PYTHONS = {"headrace": sys.executable, "pypaimon": PEERS / "pypaimon/bin/python"}


def measure(name: str, library_name: str, directory: str) -> dict[str, float]:
    workload, library = WORKLOADS[name], importlib.import_module(library_name)
    data = workload.make(np.random.default_rng(1), workload.rows)
    with tempfile.TemporaryDirectory(dir=directory) as warehouse:
        table = create_table(
            library,
            warehouse,
            data.schema,
            partition_keys=list(workload.partition_keys),
            primary_keys=list(workload.primary_keys),
            options={"file.format": workload.file_format} | workload.options,
        )
        write = workload.plan(library, table, data)
        figures = {}

        def timed() -> None:
            wall, cpu = time.perf_counter(), time.process_time()
            write()
            figures.update(wall=time.perf_counter() - wall, cpu=time.process_time() - cpu)

        figures["memory"] = added_peak_mib(timed)
        files = [file for file in Path(warehouse).rglob("*") if file.is_file()]
        return {**figures, "stored": sum(file.stat().st_size for file in files) / 2**20}


def compare(name: str, directory: str, repeats: int) -> str:
    def run(library: str) -> dict[str, float]:
        command = [PYTHONS[library], __file__, name, "--directory", directory, "--only", library]
        return json.loads(subprocess.check_output(command))

    pairs = [(run("headrace"), run("pypaimon")) for _ in range(repeats)]
    speedup = statistics.median(peer["wall"] / ours["wall"] for ours, peer in pairs)
    cells = [
        " / ".join(
            f"{statistics.median(run[key] for run in side):.{digits}f}"
            for side in zip(*pairs, strict=True)
        )
        for key, digits in (("wall", 2), ("cpu", 2), ("memory", 0), ("stored", 2))
    ]
    return f"| {name} | {speedup:.1f}x | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS, help=", ".join(WORKLOADS))
    parser.add_argument("--directory", default="/dev/shm", help="where tables go")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", choices=PYTHONS, help="one run of that library, as JSON")
    arguments = parser.parse_args()
    if arguments.only is None:
        print("| Workload | Speed-up | Wall s | CPU s | Added MiB | Stored MiB |")
        print("|---|---|---|---|---|---|")
    for name in arguments.workloads:
        if arguments.only is None:
            print(compare(name, arguments.directory, arguments.repeats), flush=True)
        else:
            print(json.dumps(measure(name, arguments.only, arguments.directory)))


if __name__ == "__main__":
    main()
