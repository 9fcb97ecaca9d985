"""Lets a writer read the streams of the caller's own blobs, for as long as one call lasts."""

from __future__ import annotations

import functools
from collections.abc import Callable, Generator
from contextlib import closing
from contextvars import ContextVar
from typing import BinaryIO, NamedTuple, ParamSpec, TypeVar

from . import _native

_PIECE_BYTES = 1 << 20

_P = ParamSpec("_P")
_R = TypeVar("_R")


class _Call(NamedTuple):
    #: The values of these are valid.
    streams: dict[object, _native.StreamedBlob]
    reads_once: bool


_call: ContextVar[_Call | None] = ContextVar("headrace_call", default=None)


def streams_blobs(*, reads_once: bool = False) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Marks a function that converts values and stores them before it returns.

    With `reads_once` a blob is let go as soon as it is read, so that an endless input holds few.
    """

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        @functools.wraps(function)
        def with_streams(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            call = _Call({}, reads_once)
            token = _call.set(call)
            try:
                return function(*args, **kwargs)
            finally:
                _call.reset(token)
                call.streams.clear()

        return with_streams

    return decorate


def value_of_stream(open_stream: Callable[[], BinaryIO]) -> bytes:
    """The cell value that stores a stream's bytes. Outside `streams_blobs`, they are read now."""
    call = _call.get()
    if call is None:
        return _native.blob_of_content(read_stream(open_stream))
    key = object()

    def produce(put: Callable[[bytes], bool]) -> None:
        if call.reads_once:
            del call.streams[key]
        with closing(_pieces_of(open_stream)) as pieces:
            for piece in pieces:
                if not put(piece):
                    return

    call.streams[key] = _native.StreamedBlob(produce)
    return call.streams[key].value()


def held_stream_count() -> int:
    """How many blobs this call keeps alive for a writer."""
    call = _call.get()
    return 0 if call is None else len(call.streams)


def read_stream(open_stream: Callable[[], BinaryIO]) -> bytes:
    return b"".join(_pieces_of(open_stream))


def _pieces_of(open_stream: Callable[[], BinaryIO]) -> Generator[bytes, None, None]:
    with closing(open_stream()) as stream:
        while True:
            piece = stream.read(_PIECE_BYTES)
            # A stream that does not block gives None before its end.
            if not isinstance(piece, bytes | bytearray | memoryview):
                raise TypeError(f"a blob's stream gave {type(piece).__name__} instead of bytes")
            if not piece:
                return
            yield bytes(piece)
