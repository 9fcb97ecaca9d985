"""Lets processes commit to one table for a while, and counts the commits that each one lands."""

import argparse
import multiprocessing
import tempfile
import time

import numpy as np

import headrace

CASES = [("Appends", [], 16), ("Upserts", ["id"], 2), ("Upserts", ["id"], 8)]
START_SECONDS = 6  # For the processes to import their libraries.


def commit_between(table: str, seed: int, start: float, end: float) -> tuple[int, int]:
    """Returns how many commits of a hundred rows have landed, and how many have failed."""
    random, landed, failed = np.random.default_rng(seed), 0, 0
    time.sleep(max(0, start - time.time()))
    while time.time() < end:
        try:
            headrace.write(table, {"id": random.integers(0, 1_000_000, 100)})
            landed += 1
        except headrace.CommitConflictError:
            failed += 1
    return landed, failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", default="/dev/shm", help="where tables go")
    parser.add_argument("--seconds", type=int, default=20)
    arguments = parser.parse_args()
    print("| Commits | Processes | Landed | Fewest of one | Most of one | Failed |")
    print("|---|---|---|---|---|---|")
    for name, keys, count in CASES:
        with (
            tempfile.TemporaryDirectory(dir=arguments.directory) as table,
            multiprocessing.get_context("spawn").Pool(count) as pool,
        ):
            headrace.write(table, {"id": [0]}, primary_keys=keys)
            start = time.time() + START_SECONDS
            tasks = [(table, seed, start, start + arguments.seconds) for seed in range(count)]
            landed, failed = zip(*pool.starmap(commit_between, tasks, 1), strict=True)
        print(
            f"| {name} | {count} | {sum(landed)} | {min(landed)} | {max(landed)} | {sum(failed)} |"
        )


if __name__ == "__main__":
    main()
