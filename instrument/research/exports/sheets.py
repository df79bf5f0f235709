"""Fast writing of large xlsx worksheets.

XlsxWriter writes the workbook with its headers, and this module inserts the XML of the rows.
XlsxWriter alone, in constant_memory mode, takes 5 times the CPU time: 10.5 s against 2.0 s for
20,000 rows of the responses table's 65 columns.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import batched
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from instrument.research.exports.schema import BATCH_SIZE, Row
from scoring.tables import write_workbook

# Characters that XML cannot hold are written as _xHHHH_, so text of that form is escaped too.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


@dataclass(frozen=True)
class Sheet:
    """A worksheet. `row_count` is given because the XML declares it before `rows` is consumed."""

    name: str
    header: Sequence[str]
    rows: Iterable[Row]
    row_count: int


def write_sheets(path: Path, sheets: Sequence[Sheet]) -> None:
    """Write `sheets` as the workbook `path`, using temporary files in the same directory."""
    source_path = path.with_name(f"headers-{path.name}")
    write_workbook(source_path, [(sheet.name, sheet.header, []) for sheet in sheets])
    parts = {f"xl/worksheets/sheet{number}.xml": sheet for number, sheet in enumerate(sheets, 1)}
    with ZipFile(source_path) as source, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=3) as book:
        for name in source.namelist():
            if name not in parts:
                book.writestr(name, source.read(name))
        for name, sheet in parts.items():
            xml_path = path.with_suffix(".xml")  # ZipFile needs the size first, to choose ZIP64.
            with xml_path.open("w", encoding="utf-8", newline="") as file:
                file.writelines(_insert_rows(source.read(name).decode(), sheet))
            book.write(xml_path, name)
            xml_path.unlink()


def _insert_rows(xml: str, sheet: Sheet) -> Iterator[str]:
    from xlsxwriter.utility import xl_col_to_name

    letters = [xl_col_to_name(index) for index in range(len(sheet.header))]
    head, tail = xml.split("</sheetData>")
    dimension = f'<dimension ref="A1:{letters[-1]}{sheet.row_count + 1}"/>'
    yield re.sub("<dimension [^>]*>", dimension, head, count=1)
    for batch in batched(enumerate(sheet.rows, start=2), BATCH_SIZE, strict=False):
        yield "".join(_format_row(str(number), letters, row) for number, row in batch)
    yield "</sheetData>" + tail


def _format_row(number: str, letters: Sequence[str], row: Row) -> str:
    cells = [
        f'<c r="{letter}{number}"{_CELL_FORMATTERS[type(value)](value)}</c>'
        for letter, value in zip(letters, row, strict=True)
        if value is not None and value != ""
    ]
    return f'<row r="{number}">{"".join(cells)}</row>'


@lru_cache(maxsize=2000)
def _format_text(text: str) -> str:
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    space = ' xml:space="preserve"' if text != text.strip() else ""
    escaped = escape(text, {"\r": "&#13;"})
    return f' t="inlineStr"><is><t{space}>{escaped}</t></is>'


_CELL_FORMATTERS: dict[type, Callable[[Any], str]] = {
    str: _format_text,
    bool: (' t="b"><v>0</v>', ' t="b"><v>1</v>').__getitem__,
    int: "><v>{}</v>".format,
    float: lambda number: f"><v>{number!r}</v>" if math.isfinite(number) else ">",
    datetime: lambda time: f' t="inlineStr"><is><t>{time.isoformat()}</t></is>',
}
