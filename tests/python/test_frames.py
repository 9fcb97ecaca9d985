"""`write` and `write_files` take data as it is."""

import datetime as dt
import itertools
import random
import struct
import warnings
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import headrace
from headrace import InvalidArgumentError, InvalidDataError


def rows_of(path):
    return headrace.open_table(path).to_arrow().to_pydict()


def types_of(path):
    return {field.name: str(field.type) for field in headrace.open_table(path).fields}


def create(path, **columns):
    headrace.write(path, pa.schema(columns).empty_table())


def test_every_layout_of_text_has_the_same_values_buckets_and_partitions(create_evolving, path):
    texts = [f"a text that is too long to inline {n}" for n in range(6)]
    plain = pa.array(texts)
    layouts = [plain, pa.array(texts, pa.large_string()), pa.array(texts, pa.string_view())]
    layouts += [
        pa.array(pd.Categorical(texts)),
        pa.RunEndEncodedArray.from_arrays(range(1, 7), plain),
    ]

    def frame(text):
        inside = {
            "l": pa.ListArray.from_arrays(range(7), text),
            "s": pa.StructArray.from_arrays([text], ["t"]),
        }
        return pa.table({"p": text, "k": text, **inside})

    keyed = path.with_name("keyed")
    options = {"bucket": 4, "bucket-key": "k"}
    headrace.write(keyed, map(frame, layouts), partition_keys=["p"], options=options)
    stored = headrace.open_table(keyed).to_arrow().sort_by("k").to_pylist()
    assert stored == [row for row in frame(plain).to_pylist() for _ in layouts]
    assert len(list(keyed.glob("p=*/bucket-*"))) == len(texts)

    with create_evolving({"id": pa.int8(), "blob": pa.large_binary()}).transaction() as tx:
        for layout in (pa.binary(), pa.large_binary(), pa.binary_view()):
            tx.write(pa.table({"blob": pa.array([b"x"], layout)}))
    assert rows_of(path)["blob"] == [b"x"] * 3


def test_columns_match_by_name_and_others_are_refused_or_added(path):
    create(path, a=pa.int32(), b=pa.int32())
    headrace.write(path, {"b": [2], "a": [1]})
    twice = pa.table([[3], [4]], names=["a", "a"])
    for frame, message in [
        ({"a": [1], "c": [1]}, "'c' is not in the table"),
        (twice, "'a' is given twice"),
    ]:
        with pytest.raises(InvalidDataError, match=message):
            headrace.write(path, frame)
    headrace.write(path, twice, add_columns=True)
    headrace.write(path, pd.DataFrame({"a": [5]}, pd.Index(["x"], name="c")), add_columns=True)
    assert rows_of(path) == {
        "a": [1, 3, 5],
        "b": [2, None, None],
        "a_2": [None, 4, None],
        "c": [None, None, "x"],
    }


def test_a_filtered_frame_of_nanoseconds_fits_only_if_exact(path):
    create(path, at=pa.timestamp("us"))
    frame = pd.DataFrame({"at": pd.to_datetime([1000, 2000, 3000], unit="ns")}, index=[3, 7, 9])
    headrace.write(path, frame)
    with pytest.raises(InvalidDataError, match="column 'at', row 0"):
        headrace.write(path, frame + pd.Timedelta(1, "ns"))
    assert rows_of(path) == {"at": [dt.datetime(1970, 1, 1, microsecond=n) for n in (1, 2, 3)]}


def test_a_column_of_none_is_nulls_of_the_tables_type(path):
    create(path, s=pa.string(), n=pa.int32())
    headrace.write(path, pd.DataFrame({"s": [None], "n": [None]}), add_columns=True)
    assert rows_of(path) == {"s": [None], "n": [None]}
    assert types_of(path) == {"s": "STRING", "n": "INT"}


def test_decimals_are_rescaled_or_refused(path):
    create(path, d=pa.decimal128(10, 4))
    headrace.write(path, pa.table({"d": pa.array([Decimal("1.23")], pa.decimal128(3, 2))}))
    for text in ("1.23456", "1234567.0"):
        with pytest.raises(InvalidDataError, match=f"column 'd', row 0, value '{text}'"):
            headrace.write(path, pa.table({"d": [Decimal(text)]}))
    assert list(map(str, rows_of(path)["d"])) == ["1.2300"]


@pytest.mark.parametrize(
    "convert",
    [pl.from_arrow, lambda t: pl.from_arrow(t).lazy(), duckdb.from_arrow],
    ids=["polars", "lazy", "duckdb"],
)
def test_other_libraries_frames_get_plain_types(path, convert):
    table = pa.table({"s": ["a", None], "b": [b"x", b""], "l": [["a"], None]})
    for _ in ("new", "existing"):
        headrace.write(path, convert(table))
    assert types_of(path) == {"s": "STRING", "b": "BYTES", "l": "ARRAY<STRING>"}
    assert headrace.open_table(path).to_arrow().to_pylist() == table.to_pylist() * 2


def test_the_caller_names_blobs_vectors_and_types(path):
    frame = pl.DataFrame({"image": [b"x", b"y"], "v": [None, [1.0, 2.0]], "n": [1, 2]})
    settings = {"blob_columns": ["image"], "vector_columns": ["v"], "column_types": {"n": "INT"}}
    for _ in ("new", "existing"):
        headrace.write(path, frame, **settings)
    assert types_of(path) == {"image": "BLOB", "v": "VECTOR<DOUBLE, 2>", "n": "INT"}
    assert rows_of(path)["v"] == [None, [1, 2]] * 2
    with pytest.raises(InvalidArgumentError, match="'n' of the table is INT, and not BIGINT"):
        headrace.write(path, frame, column_types={"n": "BIGINT"})
    with pytest.raises(InvalidArgumentError, match="'n' of the table is BIGINT, and no VECTOR"):
        headrace.write(path.with_name("other"), frame, vector_columns=["n"])


def test_a_new_column_of_nulls_is_text_with_a_warning_that_can_stop_the_write(path):
    frame = {"none": [None], "empty": [[]]}
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning):
        headrace.write(path, frame)
    assert not path.exists()
    with pytest.warns(UserWarning, match="only nulls"):
        headrace.write(path, frame)
    assert types_of(path) == {"none": "STRING", "empty": "ARRAY<STRING>"}


def test_progress_is_told_and_can_abort(path, tmp_path):
    told = []
    headrace.write(path, {"n": range(100_000)}, progress=told.append)
    assert told == [headrace.Progress(65_536, 0.65536), headrace.Progress(100_000, 1)]
    (tmp_path / "a.csv").write_text("n\n1\n")
    with pytest.raises(ZeroDivisionError):
        headrace.write_files(path, tmp_path / "a.csv", progress=lambda _: 1 / 0)
    assert len(rows_of(path)["n"]) == 100_000


def as_rows(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@pytest.mark.parametrize("form", [dict, pd.DataFrame, as_rows])
def test_progress_is_told_while_the_objects_of_a_large_frame_are_converted(path, form):
    count = 100_000
    late = [None] * (count - 1) + [dt.date(2026, 1, 2)]
    columns = {"n": [*range(count - 1), 0.5], "late": late}
    for state in ("new", "existing"):
        told = []
        headrace.write(path, form(columns), progress=told.append)
        fractions = [now.fraction for now in told]
        assert fractions == sorted(fractions)
        assert max(b - a for a, b in itertools.pairwise([0, *fractions])) < 0.2
        assert (told[0].row_count == 0, told[-1]) == (state == "new", headrace.Progress(count, 1))
    assert types_of(path) == {"n": "DOUBLE", "late": "DATE"}
    assert rows_of(path) == {name: values * 2 for name, values in columns.items()}
    with pytest.raises(InvalidDataError, match=f"column 'late', row {count - 1}, value 5"):
        headrace.write(path, form({"late": [*late[1:], 5]}), progress=told.append)


def test_write_files_takes_the_commands_flags(path, tmp_path):
    (tmp_path / "a.txt").write_bytes("'é';1.000;01/02/2026\n?;x;?\n".encode("cp850"))
    summary = headrace.write_files(
        path,
        [tmp_path / "*.txt"],
        names=["s", "n", "day"],
        encoding="cp850",
        separator=";",
        quote="'",
        decimal=",",
        date_order="dmy",
        null="?",
        column_types={"n": "INT"},
        rejects=tmp_path / "rejects.csv",
    )
    assert (summary.row_count, summary.rejected_count) == (1, 1)
    assert rows_of(path) == {"s": ["é"], "n": [1000], "day": [dt.date(2026, 2, 1)]}


@pytest.mark.parametrize("spell", [repr, "{:.17g}".format, "{:.18e}".format])
def test_random_doubles_and_integers_survive_csv(run, path, tmp_path, spell):
    generator = random.Random(8)
    doubles = [struct.unpack("d", generator.randbytes(8))[0] for _ in range(10_050)]
    doubles = [5e-324, -0.0, 1.7976931348623157e308, *(x for x in doubles if x - x == 0)][:10_000]
    integers = [generator.randrange(-(2**63), 2**63) for _ in range(9_997)] + [
        None,
        -(2**63),
        2**63 - 1,
    ]
    lines = [
        f"{spell(x)},{'' if n is None else n}\n" for x, n in zip(doubles, integers, strict=True)
    ]
    (tmp_path / "a.csv").write_text("x,n\n" + "".join(lines))
    headrace.write_files(path, tmp_path / "a.csv")
    run("write", path, "-", input=run("read", path, "--format", "csv").stdout)
    assert [x.hex() for x in rows_of(path)["x"]] == [x.hex() for x in doubles] * 2
    assert rows_of(path)["n"] == integers * 2


@pytest.mark.parametrize("kind", [pa.float32(), pa.float64()])
def test_short_decimals_become_the_nearest_float(path, tmp_path, kind):
    generator = random.Random(8)
    texts = ["-0.0", "0.0", "16777217", "9007199254740993"] + [
        f"{generator.uniform(-1, 1) * 10 ** generator.randrange(9):.{generator.randrange(13)}f}"
        for _ in range(10_000)
    ]
    nearest = pa.array(texts).cast(kind)
    headrace.write(path, pa.table({"x": nearest[:0]}))
    (tmp_path / "a.csv").write_text("\n".join(["x", *texts]))
    headrace.write_files(path, tmp_path / "a.csv")
    assert [x.hex() for x in rows_of(path)["x"]] == [x.hex() for x in nearest.to_pylist()]


@pytest.mark.parametrize("kind", [pa.string(), pa.binary(), pa.list_(pa.int8())])
def test_offsets_that_leave_their_data_are_refused(path, kind):
    offsets = bytearray(struct.pack("<4i", 0, 1, 2, 3))
    buffers, children = [None, pa.py_buffer(offsets), pa.py_buffer(b"abc")], None
    if pa.types.is_list(kind):
        buffers, children = buffers[:2], [pa.array([1, 2, 3], pa.int8())]
    frame = pa.table({"v": pa.Array.from_buffers(kind, 3, buffers, children=children)})
    struct.pack_into("<i", offsets, 8, 2**30)
    with pytest.raises(InvalidDataError, match=r"column 'v', row 1: .* invalid offsets"):
        headrace.write(path, frame)


def test_column_types_say_what_the_objects_of_a_new_column_are(path):
    frame = pd.DataFrame(
        {
            "m": [{"a": 1, "c": 3}, {"a": 4}],
            "r": [(1, {"x": 2}), None],
            "b": [headrace.Blob.from_data(b"x"), None],
        }
    )
    types = {"m": "MAP<STRING, INT>", "r": "ROW<n INT, m MAP<STRING, INT>>", "b": "BLOB"}
    headrace.write(path, frame, column_types=types)
    headrace.write(path, {"late": [{"a": 1}]}, column_types={"late": types["m"]}, add_columns=True)
    assert rows_of(path) == {
        "m": [[("a", 1), ("c", 3)], [("a", 4)], None],
        "r": [{"n": 1, "m": [("x", 2)]}, None, None],
        "b": [b"x", None, None],
        "late": [None, None, [("a", 1)]],
    }
