"""The in-memory table. Every cell is a string, which preserves values such as `007` and `NA`."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from scoring.errors import ScoringError

type Record = tuple[int, list[str]]  # A row's number as a spreadsheet shows it, and its cells.


class MissingColumnError(ScoringError):
    """A required column is absent. The message lists the columns of `header`."""

    def __init__(self, expected: str, header: list[str], advice: str = "") -> None:
        names = [re.sub(r"[\s\x00-\x1f]+", " ", name)[:40] for name in header if name.strip()]
        name_list = ", ".join(names[:30]) + (", …" if len(names) > 30 else "")
        super().__init__(
            f"There is no column {expected}. The columns are: {name_list}. {advice}".strip()
        )


class NumericText(str):
    """The text of a numeric workbook cell, which is written back to a workbook as a number."""

    __slots__ = ()


def normalise_header(name: str) -> str:
    """Return a key that ignores case and punctuation, so `word1` matches `Word 1` and `word.1`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass
class Table:
    """The header and data rows of a file, with the reader's per-row problems and notes."""

    header: list[str]
    rows: list[list[str]]  # Data rows only, each as long as the header.
    row_numbers: list[int]  # Each row's number in the file, for messages.
    problems: dict[int, str] = field(default_factory=dict)  # Misaligned rows, by index.
    notes: list[str] = field(default_factory=list)  # Messages about skipped rows and sheets.
    labels: list[str] = field(default_factory=list)  # Question texts or variable labels.
    part_numbers: list[int] = field(default_factory=list)  # Of joined files: each row's file.
    missing_codes: dict[str, set[str]] = field(default_factory=dict)  # As declared, by column name.
    sheet: str = ""
    sheet_names: list[str] = field(default_factory=list)  # Of the whole workbook.

    def get_label(self, index: int) -> str:
        """Return the question text of the column `index`, or "" if it has none."""
        return self.labels[index] if index < len(self.labels) else ""

    def append_column(self, name: str, cells: Iterable[str]) -> None:
        self.header.append(name)
        for row, cell in zip(self.rows, cells, strict=True):
            row.append(cell)

    def find_column(self, *names: str) -> int | None:
        """Return the column index for the first of `names` that is in the header, or None."""
        return find_column(self.header, *names)

    def get_column(self, *names: str) -> list[str]:
        """Return the cells under the first of `names` present, or raise `MissingColumnError`."""
        index = self.find_column(*names)
        if index is None:
            raise MissingColumnError(" or ".join(f"'{name}'" for name in names), self.header)
        return [row[index] for row in self.rows]


def find_column(header: list[str], *names: str) -> int | None:
    """Return the index for the first of `names` in `header`, or None.

    Among columns that differ only in case or punctuation, an exact match wins. Without one, raise.
    """
    keys = [normalise_header(cell) for cell in header]
    for name in names:
        name_key = normalise_header(name)
        indexes = [i for i, key in enumerate(keys) if key and key == name_key]
        indexes = [i for i in indexes if header[i].strip() == name] or indexes
        if len(indexes) > 1:
            raise ScoringError(f"{len(indexes)} columns are named '{name}'. Rename all but one.")
        if indexes:
            return indexes[0]
    return None
