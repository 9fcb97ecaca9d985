"""Hugging Face's data sets as frames. The library itself takes their files' structs for blobs."""

from __future__ import annotations

import itertools
import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ._arguments import warn_caller
from ._errors import InvalidArgumentError

if TYPE_CHECKING:
    import pyarrow as pa

_FRAME_BYTES = 16 << 20
_MAX_FRAME_ROWS = 10_000
# The size of a stream's rows is unknown, and may be that of a video.
_STREAM_ROWS, _STREAM_ROWS_WITH_FILES = 1000, 32


def is_dataset(data: object) -> bool:
    """Other packages are called `datasets` too, so the name alone says nothing."""
    module = sys.modules.get("datasets")
    names = ("Dataset", "IterableDataset", "DatasetDict", "IterableDatasetDict")
    return hasattr(module, "IterableDatasetDict") and isinstance(
        data, tuple(getattr(module, name) for name in names)
    )


def check_is_one_split(dataset: Any) -> None:
    if isinstance(dataset, dict):
        splits = [str(name) for name in dataset]
        raise InvalidArgumentError(
            f"the {type(dataset).__name__} has the splits {splits}; write one of them, as in "
            f"data[{next(iter(splits), 'train')!r}]"
        )


def frames_of_dataset(dataset: Any) -> Iterator[pa.Table]:
    """The data set must know its features. Nothing is decoded."""
    is_stored = isinstance(dataset, sys.modules["datasets"].Dataset)
    if is_stored and dataset.format["type"] == "custom":
        warn_caller("the data set's transform is not applied; to store its results, use map()")
    frames = _stored_frames(dataset) if is_stored else _streamed_frames(dataset)
    return itertools.chain([_frame_of_no_rows(dataset.features)], frames)


def with_format(stream: Any, kind: str | None) -> Any:
    """An `IterableDataset`'s own method forgets its epoch, and where it was told to resume."""
    resumed = stream._starting_state_dict
    if resumed and resumed["epoch"] == stream.epoch:
        raise InvalidArgumentError(
            "the data set was resumed with load_state_dict(), and would be written from its start; "
            "use skip(), or give iter(data)"
        )
    formatted = stream.with_format(kind)
    formatted.set_epoch(stream.epoch)
    return formatted


def file_columns_of(dataset: Any) -> list[str]:
    """The columns of images, sounds, videos, documents and the like, or of lists of them."""
    features = dataset.features or {}
    return [name for name, feature in features.items() if _is_file(_item_of(feature))]


def _item_of(feature: Any) -> Any:
    return feature[0] if isinstance(feature, list) else getattr(feature, "feature", feature)


def _is_file(feature: Any) -> bool:
    return str(getattr(feature, "pa_type", "")) == "struct<bytes: binary, path: string>"


def _frame_of_no_rows(features: Any) -> pa.Table:
    """A new table takes its columns from this. Labels are numbers, so a comment names them."""
    import pyarrow as pa

    fields = []
    for field in features.arrow_schema:
        item = _item_of(features[field.name])
        if isinstance(item, sys.modules["datasets"].ClassLabel):
            names = json.dumps(item.names, ensure_ascii=False)
            field = field.with_metadata({"description": names})
        fields.append(field)
    return pa.Table.from_batches([], pa.schema(fields))


def _stored_frames(dataset: Any) -> Iterator[pa.Table]:
    row_bytes = dataset.data.nbytes // max(dataset.data.num_rows, 1) + 1
    row_count = min(_FRAME_BYTES // row_bytes + 1, _MAX_FRAME_ROWS)
    for frame in dataset.with_format("arrow").iter(row_count):
        yield frame.combine_chunks()  # After a shuffle, each row is a chunk.


def _streamed_frames(dataset: Any) -> Iterator[pa.Table]:
    import pyarrow as pa

    row_count = _STREAM_ROWS_WITH_FILES if file_columns_of(dataset) else _STREAM_ROWS
    arrow = with_format(dataset, "arrow")
    if dataset._ex_iterable.iter_arrow:
        yield from (frame.combine_chunks() for frame in arrow.iter(row_count))
        return
    # Of Python's rows, `datasets` infers a type for each, and cannot join a null to a value before
    # it has cast both to their features.
    rows = arrow.iter(1)
    while frames := list(itertools.islice(rows, row_count)):
        yield pa.concat_tables(frames).combine_chunks()
