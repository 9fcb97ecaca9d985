"""Hugging Face's data sets, built here and never fetched."""

import io
import sys
import types

import datasets
import numpy as np
import PIL.Image
import polars as pl
import pyarrow as pa
import pytest
from datasets import ClassLabel, Dataset, Features, Image, IterableDataset, List, Value
from pyarrow import parquet

import headrace
from headrace import BlobDescriptor, InvalidArgumentError, InvalidDataError

FILE = pa.struct({"bytes": pa.binary(), "path": pa.string()})


def png(shade):
    sink = io.BytesIO()
    PIL.Image.new("L", (2, 2), shade).save(sink, "png")
    return sink.getvalue()


def rows_in(path):
    return headrace.open_table(path).to_arrow().to_pydict()


def types_in(path):
    return [str(field.type) for field in headrace.open_table(path).fields]


def of_files(files, feature=None):
    frame = pa.table({"id": range(len(files)), "file": pa.array(files, FILE)})
    return Dataset(frame).cast_column("file", feature or Image())


@pytest.fixture(scope="module")
def photos():
    features = Features(
        id=Value("int32"),
        image=Image(),
        crops=List(Image()),
        label=ClassLabel(names=["cat", "狗"]),
        depth=datasets.Array2D((2, 2), "float32"),
    )
    columns = {
        "id": range(6),
        "image": [None, *map(png, range(1, 6))],
        "crops": [[png(9)] * number for number in range(5)] + [None],
        "label": [0, 1] * 3,
        "depth": np.arange(24).reshape(6, 2, 2),
    }
    return Dataset.from_dict({name: list(values) for name, values in columns.items()}, features)


def assert_has_photos(path, ids):
    assert types_in(path) == ["INT", "BLOB", "ARRAY<BLOB>", "BIGINT", "ARRAY<ARRAY<FLOAT>>"]
    assert rows_in(path) == {
        "id": ids,
        "image": [png(i) if i else None for i in ids],
        "crops": [[png(9)] * i if i < 5 else None for i in ids],
        "label": [i % 2 for i in ids],
        "depth": np.arange(24).reshape(6, 2, 2)[ids].tolist(),
    }


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data,
        lambda data: data.shuffle(seed=1),
        lambda data: data.select([4, 4, 0]),
        lambda data: data.select(range(2, 5)),
        lambda data: data.filter(lambda label: label == 1, input_columns="label"),
        lambda data: data.filter(lambda label: False, input_columns="label"),
        lambda data: data.shuffle(seed=1).with_format("numpy", columns=["id"]),
        lambda data: data.to_iterable_dataset(num_shards=2),
        lambda data: data.to_iterable_dataset().shuffle(seed=1).skip(1).with_format("numpy"),
        lambda data: data.to_iterable_dataset().filter(lambda row: row["id"] > 2),
    ],
)
def test_a_data_set_loads_in_one_call(path, photos, change):
    data = change(photos)
    headrace.write(path, data)
    assert_has_photos(path, [int(row["id"]) for row in data])


def test_a_transform_is_left_out_with_a_warning(path, photos):
    data = photos.with_transform(lambda batch: {"id": [-1] * len(batch["id"])})
    with pytest.warns(UserWarning, match="transform is not applied"):
        headrace.write(path, data)
    assert_has_photos(path, list(range(6)))
    assert data[0] == {"id": -1}


def test_a_data_set_goes_into_a_table_that_exists(path, photos):
    headrace.write(path, photos.select([0]))
    headrace.write(path, photos.select([1]))
    with headrace.open_table(path).transaction() as tx:
        tx.write(photos.select([2]))
    assert_has_photos(path, [0, 1, 2])


def test_files_may_be_added_to_a_table(path, photos):
    headrace.write(path, photos.select_columns(["id", "image"]).select([]))
    headrace.write(path, photos, add_columns=True)
    assert_has_photos(path, list(range(6)))


def test_the_names_of_labels_are_the_columns_comment(path, photos):
    headrace.write(path, photos)
    assert headrace.open_table(path).fields[3].description == '["cat", "狗"]'


def test_a_generator_with_features(path):
    def rows():
        yield {"label": "b"}
        yield {"label": 0, "image": png(1)}

    features = Features(label=ClassLabel(names=["a", "b"]), image=Image())
    headrace.write(path, IterableDataset.from_generator(rows, features))
    assert rows_in(path) == {"label": [1, 0], "image": [None, png(1)]}


def test_a_stream_that_does_not_know_its_features(path):
    data = Dataset.from_dict({"id": [1, 2]}).to_iterable_dataset()
    headrace.write(path, data.map(lambda row: {"eye": np.eye(row["id"], dtype="f4")}))
    assert rows_in(path) == {"id": [1, 2], "eye": [[[1]], [[1, 0], [0, 1]]]}


def test_a_stream_of_nothing_but_lists_is_taken_for_rows(path):
    row = {"ids": [7, 8], "mask": [1, 0]}
    headrace.write(path, IterableDataset.from_generator(lambda: iter([row])))
    assert rows_in(path) == {"ids": [[7, 8]], "mask": [[1, 0]]}


def test_a_generators_exception_is_raised_as_it_was(path):
    def rows():
        yield {"id": 1}
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        headrace.write(path, IterableDataset.from_generator(rows, Features(id=Value("int8"))))
    assert not (path / "snapshot").exists()


@pytest.mark.parametrize("kind", [datasets.DatasetDict, datasets.IterableDatasetDict])
def test_splits_are_refused_by_name(path, photos, kind):
    with pytest.raises(InvalidArgumentError, match=r"splits \['train', 'test'\].*data\['train'\]"):
        headrace.write(path, kind(train=photos, test=photos))


@pytest.mark.parametrize("rank", [2, 3, 4, 5])
def test_arrays_keep_their_shape(path, rank):
    feature = getattr(datasets, f"Array{rank}D")((None, *[2] * (rank - 1)), "int16")
    tensors = [np.arange(n * 2 ** (rank - 1)).reshape(n, *[2] * (rank - 1)) for n in (1, 3)]
    headrace.write(path, Dataset.from_dict({"t": tensors}, Features(t=feature)))
    assert rows_in(path) == {"t": [tensor.tolist() for tensor in tensors]}


@pytest.mark.parametrize("feature", ["Image", "Audio", "Video", "Pdf"])
def test_embedded_bytes_are_stored_whatever_they_look_like(path, tmp_path, feature):
    (tmp_path / "other").write_bytes(b"other")
    lookalike = BlobDescriptor(tmp_path / "other").serialize()
    files = [(b"own", str(tmp_path / "other")), (lookalike, None), (b"", None), (None, None), None]
    data = of_files(files, getattr(datasets, feature)())
    headrace.write(path, data, options={"headrace.blob-sources": "/"})
    assert rows_in(path)["file"] == [b"own", lookalike, b"", None, None]


@pytest.mark.parametrize("as_content", [False, True])
def test_a_path_is_read_only_where_the_caller_allows(path, tmp_path, as_content):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.png").write_bytes(png(1))
    data = of_files([(b"own", None), (None, str(tmp_path / "in/a.png"))])

    def write(sources=None):
        allowed = {} if sources is None else {"headrace.blob-sources": sources}
        options = {"headrace.descriptors-as-content": as_content} | allowed
        headrace.write(path, data, blob_columns=["file"], options=options)

    with pytest.raises(InvalidDataError, match=r"'file', row 1.*a\.png.*headrace\.blob-sources"):
        write()
    for sources in ("none", tmp_path / "elsewhere"):
        with pytest.raises(InvalidDataError, match=r"'file', row 1.*does not allow"):
            write(sources)
    write(tmp_path / "in")
    assert rows_in(path)["file"] == [b"own", png(1)]


def test_a_table_that_keeps_the_structs_gets_them(path):
    data = of_files([(None, "a.png")])
    headrace.write(path, data.data.table)
    headrace.write(path, data)
    assert rows_in(path)["file"] == [{"bytes": None, "path": "a.png"}] * 2


@pytest.mark.parametrize("way", ["command", "files", "arrow", "polars"])
def test_their_parquet_files_load_alike(run, path, tmp_path, photos, way):
    file, names = tmp_path / "train.parquet", ["image", "crops"]
    photos.to_parquet(file)
    if way == "command":
        flags = ["--blob-column", "image", "--blob-column", "crops"]
        assert "BLOB" in run("write", path, file, *flags, "--dry-run").stdout
        run("write", path, file, *flags)
    elif way == "files":
        headrace.write_files(path, file, blob_columns=names)
    elif way == "arrow":
        headrace.write(path, parquet.read_table(file).to_reader(4), blob_columns=names)
    else:
        headrace.write(path, pl.read_parquet(file), blob_columns=names)
    assert_has_photos(path, list(range(6)))


def test_a_path_in_a_file_starts_at_its_folder_and_must_be_allowed(run, path, tmp_path):
    (tmp_path / "a.png").write_bytes(png(1))
    file = tmp_path / "train.parquet"
    parquet.write_table(of_files([(None, "a.png")]).data.table, file)
    refusal = run("write", path, file, "--blob-column", "file", code=4)
    assert "headrace.blob-sources" in refusal.stderr
    allowed = ["--option", f"headrace.blob-sources={tmp_path}"]
    run("write", path, file, "--blob-column", "file", *allowed)
    run("write", path, file, *allowed)
    assert rows_in(path)["file"] == [png(1)] * 2


def test_another_package_of_the_same_name_does_no_harm(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "datasets", types.ModuleType("datasets"))
    assert headrace.write(path, {"id": [1]}).row_count == 1


@pytest.mark.parametrize("has_features", [True, False])
def test_a_stream_keeps_its_epoch_and_is_not_written_from_before_its_position(path, has_features):
    def stream():
        data = Dataset.from_dict({"id": range(20)}).to_iterable_dataset(4).shuffle(seed=1)
        return data if has_features else data.map(lambda row: row)

    data = stream()
    data.set_epoch(3)
    headrace.write(path, data)
    assert rows_in(path)["id"] == [row["id"] for row in data]

    begun, resumed = stream(), stream()
    next(iter(begun))
    resumed.load_state_dict(begun.state_dict())
    with pytest.raises(InvalidArgumentError, match="load_state_dict"):
        headrace.write(path, resumed)
