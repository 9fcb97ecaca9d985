"""The short cuts of the parsers of text, against their general paths and against Python."""

import csv
import json
import random
import warnings

import pyarrow as pa
import pytest

import headrace


def digits(rng, most):
    return "".join(rng.choices("0001234567899", k=rng.randint(1, most)))


def number(rng):
    fraction = rng.choice(["", "", ".", f".{digits(rng, 4)}", f".{digits(rng, 18)}"])
    return rng.choice(["", "", "-"]) + digits(rng, rng.choice([3, 3, 10, 20])) + fraction


def moment(rng):
    def pair(limit):
        return f"{rng.randrange(limit):02}"

    text = f"{rng.choice(['0000', '1677', '1900', '2024', '2262', '9999'])}-{pair(14)}-{pair(33)}"
    if rng.random() < 0.8:
        text += f"{rng.choice(' T')}{pair(25)}:{pair(61)}:{pair(61)}"
        text += rng.choice(["", "", ".", f".{digits(rng, 3)}", f".{digits(rng, 10)}"])
        text += rng.choice(["", "", "", "Z", f"+{pair(20)}", f"-{pair(20)}:{pair(62)}"])
    if rng.random() < 0.1:
        place = rng.randrange(len(text))
        text = text[:place] + rng.choice(":9x") + text[place + 1 :]
    return text


def respelt(cell):
    """The same value, in a spelling for which there is no short cut."""
    is_date = cell[4:5] == cell[7:8] == "-"
    return f"{cell[:4]}/{cell[5:7]}/{cell[8:]}" if is_date else f"\N{NO-BREAK SPACE}{cell}"


def load(path, lines, **settings):
    source = path.with_suffix(".csv")
    source.write_text("\n".join(lines) + "\n")
    with warnings.catch_warnings(action="ignore"):
        headrace.write_files(path, source, separator="|", **settings)
    return headrace.open_table(path)


@pytest.mark.parametrize(
    ("spell", "column_type"),
    [(number, name) for name in ("TINYINT", "INT", "BIGINT", "FLOAT", "DOUBLE")]
    + [(number, f"DECIMAL({size})") for size in ("5, 2", "18, 0", "38, 18", "38, 20")]
    + [(moment, name) for name in ("DATE", "TIMESTAMP(0)", "TIMESTAMP(6)", "TIMESTAMP(9)")]
    + [(moment, "TIMESTAMP_LTZ(3)"), (moment, "TIMESTAMP_LTZ(9)")],
)
def test_a_short_cut_changes_no_value(tmp_path, spell, column_type):
    rng = random.Random(column_type)
    cells = [spell(rng) if rng.random() < 0.95 else "" for _ in range(3000)]

    def values(name, change):
        lines = ["n|v", *(f"{n}|{change(cell)}" for n, cell in enumerate(cells))]
        settings = {"column_types": {"v": column_type}, "rejects": tmp_path / "rejects"}
        rows = load(tmp_path / name, lines, decimal=".", **settings).to_arrow()
        is_moment = pa.types.is_temporal(rows["v"].type)
        width = pa.int32() if column_type == "DATE" else pa.int64()
        return rows["n"].to_pylist(), rows["v"].cast(width if is_moment else pa.string())

    kept, found = values("plain", str)
    assert len(found.drop_null()) > 50
    assert (kept, found) == values("respelt", respelt)


@pytest.mark.parametrize(
    ("spell", "firsts"),
    [
        (number, ["1", "1.5"]),
        (moment, ["2026-01-02", "2026-01-02 03:04:05", "2026-01-02 03:04:05Z"]),
    ],
)
def test_a_short_cut_changes_no_inferred_type(tmp_path, spell, firsts):
    rng = random.Random(1)
    columns = [[rng.choice(firsts), spell(rng), spell(rng)] for _ in range(1500)]

    def types(name, change):
        rows = ["|".join(map(change, row)) for row in zip(*columns, strict=True)]
        names = [f"c{n}" for n in range(len(columns))]
        table = load(tmp_path / name, rows, names=names, decimal=".", date_order="dmy")
        return [str(field.type) for field in table.fields]

    found = types("plain", str)
    assert len(set(found)) >= 3
    assert found == types("respelt", respelt)


def test_json_is_read_as_python_reads_it_wherever_its_escapes_and_brackets_fall(path, tmp_path):
    rng = random.Random(1)
    pieces = [*'"\\\\/{}[],:\n\t\0é漢😀', "a", "eight by", "x" * 50]

    def text():
        return "".join(rng.choices(pieces, k=rng.randrange(12)))

    records = [
        {"s": text(), "n": rng.randint(-(10**18), 10**18), "l": [text()], "o": {'k"': text()}}
        for _ in range(2000)
    ]
    spelt = [
        json.dumps(dict(rng.sample(sorted(record.items()), 4)), ensure_ascii=rng.random() < 0.5)
        for record in records
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(spelt))
    (tmp_path / "b.json").write_text(f"[{','.join(spelt)}]")
    headrace.write_files(path, [tmp_path / "a.jsonl", tmp_path / "b.json"])
    assert headrace.open_table(path).to_arrow().to_pylist() == records * 2


@pytest.mark.parametrize(
    "value",
    [
        *(
            f'"{text}"'
            for text in (r"\x", r"\u12", r"\u+123", r"\ud83d", r"\ude00", r"\ud83d\u0041")
        ),
        *('"\\n\t"', "1.", "-", ".5", "1.5.", "1x", "1e", "tru"),
    ],
)
def test_a_value_that_is_not_json_is_a_bad_row(path, tmp_path, value):
    (tmp_path / "a.jsonl").write_text(f'{{"v": "fine"}}\n{{"v": {value}, "w": "some more text"}}\n')
    types = {"v": "STRING"}
    headrace.write_files(path, tmp_path / "a.jsonl", column_types=types, rejects=tmp_path / "bad")
    with (tmp_path / "bad").open() as file:
        [reject] = csv.DictReader(file)
    assert reject["line"] == "2"
    assert reject["reason"].endswith("is not valid JSON")


@pytest.mark.parametrize("shift", range(4))
def test_characters_across_the_pieces_of_a_large_file_are_whole(path, tmp_path, shift):
    cells = ["x" * (shift + 1), *["😀" * 250] * 4000]
    source = tmp_path / "a.csv"
    source.write_text("\n".join(["text", *cells, ""]))
    headrace.write_files(path, source)
    assert headrace.open_table(path).to_arrow()["text"].to_pylist() == cells

    damaged = bytearray(source.read_bytes())
    place = 5 * 2**19 + shift
    damaged[place : place + 4] = b"\x80" * 4
    source.write_bytes(damaged)
    line = damaged[:place].count(b"\n") + 1
    with pytest.raises(headrace.InvalidDataError, match=f"line {line}: the text is not UTF-8"):
        headrace.write_files(path, source)


@pytest.mark.parametrize("thread_count", ["1", "16"])
def test_rows_of_many_blocks_keep_their_order_and_lines(path, tmp_path, monkeypatch, thread_count):
    monkeypatch.setenv("HEADRACE_THREADS", thread_count)
    records = [{"n": n, "text": "x" * 200, "list": [n]} for n in range(60_000)]
    for record in records[20_000:35_000]:
        del record["list"]
    records[12_345]["n"] = None  # The writer refuses this one, and the parser the next.
    records[54_321]["n"] = "x"
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    types = {"n": "BIGINT NOT NULL"}
    headrace.write_files(path, tmp_path / "a.jsonl", column_types=types, rejects=tmp_path / "bad")
    with (tmp_path / "bad").open() as file:
        assert [reject["line"] for reject in csv.DictReader(file)] == ["12346", "54322"]
    del records[54_321], records[12_345]
    assert headrace.open_table(path).to_arrow().to_pylist() == [{"list": None} | r for r in records]
