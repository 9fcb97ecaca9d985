"""The time and memory that some work takes in this process."""

import time
from collections.abc import Callable

from peak_memory import added_peak_mib

Figures = dict[str, float]


def timed(work: Callable[[], object]) -> Figures:
    figures = {}

    def clocked() -> None:
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        figures.update(wall=time.perf_counter() - wall, cpu=time.process_time() - cpu)

    memory = added_peak_mib(clocked)
    return {**figures, "memory": memory}


def timed_with_serial_share(work: Callable[[], object]) -> Figures:
    """Adds the percent of the CPU time that only one thread can do."""
    from headrace._native import serial_seconds

    start = serial_seconds()
    figures = timed(work)
    return {**figures, "serial": 100 * (serial_seconds() - start) / figures["cpu"]}
