"""Blobs from URLs: retries, downloads side by side, and nulls for those that fail."""

import collections
import gzip
import logging
import random
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pyarrow as pa
import pytest

import headrace
from headrace import BlobDescriptor, InvalidDataError, StorageError, VideoFrameDescriptor

BLOB = pa.large_binary()
COLUMNS = {"id": pa.int32(), "b": BLOB}
ON_MISSING = {"blob-write-null-on-missing-file": True}
ON_FAILURE = {"blob-write-null-on-fetch-failure": True}
SMALL_BUDGET = {"write-buffer-size": "1 mb"}  # It holds 128 KiB of downloads, of up to 32 KiB each.
NO_RETRIES = {"headrace.http.retry-time": "0 s"}


def content(name):
    """A name such as "a-500" has so many bytes."""
    return random.Random(name).randbytes(int(name.partition("-")[2] or 100))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.name = urlsplit(self.path).path.rpartition("/")[2]
        with self.server.lock:
            self.server.requests[self.name].append(self.headers.get("Range"))
            self.attempt = len(self.server.requests[self.name])
        if self.name.isdigit():
            self.refuse(int(self.name))
        else:
            self.server.answer(self)

    def refuse(self, status, **headers):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()

    def serve(self, version="1", at_most=None, is_sized=True):
        whole = content(self.name)
        first = int(re.match(r"bytes=(\d+)", self.headers.get("Range", "bytes=0"))[1])
        self.send_response(206 if first else 200)
        if first:
            self.send_header("Content-Range", f"bytes {first}-{len(whole) - 1}/{len(whole)}")
        if is_sized:
            self.send_header("Content-Length", len(whole) - first)
        self.send_header("ETag", f'"{version}"')
        self.end_headers()
        self.wfile.write(whole[first:][:at_most])

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """A name that is a number gets that status, and any other what `answer` says."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock, self.requests = threading.Lock(), collections.defaultdict(list)
        self.answer = Handler.serve

    def blobs(self, *names):
        return [BlobDescriptor(f"{self.url}/{name}") for name in names]

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@pytest.fixture
def server(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


@pytest.fixture
def write(path, server, tmp_path):
    def write(frame, storage_options=None):
        options = {"headrace.blob-sources": f"{server.url}, {tmp_path}"}
        headrace.write(path, frame, options=options, storage_options=storage_options)

    return write


def stored(table, column="b"):
    return table.to_arrow()[column].to_pylist()


@pytest.mark.parametrize("status", [503, 429])
def test_a_failure_that_passes_costs_no_row(create_evolving, server, write, status):
    table = create_evolving(COLUMNS, ON_FAILURE)
    server.answer = lambda r: r.refuse(status) if r.attempt <= 2 else r.serve()
    write({"b": server.blobs("a", "b")})
    assert stored(table) == [content("a"), content("b")]


def test_a_body_that_breaks_off_is_resumed(create_evolving, server, write):
    table = create_evolving(COLUMNS, SMALL_BUDGET)
    server.answer = lambda r: r.serve(at_most=len(content(r.name)) * 2 // 5)
    write({"b": server.blobs("held-100", "streamed-100000")})
    assert stored(table) == [content("held-100"), content("streamed-100000")]
    assert server.requests["held-100"] == [None, "bytes=40-", "bytes=80-"]


@pytest.mark.parametrize("name", ["held-100", "streamed-100000"])
@pytest.mark.parametrize(
    ("resume", "message"),
    [
        (lambda r: r.serve(version="2"), "it changed while it was being read"),
        (lambda r: r.refuse(404), "the server answered 404"),
        (lambda r: r.refuse(302, Location="/other"), "its body broke off, and then it moved"),
    ],
    ids=["changed", "gone", "moved"],
)
def test_a_body_that_cannot_be_resumed_is_neither_joined_nor_null(
    create_evolving, path, files_in, server, write, name, resume, message
):
    create_evolving(COLUMNS, SMALL_BUDGET | ON_MISSING | ON_FAILURE)
    server.answer = lambda r: resume(r) if "Range" in r.headers else r.serve(at_most=50)
    place = "column 'b', row 2" if name.startswith("held") else "row 2: column 'b'"
    with pytest.raises(StorageError, match=f"{place}: cannot read .*{name}: {message}"):
        write({"b": [b"x", None, *server.blobs(name), b"y"]})
    assert files_in(path) == ["schema/schema-0"]


NOON, LATER = "Mon, 05 Jan 2026 12:00:00 GMT", "Mon, 05 Jan 2026 12:00:07 GMT"


@pytest.mark.parametrize(
    ("first", "second", "size", "message"),
    [
        ({"Date": LATER, "ETag": 'W/"1"'}, {"ETag": 'W/"2"'}, 10, "it changed"),
        ({"Date": LATER}, {}, 12, "it changed"),
        ({"Date": NOON}, {}, 10, "names no version"),
    ],
    ids=["weak tag", "size", "same second"],
)
def test_one_time_of_change_does_not_join_two_versions(
    create_evolving, server, write, first, second, size, message
):
    def answer(request):
        if request.attempt == 1:
            status, headers, body = 200, first | {"Content-Length": 10}, b"A" * 5
        else:
            extent = {"Content-Range": f"bytes 5-{size - 1}/{size}", "Content-Length": size - 5}
            status, headers, body = 206, second | extent | {"Date": LATER}, b"B" * (size - 5)
        request.send_response_only(status)
        for header in (headers | {"Last-Modified": NOON}).items():
            request.send_header(*header)
        request.end_headers()
        request.wfile.write(body)

    create_evolving(COLUMNS)
    server.answer = answer
    with pytest.raises(StorageError, match=message):
        write({"b": server.blobs("a")})


def test_a_compressed_body_is_neither_stored_nor_null(create_evolving, server, write):
    def answer(request):
        request.refuse(200, **{"Content-Encoding": "gzip"})
        request.wfile.write(gzip.compress(b"text"))

    create_evolving(COLUMNS, ON_FAILURE)
    server.answer = answer
    with pytest.raises(InvalidDataError, match=r"row 0: .*Content-Encoding 'gzip'"):
        write({"b": server.blobs("a")})


def test_a_signed_query_with_an_address_in_it_stays_out_of_messages(create_evolving, server, write):
    create_evolving(COLUMNS)
    with pytest.raises(InvalidDataError, match="not a plain HTTP URL") as caught:
        write({"b": server.blobs("my cat?GoogleAccessId=me@shop.example&Signature=hunter2")})
    assert "hunter2" not in str(caught.value)


def test_downloads_run_side_by_side_and_keep_their_places(create_evolving, server, write):
    """None is answered until eight have been asked for."""
    barrier = threading.Barrier(8, timeout=30)

    def answer(request):
        barrier.wait()
        request.serve()

    def rows(blob):
        return {
            "id": list(range(8)),
            "part": [i % 3 for i in range(8)],
            "b": [blob(f"b{i}") for i in range(8)],
            "many": [[b"own", blob(f"m{i}"), None, blob(f"n{i}")] for i in range(8)],
            "keyed": [
                [(7, blob(f"k{i}")), (8, blob(f"l{i}"))] if i % 2 else None for i in range(8)
            ],
        }

    nested = {"part": pa.int32(), "many": pa.list_(BLOB), "keyed": pa.map_(pa.int32(), BLOB)}
    table = create_evolving(COLUMNS | nested, partition_keys=["part"])
    server.answer = answer
    write(rows(lambda name: server.blobs(name)[0]))
    assert table.to_arrow().sort_by("id").to_pydict() == rows(content)
    assert list(server.requests.values()) == [[None]] * 32


@pytest.mark.parametrize("is_sized", [True, False], ids=["sized", "unsized"])
@pytest.mark.parametrize("is_keyed", [False, True], ids=["blob files", "packs"])
def test_more_than_the_budget_holds(path, server, write, is_keyed, is_sized):
    def rows(blob):
        sizes = [0, 20_000, 30_000, 50_000, 1]
        return {
            "id": list(range(60)),
            "b": [blob(f"b{i}-{sizes[i % 5]}") for i in range(60)],
            "many": [[blob(f"m{j}-30000") for j in range(40 * (i == 33))] for i in range(60)],
        }

    schema = pa.schema(COLUMNS | {"many": pa.list_(BLOB)})
    keys = {"primary_keys": ["id"]} if is_keyed else {}
    empty = schema.empty_table()
    headrace.write(path, empty, blob_columns=["b", "many"], options=SMALL_BUDGET, **keys)
    server.answer = lambda r: r.serve(is_sized=is_sized)
    write(rows(lambda name: server.blobs(name)[0]))
    assert headrace.open_table(path).to_arrow().sort_by("id").to_pydict() == rows(content)


def test_what_looks_like_a_descriptor_is_stored_as_it_came(
    create_evolving, server, write, tmp_path
):
    def answer(request):
        request.refuse(200)
        request.wfile.write(lookalike)

    table = create_evolving(COLUMNS)
    (tmp_path / "secret").write_bytes(b"secret")
    lookalike, server.answer = BlobDescriptor(tmp_path / "secret").serialize(), answer
    write({"b": server.blobs("a")})
    assert stored(table) == [lookalike]


def test_memory_does_not_grow_with_what_is_downloaded(create_evolving, path, server):
    create_evolving(COLUMNS, {"write-buffer-size": "32 mb"})
    script = f"""
import headrace, pyarrow
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
table = headrace.open_table({str(path)!r}).copy({{"headrace.blob-sources": {server.url!r}}})
names = ["small-{2**20}"] * 200 + ["large-{100 * 2**20}"]
with table.transaction() as tx:
    tx.write({{"b": [headrace.BlobDescriptor({server.url!r} + "/first")]}})
    before = peak()
    tx.write({{"b": [headrace.BlobDescriptor({server.url!r} + "/" + name) for name in names]}})
print(tx.summary.size_bytes >> 20, (peak() - before) >> 10)"""
    stored_mib, added_mib = map(
        int, subprocess.check_output([sys.executable, "-c", script]).split()
    )
    for file in path.glob("*/*.blob"):
        file.unlink()
    assert stored_mib == 300
    assert added_mib < 100


def test_the_first_row_that_fails_is_named(create_evolving, path, server):
    """Nor does it wait for a later row, whose server is silent."""
    table = create_evolving(COLUMNS).copy({"headrace.blob-sources": server.url})
    server.answer = lambda r: r.rfile.read() if r.name == "silent" else r.serve()
    batches = [server.blobs("a", "b"), server.blobs("c", "403", "404", "silent")]
    chunks = [pa.array([blob.serialize() for blob in batch], BLOB) for batch in batches]
    with (
        pytest.raises(StorageError, match=r"column 'b', row 3: cannot read .*answered 403"),
        table.transaction() as tx,
    ):
        tx.write(pa.table({"b": pa.chunked_array(chunks)}))

    def write_rows():
        with table.transaction() as tx:
            for blob in [b"x", b"y", *server.blobs("a", "404")]:
                tx.write_row([0, blob])

    with pytest.raises(StorageError, match=r"column 'b', row 3: cannot read .*answered 404"):
        write_rows()


def test_a_video_that_fails_names_its_row(create_evolving, server, write):
    create_evolving(COLUMNS, {"video-frame-field": "b"} | ON_MISSING)
    frames = [
        VideoFrameDescriptor(f"{server.url}/{name}", 0, -1, frame)
        for name in ("a", "404")
        for frame in range(3)
    ]
    with pytest.raises(StorageError, match=r"row 3: column 'b': cannot read .*404"):
        write({"b": frames})
    assert len(server.requests["a"]) == 1


def test_the_tables_http_settings_hold(create_evolving, path, server, write):
    table = create_evolving(COLUMNS)
    elsewhere = "http://media.test"  # The server is its proxy, and answers in its place.
    headrace.write(
        path,
        {"b": [BlobDescriptor(f"{elsewhere}/a")]},
        options={"headrace.blob-sources": elsewhere},
        storage_options={"headrace.http.proxy": server.url},
    )
    assert stored(table) == [content("a")]

    server.answer = lambda r: r.rfile.read()
    with pytest.raises(StorageError, match=r"row 0: .*timed out"):
        write({"b": server.blobs("silent")}, NO_RETRIES | {"headrace.http.timeout": "1 ms"})
    assert len(server.requests["silent"]) <= 1


@pytest.mark.parametrize(
    ("options", "nulls"),
    [
        ({}, []),
        (ON_MISSING, ["404", "no file"]),
        (ON_FAILURE, ["403", "503", "no answer", "no file", "directory"]),
    ],
    ids=["neither", "missing", "failure"],
)
def test_a_null_stands_only_for_what_the_option_names(
    create_evolving, server, write, tmp_path, options, nulls
):
    table = create_evolving(COLUMNS, options)
    (tmp_path / "short").write_bytes(b"abc")
    server.answer = lambda r: None if r.name == "mute" else r.serve()
    sources = {name: server.blobs(name)[0] for name in ("404", "403", "503", "416")} | {
        "no answer": server.blobs("mute")[0],
        "no file": BlobDescriptor(tmp_path / "missing"),
        "directory": BlobDescriptor(tmp_path),
        "short file": BlobDescriptor(tmp_path / "short", 0, 4),
        "short resource": BlobDescriptor(f"{server.url}/a-3", 0, 4),
    }
    written = []
    for name, source in sources.items():
        try:
            write({"b": [source, *server.blobs("a")]}, NO_RETRIES)
            written.append(name)
        except (StorageError, InvalidDataError) as error:
            assert "column 'b', row 0" in str(error)  # noqa: PT017
    assert written == nulls
    assert stored(table) == [None, content("a")] * len(nulls)


def test_nulls_within_arrays_and_maps_are_logged(create_evolving, server, write, caplog):
    nested = {"many": pa.list_(BLOB), "keyed": pa.map_(pa.int32(), BLOB)}
    table = create_evolving(COLUMNS | nested, ON_MISSING | SMALL_BUDGET)
    good, gone = server.blobs("a", "404?token=hush")
    large = BlobDescriptor(gone.uri, 0, 10**9)
    with caplog.at_level(logging.WARNING, logger="headrace"):
        write({"b": [good, large], "many": [[gone, good], []], "keyed": [None, [(1, gone)]]})
    assert stored(table) == [content("a"), None]
    assert stored(table, "many") == [[None, content("a")], []]
    assert stored(table, "keyed") == [None, [(1, None)]]
    places = [message.partition(" gets a null: cannot read")[0] for message in caplog.messages]
    assert places == ["column 'many', row 0", "column 'b', row 1", "column 'keyed', row 1"]
    assert "hush" not in caplog.text


def test_no_null_for_a_source_that_is_not_allowed(create_evolving, path, server):
    table = create_evolving(COLUMNS, ON_MISSING | ON_FAILURE)
    server.answer = lambda r: r.refuse(302, Location="/private/404")
    for uri in (f"{server.url}/private/404", f"{server.url}/public/a", "/no/such/file"):
        with pytest.raises(InvalidDataError, match=r"row 0: .*does not allow"):
            headrace.write(
                path,
                {"b": [BlobDescriptor(uri)]},
                options={"headrace.blob-sources": f"{server.url}/public"},
            )
    assert stored(table) == []


def test_no_null_where_the_type_has_none(create_evolving, server, write):
    create_evolving([pa.field("id", pa.int32()), pa.field("b", BLOB, False)], ON_MISSING)
    with pytest.raises(StorageError, match=r"column 'b', row 1: the blob is NOT NULL: .*404"):
        write({"b": server.blobs("a", "404")})


def test_no_null_for_a_blob_that_cannot_be_stored(create_evolving, path, server, write):
    table = create_evolving(COLUMNS, ON_MISSING | ON_FAILURE | SMALL_BUDGET)
    (path / "bucket-0").write_bytes(b"in the way")
    with pytest.raises(StorageError, match="bucket-0"):
        write({"b": server.blobs(f"large-{5 * 2**20}")})
    assert stored(table) == []


def test_a_compaction_turns_no_lost_blob_into_a_null(create_evolving, path):
    table = create_evolving(COLUMNS, ON_MISSING | ON_FAILURE | {"blob-compaction.enabled": True})
    for value in (b"a", b"b"):
        headrace.write(path, {"id": [1], "b": [value]})
    lost = next(path.glob("*/*.blob"))
    away = lost.rename(path / "away")
    with pytest.raises(headrace.HeadraceError, match=re.escape(lost.name)):
        table.compact()
    away.rename(lost)
    assert stored(table) == [b"a", b"b"]


@pytest.mark.parametrize("is_sized", [True, False])
def test_an_offset_past_the_end_is_no_empty_blob(create_evolving, server, write, is_sized):
    def ignore_the_range(request):
        del request.headers["Range"]
        request.serve(is_sized=is_sized)

    create_evolving(COLUMNS)
    server.answer = ignore_the_range
    with pytest.raises(InvalidDataError, match="has 100 bytes"):
        write({"b": [BlobDescriptor(f"{server.url}/a-100", 1000, -1)]})


def test_the_time_for_retries_starts_anew_while_bytes_arrive(create_evolving, server, write):
    table = create_evolving(COLUMNS)
    server.answer = lambda r: r.serve(at_most=10)
    write({"b": server.blobs("a-100")}, {"headrace.http.retry-time": "1 ms"})
    assert stored(table) == [content("a-100")]


def test_no_message_shows_a_password_that_spoils_its_url(create_evolving, server, write):
    create_evolving(COLUMNS)
    with pytest.raises(InvalidDataError, match="not a plain HTTP URL") as caught:
        write({"b": [BlobDescriptor(server.url.replace("//", "//us:hun/ter2@") + "/a")]})
    assert not re.search("hun|ter2", str(caught.value))
