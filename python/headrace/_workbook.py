"""The cells of .xlsx files, through openpyxl. The native module calls this.

openpyxl's worksheets are not used, since they lose data: they end where a wrong `dimension` says,
give None for a formula that has no result, turn 1900-02-29 into another day, miss the date formats
of East Asia, and keep escapes such as `_x000D_`. Its parser of rows is used directly instead.
"""

from __future__ import annotations

import os
import re
import zipfile
from typing import IO, Any
from xml.etree.ElementTree import Element

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import range_boundaries
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import ARC_CONTENT_TYPES, ARC_STYLE, SHARED_STRINGS, SHEET_MAIN_NS

from ._workbook_archive import Archive
from ._workbook_cells import BOOLEAN, ERROR, TEXT, UNREADABLE, NumberFormat, unescaped

_MAX_SHARED_STRINGS_BYTES = 256 << 20
_MAX_ROWS = 1 << 20
_MAX_COLUMNS = 1 << 14
_MAX_MERGED_RANGES = 1_000_000
_BATCH_CHARACTERS = 64 << 10
_MAX_ROW_CHARACTERS = 16 << 20

_MAIN = f"{{{SHEET_MAIN_NS}}}"
_UNCALCULATED = (
    "is a formula whose result was never calculated; open the workbook in a spreadsheet, have it "
    "recalculate, and save it"
)

Cell = tuple[int, int, str]  # The column, kind and text of a SheetCell.
Row = tuple[int, list[Cell]]


class Workbook:
    def __init__(self, descriptor: int) -> None:
        file = os.fdopen(descriptor, "rb", closefd=False)
        self.archive = _open_archive(file)
        reader = ExcelReader(file, read_only=True, keep_links=False)
        reader.archive = self.archive
        reader.read_manifest()
        reader.read_workbook()
        if not all(sheet.id for sheet in reader.parser.sheets):
            raise NotImplementedError("it is Strict Open XML; save it as an ordinary .xlsx")

        self._parts: dict[str, str] = {
            sheet.name: link.target
            for sheet, link in reader.parser.find_sheets()
            if link.Type.endswith("/worksheet")
        }
        self.epoch = reader.wb.epoch
        # openpyxl takes this flag to be set where a file leaves it out.
        settings = self.archive.elements(reader.parser.workbook_part_name, depth=1)
        self.awaits_calculation = any(e.get("fullCalcOnLoad") in ("1", "true") for _, e in settings)
        self.formats = self._read_formats()
        self.strings = self._read_strings(reader.package.find(SHARED_STRINGS))

    def sheet_names(self) -> list[str]:
        return list(self._parts)

    def read_sheet(self, name: str) -> SheetCursor:
        return SheetCursor(self, self._parts[name])

    def _read_formats(self) -> list[NumberFormat]:
        """By the number of a cell's style."""
        codes, used = dict(BUILTIN_FORMATS), []
        if ARC_STYLE in self.archive.namelist():
            for parent, element in self.archive.elements(ARC_STYLE, depth=2):
                number = int(element.get("numFmtId", 0))
                if parent == f"{_MAIN}numFmts":
                    codes[number] = element.get("formatCode", "")
                elif parent == f"{_MAIN}cellXfs":
                    used.append(number)
        formats = {number: NumberFormat.of(number, codes.get(number)) for number in set(used)}
        return [formats[number] for number in used] or [NumberFormat()]

    def _read_strings(self, part: Any) -> list[str]:
        if part is None:
            return []
        name = part.PartName.removeprefix("/")
        if self.archive.getinfo(name).file_size > _MAX_SHARED_STRINGS_BYTES:
            raise NotImplementedError(
                f"its shared strings have more than {_MAX_SHARED_STRINGS_BYTES >> 20} MiB"
            )
        items = (element for _, element in self.archive.elements(name, depth=1))
        return [Text.from_tree(item).content for item in items if item.tag == f"{_MAIN}si"]


class SheetCursor:
    def __init__(self, book: Workbook, part: str) -> None:
        self._book = book
        self._elements = book.archive.elements(part, depth=2)
        self._parser = WorkSheetParser(None, book.strings, data_only=True)
        self._merged_ranges: list[tuple[int, int, int]] = []

    def next_rows(self) -> list[Row]:
        rows, size = [], 0
        for _, element in self._elements:
            if element.tag == f"{_MAIN}mergeCell":
                self._add_merged_range(element.attrib["ref"])
            elif element.tag == f"{_MAIN}row":
                number, cells, row_size = self._read_row(element)
                if cells:
                    rows.append((number, cells))
                if (size := size + row_size) > _BATCH_CHARACTERS:
                    break
        return rows

    def merged_ranges(self) -> list[tuple[int, int, int]]:
        return self._merged_ranges

    def _add_merged_range(self, reference: str) -> None:
        column, first_row, _, last_row = range_boundaries(reference)
        if not (column and first_row and column <= _MAX_COLUMNS and last_row <= _MAX_ROWS):
            raise ValueError(f"the merged cells {reference} are out of range")
        if first_row < last_row:
            self._merged_ranges.append((first_row, last_row, column))
        if len(self._merged_ranges) > _MAX_MERGED_RANGES:
            raise NotImplementedError(f"it has more than {_MAX_MERGED_RANGES} merged ranges")

    def _read_row(self, element: Element) -> tuple[int, list[Cell], int]:
        """Returns its number, its cells, and how many characters they have."""
        previous = self._parser.row_counter
        if len(element) > _MAX_COLUMNS:
            raise ValueError(f"the row after row {previous} has more than {_MAX_COLUMNS} cells")
        try:
            number, parsed = self._parser.parse_row(element)
        except (ValueError, IndexError) as error:
            raise ValueError(f"the row after row {previous} is damaged: {error}") from error
        self._parser.row_dimensions.clear()
        if not previous < number <= _MAX_ROWS:
            raise ValueError(f"row {number} is out of order or range")

        cells, size = [], 0
        for node, cell in zip(element, parsed, strict=True):
            kind, text = self._read_cell(node, cell)
            if not text:
                continue
            if cell["row"] != number or cell["column"] > _MAX_COLUMNS:
                raise ValueError(f"row {number} has a cell that belongs elsewhere")
            if (size := size + len(text)) > _MAX_ROW_CHARACTERS:
                raise NotImplementedError(
                    f"row {number} has more than {_MAX_ROW_CHARACTERS} characters"
                )
            cells.append((cell["column"], kind, text))
        return number, sorted(cells), size

    def _read_cell(self, node: Element, cell: dict[str, Any]) -> tuple[int, str]:
        value, kind = cell["value"], cell["data_type"]
        # A library that writes a formula stores no result for it, or 0 and a wish to calculate.
        is_unset = not _is_empty_text(node) if value is None else self._is_placeholder(value, kind)
        if is_unset and (formula := node.find(f"{_MAIN}f")) is not None:
            # The other cells of its range look like empty ones, so no row can be trusted.
            if re.fullmatch(r"(\w+):(?!\1$)\w+", formula.get("ref", "")):
                raise ValueError(f"the range {formula.get('ref')} {_UNCALCULATED}")
            return UNREADABLE, _UNCALCULATED
        if value is None:
            return TEXT, ""
        if kind == "n":
            return self._format_of(cell).read(value, self._book.epoch)
        if kind == "b":
            return BOOLEAN, "true" if value else "false"
        if kind == "d":
            return self._format_of(cell).read_moment(value)
        return (ERROR, value) if kind == "e" else unescaped(value)

    def _is_placeholder(self, value: object, kind: str) -> bool:
        return self._book.awaits_calculation and kind == "n" and value == 0

    def _format_of(self, cell: dict[str, Any]) -> NumberFormat:
        style: int = cell["style_id"] or 0
        if not 0 <= style < len(self._book.formats):
            raise ValueError(f"row {cell['row']} has a cell whose style is missing")
        return self._book.formats[style]


def _is_empty_text(cell: Element) -> bool:
    """The type alone does not tell, since some libraries give it to every formula."""
    return cell.get("t") == "str" and cell.find(f"{_MAIN}v") is not None


def _open_archive(file: IO[bytes]) -> Archive:
    """Refuses zip files of other formats by name."""
    try:
        archive = Archive(file)
    except zipfile.BadZipFile as error:
        raise ValueError(f"it is damaged or cut off ({error})") from error
    names = archive.namelist()
    if "xl/workbook.bin" in names:
        raise NotImplementedError("it is an .xlsb workbook; save it as .xlsx or CSV")
    if "mimetype" in names and "content.xml" in names:
        raise NotImplementedError("it is OpenDocument, such as .ods; save it as .xlsx or CSV")
    if ARC_CONTENT_TYPES not in names:
        raise NotImplementedError("it is a zip file of other files; unpack it")
    return archive
