"""Shows how large a keyed table gets under a stream of small commits, with and without upkeep.

Each commit adds rows with new keys and 1 KiB of random bytes. The size is that of all files in
the table's directory.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

import headrace

MAINTAINED = {"headrace.maintain-after-commit": "true"}
SETTINGS = {
    "None": {},
    "After commits, keeping 100 snapshots": MAINTAINED | {"snapshot.num-retained.max": "100"},
    "After commits, keeping 10 snapshots": MAINTAINED | {"snapshot.num-retained.max": "10"},
}


def stream(path: Path, batches: list[pa.RecordBatch], options: dict[str, str]) -> float:
    """Returns the mean milliseconds of a commit."""
    headrace.write(path, batches[0], primary_keys=["id"], options=options | {"bucket": "1"})
    builder = headrace.open_table(path).new_stream_write_builder()
    commit = builder.new_commit()
    start = time.perf_counter()
    with builder.new_write() as writer:
        for identifier, batch in enumerate(batches[1:]):
            writer.write_arrow_batch(batch)
            commit.commit(writer.prepare_commit(identifier), identifier)
    return (time.perf_counter() - start) * 1000 / (len(batches) - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", default="/dev/shm", help="where the table goes")
    parser.add_argument("--rows", type=int, default=40_000)
    parser.add_argument("--commits", type=int, default=1_000)
    arguments = parser.parse_args()
    random = np.random.default_rng(1)
    values = [random.bytes(1024) for _ in range(arguments.rows)]
    data = pa.table({"id": random.permutation(arguments.rows), "value": values})
    batches = data.to_batches(arguments.rows // arguments.commits)

    print("| Maintenance | Table, MiB | Files | Commit, ms |")
    print("|---|---|---|---|")
    for name, options in SETTINGS.items():
        with tempfile.TemporaryDirectory(dir=arguments.directory) as warehouse:
            path = Path(warehouse) / "bench.db/orders"
            millis = stream(path, batches, options)
            assert headrace.open_table(path).to_arrow().num_rows == arguments.rows
            sizes = [file.stat().st_size for file in path.rglob("*") if file.is_file()]
            print(f"| {name} | {sum(sizes) / 2**20:.1f} | {len(sizes):,} | {millis:.1f} |")


if __name__ == "__main__":
    main()
