"""Blobs that are read when they are needed, and descriptors of where they are."""

from __future__ import annotations

import io
import operator
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO, Self

from . import _native
from ._arguments import Location
from ._errors import InvalidDataError, InvalidStateError

_SOURCES_OPTION = "headrace.blob-sources"


class BlobDescriptor:
    """Names `length` bytes of a file or URL from `offset`. A length of -1 reaches to its end."""

    def __init__(self, uri: Location, offset: int = 0, length: int = -1) -> None:
        self._place = (os.fspath(uri), operator.index(offset), operator.index(length))
        self._frame: tuple[int, int, int] | None = None
        self._version = 2

    @property
    def uri(self) -> str:
        """A path, or a `file:` or HTTP URI."""
        return self._place[0]

    @property
    def offset(self) -> int:
        """In bytes."""
        return self._place[1]

    @property
    def length(self) -> int:
        """In bytes, or -1."""
        return self._place[2]

    @property
    def version(self) -> int:
        """Of the bytes that it was read from."""
        return self._version

    def serialize(self) -> bytes:
        """As a value of a blob column, these bytes stand for the ones that they name."""
        return _native.serialize_descriptor(
            os.fsencode(self.uri), self.offset, self.length, self._frame
        )

    @classmethod
    def deserialize(cls, data: bytes) -> Self:
        """The inverse. A descriptor of a frame is a `VideoFrameDescriptor`."""
        uri, offset, length, frame = _native.parse_descriptor(bytes(data))
        place = (os.fsdecode(uri), offset, length)
        descriptor = (
            BlobDescriptor(*place) if frame is None else VideoFrameDescriptor(*place, *frame)
        )
        if not isinstance(descriptor, cls):
            raise InvalidDataError(f"{descriptor} is not a {cls.__name__}")
        descriptor._version = data[0] if frame is None else 2
        return descriptor

    @staticmethod
    def is_blob_descriptor(data: object) -> bool:
        """Whether a writer takes these bytes for a descriptor rather than for content."""
        return isinstance(data, bytes | bytearray) and _native.is_descriptor(bytes(data[:18]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BlobDescriptor) and self._members() == other._members()

    def __hash__(self) -> int:
        return hash(self._members())

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._members()}"

    def _members(self) -> tuple[str | int, ...]:
        return (*self._place, *(self._frame or ()))


class VideoFrameDescriptor(BlobDescriptor):
    """One frame, counted from 0, of the whole encoded video that the first three arguments name."""

    def __init__(
        self,
        uri: Location,
        offset: int,
        length: int,
        frame_index: int,
        keyframe_index_offset: int = -1,
        keyframe_index_length: int = 0,
    ) -> None:
        super().__init__(uri, offset, length)
        self._frame: tuple[int, int, int] = (
            operator.index(frame_index),
            keyframe_index_offset,
            keyframe_index_length,
        )

    @property
    def frame_index(self) -> int:
        """In presentation order."""
        return self._frame[0]

    @property
    def payload_descriptor(self) -> BlobDescriptor:
        """The video."""
        return BlobDescriptor(*self._place)


#: Is told the column and the place of each blob as it is written, or `None` for a null row.
BlobConsumer = Callable[[str, BlobDescriptor | None], object]


class UriReader:
    """Which sources a `BlobRef` may read. `Table.file_io` is one, after the table's options."""

    def __init__(
        self,
        options: Mapping[str, str] | None = None,
        storage_options: Mapping[str, str] | None = None,
    ) -> None:
        sources = (options or {}).get(_SOURCES_OPTION)
        self._storage_options = dict(storage_options or {})
        self._options = {} if sources is None else {_SOURCES_OPTION: sources}

    @property
    def uri_reader_factory(self) -> Self:
        """Itself: one reader serves every URI."""
        return self

    def create(self, uri: str) -> Self:
        """Itself."""
        return self

    def _open(self) -> _native.BlobReader:
        return _native.BlobReader.open(self._options | self._storage_options)


def reader_of_table(
    path: str, options: Mapping[str, str], storage_options: Mapping[str, str]
) -> UriReader:
    """A table's own files are always allowed, and by default its copies of blobs."""
    copies = options.get("blob-external-storage-path", "")
    remote = [place for place in (path, copies) if "://" in place and not place.startswith("file:")]
    sources = options.get(_SOURCES_OPTION, ",".join(["/", *remote]) if remote else None)
    if sources is None or "," in path:
        return UriReader(options, storage_options)
    allowed = path if sources == "none" else f"{path},{sources}"
    return UriReader({_SOURCES_OPTION: allowed}, storage_options)


class Blob(ABC):
    """A value for a blob column, in any frame or row."""

    @abstractmethod
    def to_data(self) -> bytes:
        """All of its bytes."""

    @abstractmethod
    def to_descriptor(self) -> BlobDescriptor:
        """Where they are, unless that is in memory."""

    @abstractmethod
    def new_input_stream(self) -> BinaryIO:
        """A stream of them that can seek."""

    @staticmethod
    def from_data(data: bytes) -> BlobData:
        """These bytes, even if they look like a descriptor."""
        return BlobData(data)

    @staticmethod
    def from_local(file: Location) -> BlobRef:
        """A whole file."""
        path = os.fspath(file)
        return BlobRef(
            None,
            BlobDescriptor(path if path.startswith("file:") else os.path.join(os.getcwd(), path)),
        )

    @staticmethod
    def from_http(uri: str) -> BlobRef:
        """What is at that URL. A table takes it only if `headrace.blob-sources` allows."""
        return BlobRef(UriReader({_SOURCES_OPTION: "http://,https://"}), BlobDescriptor(uri))

    @staticmethod
    def from_file(
        file_io: UriReader | None, file_path: Location, offset: int, length: int
    ) -> BlobRef:
        """Part of a file."""
        return BlobRef(file_io, BlobDescriptor(file_path, offset, length))

    @staticmethod
    def from_descriptor(uri_reader: UriReader | None, descriptor: BlobDescriptor) -> BlobRef:
        """Without a reader, any local file may be read."""
        return BlobRef(uri_reader, descriptor)

    @staticmethod
    def from_bytes(
        data: bytes | None,
        file_io: UriReader | None = None,
        uri_reader_factory: UriReader | None = None,
        allow_blob_data: bool = True,
    ) -> Blob | None:
        """A value as a read gives it: a descriptor, or else content if that is allowed."""
        if data is None:
            return None
        if allow_blob_data and not BlobDescriptor.is_blob_descriptor(data):
            return BlobData(data)
        return BlobRef(uri_reader_factory or file_io, BlobDescriptor.deserialize(data))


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


def holds_blob(value: Any) -> bool:
    """Whether it is a blob or a descriptor, or a collection with one."""
    if isinstance(value, Mapping):
        return any(map(holds_blob, value.values()))
    return (
        any(map(holds_blob, value))
        if isinstance(value, list | tuple)
        else isinstance(value, Blob | BlobDescriptor)
    )


def plain_blobs(value: Any) -> Any:
    """The same value, with the bytes that a writer takes in place of each blob or descriptor."""
    if isinstance(value, BlobRef):
        if value.uri_reader._options:
            value.uri_reader._open().check(value.to_descriptor().serialize())
        value = value.to_descriptor()
    if isinstance(value, BlobDescriptor):
        return value.serialize()
    if isinstance(value, Blob):
        data = value.to_data()
        return _native.blob_of_content(data) if data[:1] <= b"\x02" else data
    if isinstance(value, Mapping):
        return {key: plain_blobs(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(plain_blobs, value))
    return value
