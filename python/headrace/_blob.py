"""Blobs that are read when they are needed."""

from __future__ import annotations

import io
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO, Self

from . import _native
from ._arguments import Location
from ._blob_streams import read_stream, value_of_stream
from ._descriptor import BlobDescriptor
from ._errors import InvalidStateError
from ._handle import TableHandle

SOURCES_OPTION = "headrace.blob-sources"


class UriReader:
    """Which sources a `BlobRef` may read. `Table.file_io` is one, after the table's options."""

    def __init__(
        self,
        options: Mapping[str, str] | None = None,
        storage_options: Mapping[str, str] | None = None,
    ) -> None:
        sources = (options or {}).get(SOURCES_OPTION)
        self._storage_options = dict(storage_options or {})
        self._options = {} if sources is None else {SOURCES_OPTION: sources}

    @property
    def uri_reader_factory(self) -> Self:
        """This reader itself, since one reader serves every URI."""
        return self

    def create(self, uri: str) -> Self:
        """Returns this reader itself, whatever the URI."""
        return self

    @cached_property
    def _for_stored_values(self) -> UriReader:
        """This reader, but with no local file allowed by default."""
        return UriReader({SOURCES_OPTION: "none"} | self._options, self._storage_options)

    def _open(self) -> _native.BlobReader:
        return _native.BlobReader.open(self._options | self._storage_options)


class TableUriReader(UriReader):
    """Also reads the table's own blob files."""

    def __init__(self, table: TableHandle) -> None:
        super().__init__(table.options)
        self._table = table.copy(self._options or {SOURCES_OPTION: "/"})

    @cached_property
    def _for_stored_values(self) -> UriReader:
        return self if self._options else TableUriReader(self._table.copy({SOURCES_OPTION: "none"}))

    def _open(self) -> _native.BlobReader:
        return _native.BlobReader.of(self._table._native)


class Blob(ABC):
    """A value for a blob column, in any frame or row.

    A subclass needs only `new_input_stream`. A writer opens that stream when it gets to the row,
    reads it piece by piece, and closes it.
    """

    def to_data(self) -> bytes:
        """All of the blob's bytes."""
        return read_stream(self.new_input_stream)

    def to_descriptor(self) -> BlobDescriptor:
        """Where the blob's bytes are. Only a blob in a file or at a URL has a descriptor."""
        raise InvalidStateError(f"a {type(self).__name__} has no descriptor")

    @abstractmethod
    def new_input_stream(self) -> BinaryIO:
        """A new stream of the blob's bytes. Those of Headrace's own blobs can seek."""

    @staticmethod
    def from_data(data: bytes) -> BlobData:
        """A blob of these bytes, even if they look like a descriptor."""
        return BlobData(data)

    @staticmethod
    def from_local(file: Location) -> BlobRef:
        """A blob of a whole file."""
        path = os.fspath(file)
        return BlobRef(
            None,
            BlobDescriptor(path if path.startswith("file:") else os.path.join(os.getcwd(), path)),
        )

    @staticmethod
    def from_http(uri: str) -> BlobRef:
        """What is at that URL. A table takes it only if `headrace.blob-sources` allows."""
        return BlobRef(UriReader({SOURCES_OPTION: "http://,https://"}), BlobDescriptor(uri))

    @staticmethod
    def from_file(
        file_io: UriReader | None, file_path: Location, offset: int, length: int
    ) -> BlobRef:
        """A blob of part of a file."""
        return BlobRef(file_io, BlobDescriptor(file_path, offset, length))

    @staticmethod
    def from_descriptor(uri_reader: UriReader | None, descriptor: BlobDescriptor) -> BlobRef:
        """A blob of what the descriptor names. Without a reader, any local file may be read."""
        return BlobRef(uri_reader, descriptor)

    @staticmethod
    def from_bytes(
        data: bytes | None,
        file_io: UriReader | None = None,
        uri_reader_factory: UriReader | None = None,
        allow_blob_data: bool = True,
    ) -> Blob | None:
        """A value as a read gives it: a descriptor, or else content if that is allowed.

        Bytes grant nothing. With a table's `file_io` the descriptor is followed into that table's
        own blob files and its handle's `headrace.blob-sources`, and without a reader nowhere.
        """
        if data is None:
            return None
        if allow_blob_data and not BlobDescriptor.is_blob_descriptor(data):
            return BlobData(data)
        reader = uri_reader_factory or file_io or UriReader()
        return BlobRef(reader._for_stored_values, BlobDescriptor.deserialize(data))


@dataclass(frozen=True, init=False)
class BlobData(Blob):
    """A blob in memory."""

    data: bytes

    def __init__(self, data: bytes | bytearray | memoryview | None = None) -> None:
        if not isinstance(data, bytes | bytearray | memoryview | None):
            raise TypeError(f"expected bytes, not {type(data).__name__}")
        object.__setattr__(self, "data", bytes(data or b""))

    def to_data(self) -> bytes:
        return self.data

    def to_descriptor(self) -> BlobDescriptor:
        raise InvalidStateError("a blob in memory has no descriptor")

    def new_input_stream(self) -> BinaryIO:
        return io.BytesIO(self.data)


class BlobRef(Blob):
    """A blob that stays where it is until it is read. A writer streams it."""

    def __init__(self, uri_reader: UriReader | None, descriptor: BlobDescriptor) -> None:
        self.uri_reader = uri_reader or UriReader()
        self._descriptor = descriptor

    def to_data(self) -> bytes:
        return self.uri_reader._open().read(self._descriptor.serialize())

    def to_descriptor(self) -> BlobDescriptor:
        return self._descriptor

    def new_input_stream(self) -> BinaryIO:
        return io.BufferedReader(_BlobStream(self.uri_reader._open(), self._descriptor), 1 << 18)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BlobRef) and self._descriptor == other._descriptor

    def __hash__(self) -> int:
        return hash(self._descriptor)

    def __repr__(self) -> str:
        return f"BlobRef({self._descriptor})"


class _BlobStream(io.RawIOBase):
    def __init__(self, reader: _native.BlobReader, descriptor: BlobDescriptor) -> None:
        self._reader = reader
        self._descriptor = descriptor
        self._size = reader.size_of(descriptor.serialize())
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise ValueError(f"cannot seek to {position}")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._take(self._size)

    def _take(self, count: int) -> bytes:
        count = min(count, self._size - self._position)
        if count <= 0:
            return b""
        part = BlobDescriptor(self._descriptor.uri, self._descriptor.offset + self._position, count)
        data = self._reader.read(part.serialize())
        self._position += count
        return data


# A writer has faster ways to the bytes of these.
_OWN_STREAMS = (BlobData.new_input_stream, BlobRef.new_input_stream)


def plain_blobs(value: Any) -> Any:
    """The same value, with the bytes that a writer takes in place of each blob or descriptor."""
    if isinstance(value, Blob) and type(value).new_input_stream not in _OWN_STREAMS:
        return value_of_stream(value.new_input_stream)
    if isinstance(value, BlobRef):
        if value.uri_reader._options:
            value.uri_reader._open().check(value.to_descriptor().serialize())
        value = value.to_descriptor()
    if isinstance(value, BlobDescriptor):
        return value._as_source()
    if isinstance(value, Blob):
        data = value.to_data()
        return _native.blob_of_content(data) if data[:1] <= b"\x02" else data
    if isinstance(value, Mapping):
        return {key: plain_blobs(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(plain_blobs, value))
    return value
