"""Shows whether a commit gets slower as the table's history grows.

Each commit appends a hundred rows, and is timed from opening its writer. The mean includes the
few commits that merge manifests, which the median leaves out.
"""

import argparse
import statistics
import tempfile
import time

import numpy as np
from workloads import create_table, in_batches, orders

import headrace

EARLY_SNAPSHOT = 50


def commit_millis(count: int, directory: str) -> list[float]:
    data = orders(np.random.default_rng(1), 100)
    with tempfile.TemporaryDirectory(dir=directory) as warehouse:
        commit = in_batches(headrace, create_table(headrace, warehouse, data.schema), data)
        times = []
        for _ in range(count):
            start = time.perf_counter()
            commit()
            times.append((time.perf_counter() - start) * 1000)
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", default="/dev/shm", help="where the table goes")
    parser.add_argument("--snapshot", type=int, default=5_000, help="the later of the two")
    arguments = parser.parse_args()
    if arguments.snapshot < EARLY_SNAPSHOT:
        parser.error(f"--snapshot must be at least {EARLY_SNAPSHOT}")

    reach = 45  # Each way, so that a window spans about three rounds of merging.
    times = commit_millis(arguments.snapshot + reach, arguments.directory)
    early, late = (times[id_ - reach : id_ + reach] for id_ in (EARLY_SNAPSHOT, arguments.snapshot))
    print(
        f"| Commit | Snapshot {EARLY_SNAPSHOT}, ms | Snapshot {arguments.snapshot:,}, ms | Ratio |"
    )
    print("|---|---|---|---|")
    for average in (statistics.median, statistics.mean):
        before, after = average(early), average(late)
        print(f"| {average.__name__} | {before:.2f} | {after:.2f} | {after / before:.2f} |")


if __name__ == "__main__":
    main()
