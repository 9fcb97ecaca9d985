"""The XML parts of a workbook, within the limits that docs/files.md states."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

# The XML that is in memory at once: one row, one string, or a part that is read whole.
_MAX_HELD_BYTES = 4 << 20
# Sheets pack to a tenth or so. A part may be as large as the second number however well it packs.
_MAX_PACKING_RATIO = 200
_ALWAYS_ALLOWED_BYTES = 16 << 20


class Archive(zipfile.ZipFile):
    """`ZipFile` gives no more of a part than its stated size, so that size can be relied on."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self._size = file.seek(0, os.SEEK_END)

    def read(self, name: str | zipfile.ZipInfo, pwd: bytes | None = None) -> bytes:
        """A whole part, as openpyxl asks for it."""
        with self.open(name, pwd=pwd) as part:
            return _Guard(part).read(_MAX_HELD_BYTES + 1)

    def elements(self, name: str, depth: int) -> Iterator[tuple[str, Element]]:
        """Streams the elements that are `depth` below the root, each with its parent's tag."""
        info = self.getinfo(name)
        allowed_bytes = _MAX_PACKING_RATIO * min(info.compress_size, self._size)
        if info.file_size > max(allowed_bytes, _ALWAYS_ALLOWED_BYTES):
            raise NotImplementedError(
                f"{name} unpacks to more than {_MAX_PACKING_RATIO} times its size"
            )
        with self.open(info) as part:
            guard = _Guard(part)
            ancestors: list[Element] = []
            try:
                for event, element in ElementTree.iterparse(guard, ("start", "end")):
                    if event == "start":
                        ancestors.append(element)
                        continue
                    ancestors.pop()
                    if len(ancestors) == depth:
                        yield ancestors[-1].tag, element
                    if 0 < len(ancestors) <= depth:
                        del ancestors[-1][0]
                        guard.held_bytes = 0
            except (ElementTree.ParseError, expat.ExpatError) as error:
                raise ValueError(f"{name} is damaged: {error}") from error


class _Guard:
    """Passes XML on, unless it would take too much memory once it is parsed."""

    def __init__(self, part: IO[bytes]) -> None:
        self.held_bytes = 0  # Read since the last element was let go.
        self._part = part
        self._has_root = False
        self._prolog = expat.ParserCreate()
        self._prolog.StartDoctypeDeclHandler = self._on_doctype
        self._prolog.StartElementHandler = self._on_element

    def read(self, size: int = -1) -> bytes:
        data = self._part.read(size)
        self.held_bytes += len(data)
        if self.held_bytes > _MAX_HELD_BYTES:
            raise NotImplementedError(
                f"{self._part.name} has an element of more than {_MAX_HELD_BYTES >> 20} MiB"
            )
        if not self._has_root:
            self._prolog.Parse(data)
        return data

    def _on_doctype(self, *_: object) -> None:
        """Its entities would get round the limits, and the format forbids it."""
        raise ValueError(f"{self._part.name} has a DOCTYPE")

    def _on_element(self, *_: object) -> None:
        self._has_root = True
