"""Round trips through the xlsx writer."""

from datetime import UTC, datetime

import openpyxl
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from instrument.research.exports.sheets import Sheet, write_sheets

CELLS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**53), 2**53),
    st.floats(allow_nan=False, allow_infinity=False),
    st.text(min_size=1),
)


def write_and_read_rows(directory, rows):
    """Write `rows` and values them back in streaming mode, which trusts the declared dimension."""
    header = [f"c{number}" for number in range(len(rows[0]))]
    write_sheets(directory / "book.xlsx", [Sheet("rows", header, rows, len(rows))])
    book = openpyxl.load_workbook(directory / "book.xlsx", read_only=True)
    values = [
        [unescape(v) if isinstance(v, str) else v for v in row] for row in book["rows"].values
    ]
    book.close()
    assert values[0] == header
    return values[1:]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=5))
@example([["=1+1", "<r>&</r>", " a\r\nb "], ["_x0041_", "\x01\uffff", "#N/A"]])
def test_write_sheets_preserves_cell_values(tmp_path_factory, rows):
    assert repr(write_and_read_rows(tmp_path_factory.mktemp("sheet"), rows)) == repr(rows)


def test_write_sheets_formats_datetime_and_nan_past_column_z(tmp_path):
    row = [*range(26), float("nan"), datetime(2027, 1, 4, tzinfo=UTC)]
    assert write_and_read_rows(tmp_path, [row]) == [[*range(26), None, "2027-01-04T00:00:00+00:00"]]
