"""Stores images with their labels and embeddings in a new table, and reads them back.

Usage: fashion_mnist.py TABLE

The images are the training set of Fashion-MNIST, by Zalando Research (MIT licence), which Debian's
package dataset-fashion-mnist installs.
"""

import gzip
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa

import headrace

DATASET = Path("/usr/share/datasets/fashion-mnist")


def read_idx(name: str, header_size: int) -> np.ndarray:
    return np.frombuffer(gzip.decompress((DATASET / name).read_bytes())[header_size:], "uint8")


def load() -> pa.Table:
    labels = read_idx("train-labels-idx1-ubyte.gz", 8)
    images = read_idx("train-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)
    # In place of a model's embedding: the brightness of each square of 4 by 4 pixels.
    pooled = images.reshape(-1, 7, 4, 7, 4).mean(axis=(2, 4), dtype="float32") / 255
    return pa.table(
        {
            "id": np.arange(len(labels)),
            "label": labels.astype("int32"),
            "image": pa.array([image.tobytes() for image in images], pa.large_binary()),
            "embedding": pa.FixedSizeListArray.from_arrays(pooled.ravel(), 49),
        }
    )


def main(path: str) -> None:
    data = load()
    # Ids and labels, images, and embeddings each get files of their own, in one snapshot.
    headrace.write(path, data, blob_columns=["image"], options={"vector.file.format": "parquet"})

    found = headrace.open_table(path).to_arrow()
    if not found.equals(data):
        sys.exit(f"{path} holds other rows than those just written")
    print(f"Wrote {found.num_rows:,} images to {path}, and read them back.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
