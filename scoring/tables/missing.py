"""The markers that statistics programs and spreadsheets write for a missing value."""

import re

MISSING_NUMBER_MARKERS = frozenset({"", "na", "n/a", "#n/a", "nan", "."})  # Case folded.
EXCEL_ERRORS = ("#VALUE!", "#NAME?", "#REF!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
LIST_SEPARATOR = re.compile(r"[,;/|\t\r\n]")

# Case-sensitive, because "null" and "nan" are in the dictionary.
_MARKERS = [r"NA|<NA>|NaN|NULL|#?[Nn]/[Aa]|-\d+(?:\.0+)?", *map(re.escape, EXCEL_ERRORS)]
_BOUNDARY = f"(?:^|$|{LIST_SEPARATOR.pattern})"
_MARKER_PATTERN = re.compile(f"{_BOUNDARY} *({'|'.join(_MARKERS)}) *(?={_BOUNDARY})")


def find_missing_markers(cell: str) -> list[str]:
    """Return the markers that make up all of `cell`, or a whole element of the list in it.

    Call this before splitting `cell`, because "N/A" contains a list separator.
    """
    return _MARKER_PATTERN.findall(cell.strip())
