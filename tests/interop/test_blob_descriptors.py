"""Blobs that lie outside the table: descriptor fields, and external storage."""

import pytest

import headrace
from headrace import Blob, BlobDescriptor

from . import disk, samples
from .checks import assert_same_rows, content_of, path_of
from .formats import JAVA_FORMATS
from .peers.process import PeerError
from .peers.proxy import Proxy, Reply
from .rows import numbered
from .schemas import define_evolving

AS_DESCRIPTOR = {"blob-as-descriptor": "true"}
ANY_FILE = {"headrace.blob-sources": "/"}


@pytest.fixture
def described(tmp_path):
    """Returns descriptors of parts of a file, and their contents."""
    content = bytes(range(256))
    source = tmp_path / "source.bin"
    source.write_bytes(content)
    places = [(str(source), 0, 256), (source.as_uri(), 10, 5), (f"file:{source}", 200, 0)]
    descriptors = [BlobDescriptor(*place).serialize() for place in places]
    contents = [content[offset : offset + length] for _, offset, length in places]
    return [None, *descriptors], [None, *contents]


@pytest.mark.parametrize("format_", JAVA_FORMATS)
@pytest.mark.parametrize("writer", ["headrace", "peer"])
def test_a_descriptor_field_holds_what_it_was_given(
    peer, ours, new_table, described, writer, format_
):
    descriptors, contents = described
    options = {"file.format": format_, "blob-descriptor-field": "b"}
    schema = define_evolving({"b": "BLOB"}, options=options)
    table = new_table(ours if writer == "headrace" else peer, schema, numbered("b", descriptors))

    assert [file.suffix for file in disk.data_files(table)] == [f".{format_}"]
    for reader in (peer, ours):
        assert_same_rows(reader.read(table, options=ANY_FILE), numbered("b", contents))
        assert_same_rows(reader.read(table, options=AS_DESCRIPTOR), numbered("b", descriptors))


@pytest.mark.parametrize("writer", ["headrace", "peer"])
def test_a_descriptor_field_beside_a_blob_file(peer, ours, new_table, described, writer):
    def rows(values):
        return [{"id": i, "inline": value, "copied": value} for i, value in enumerate(values)]

    descriptors, contents = described
    columns = {"inline": "BLOB", "copied": "BLOB"}
    schema = define_evolving(columns, options={"blob-descriptor-field": "inline"})
    table = new_table(ours if writer == "headrace" else peer, schema, rows(descriptors))

    assert len(disk.files_ending(table, ".blob")) == 1
    for reader in (peer, ours):
        assert_same_rows(reader.read(table, options=ANY_FILE), rows(contents))


@pytest.mark.parametrize(
    "options", [{}, {"blob-write-null-on-fetch-failure": "true"}], ids=["plain", "lenient"]
)
def test_a_download_under_a_private_authority(newest_java, ours, new_table, authority, options):
    """A certificate that is not trusted is an error even where a failed download is a null."""
    table = new_table(ours, define_evolving({"b": "BLOB"}, options=options))
    content, requests = bytes(range(256)) * 300, []
    reply = Reply(200, [("Content-Length", str(len(content)))], content)
    with Proxy(None) as server:
        server.answer = lambda request: requests.append(request) or reply
        url = f"{authority.secure(server)}/image"
        data = {"id": [0, 1], "b": [Blob.from_http(url), BlobDescriptor(url, 10, 5)]}
        allowed = {"headrace.blob-sources": server.url}
        headrace.write(table, data, options=allowed, storage_options=authority.options)

        requests.clear()
        with pytest.raises(headrace.StorageError, match=r"certificate.*'headrace\.http\.ca-file'"):
            headrace.write(table, data, options=allowed)
        assert requests == []
    assert_same_rows(newest_java.read(table), numbered("b", [content, content[10:15]]))


def external(directory, columns, options=None):
    """Returns a schema whose columns `one` and `two` are stored in that directory."""
    own = {
        "blob-descriptor-field": "one,two",
        "blob-external-storage-field": "one,two",
        "blob-external-storage-path": str(directory),
        "blob.target-file-size": "6 kb",
    }
    return define_evolving({"one": "BLOB", "two": "BLOB"} | columns, options=own | (options or {}))


@pytest.mark.parametrize("format_", JAVA_FORMATS)
@pytest.mark.parametrize("others", [{}, {"kept": "BLOB"}], ids=["alone", "beside-a-blob-file"])
def test_peers_read_our_external_storage(peer, ours, new_table, tmp_path, others, format_):
    schema = external(tmp_path, others, {"file.format": format_})
    rows = samples.varied_rows(schema, range(40))
    table = new_table(ours, schema, rows[:20], rows[20:])

    assert_same_rows(peer.read(table), rows)
    descriptors = [row["one"] for row in peer.read(table, options=AS_DESCRIPTOR) if row["one"]]
    assert list(map(content_of, descriptors)) == [r["one"] for r in rows if r["one"] is not None]
    assert {path_of(BlobDescriptor.deserialize(d)).parent for d in descriptors} == {tmp_path}


@pytest.mark.parametrize("creator", ["headrace", "java"])
def test_external_storage_is_shared_with_java_1(oldest_java, ours, new_table, tmp_path, creator):
    schema = external(tmp_path, {"kept": "BLOB"})
    rows = samples.varied_rows(schema, range(40))
    first, second = (ours, oldest_java) if creator == "headrace" else (oldest_java, ours)
    table = new_table(first, schema, rows[:20])
    second.write(table, rows[20:])

    for reader in (oldest_java, ours):
        assert_same_rows(reader.read(table), rows)


def test_our_external_files_are_those_of_java_1(oldest_java, ours, new_table, tmp_path):
    def files_of(writer, directory):
        schema = external(directory, {})
        new_table(writer, schema, samples.varied_rows(schema, range(30)))
        return sorted(file.read_bytes() for file in directory.iterdir())

    expected = files_of(oldest_java, tmp_path / "java")
    assert len(expected) > 2
    assert files_of(ours, tmp_path / "ours") == expected


def test_recent_peers_add_only_descriptors(recent_peer, ours, new_table, described, tmp_path):
    descriptors, contents = described
    table = new_table(ours, external(tmp_path / "outside", {}))
    with pytest.raises(PeerError, match=r"(?i)descriptor"):
        recent_peer.write(table, [{"id": 0, "one": b"content", "two": None}])
    recent_peer.write(table, [{"id": 0, "one": descriptors[2], "two": None}])

    assert not (tmp_path / "outside").exists()
    assert ours.read(table, options=ANY_FILE) == [{"id": 0, "one": contents[2], "two": None}]
