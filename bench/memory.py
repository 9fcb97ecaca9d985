"""Streams some input and then ten times as much, and prints how much memory each write adds."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from workloads import added_peak_mib, orders

import headrace

BATCH_COUNTS = (100, 1000)  # Of 7.9 MiB each.
LAYOUTS = {"none": [], "84": ["month"], "2,556": ["shipped"]}


def measure(partition_keys: list[str], budget_mib: int, batch_count: int) -> float:
    random = np.random.default_rng(1)
    batches = [orders(random, 65_536) for _ in range(10)]
    stream = (batches[number % 10] for number in range(batch_count))
    settings = {
        "partition_keys": partition_keys,
        "options": {"write-buffer-size": f"{budget_mib} mb"},
    }
    with tempfile.TemporaryDirectory(dir="/dev/shm") as table:
        return added_peak_mib(lambda: headrace.write(table, stream, **settings))


def main() -> None:
    print("| Partitions | Budget MiB | Added MiB, 0.8 GiB in | Added MiB, 7.7 GiB in |")
    print("|---|---|---|---|")
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as fresh:
        for name, keys in LAYOUTS.items():
            for budget in (64, 256):
                peaks = [fresh.submit(measure, keys, budget, n).result() for n in BATCH_COUNTS]
                print(f"| {name} | {budget} | {peaks[0]:.0f} | {peaks[1]:.0f} |", flush=True)


if __name__ == "__main__":
    main()
