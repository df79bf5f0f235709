import gzip
import io
import tracemalloc
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.errors import ScoringError
from scoring.tables import limits, read_table, reader, workbook

HEADER = ["id", "object", "response"]
ROWS = [["007", "brick", "café table"], ["008", "brick", "NA"], ["009", "box", "false"]]
CSV_TEXT = "id,object,response\n007,brick,café table\n008,brick,NA\n009,box,false\n"
HEADER_LINE, BODY = CSV_TEXT.split("\n", 1)
IMPORT_IDS = ",".join(['"{""ImportId"":""QID1""}"'] * 3)


def has_response(cells):
    return "response" in cells


def read_data(data, **options):
    return read_table(io.BytesIO(data.encode() if isinstance(data, str) else data), **options)


def serialise_workbook(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("is_header", [has_response, None])
@pytest.mark.parametrize(
    "data",
    [
        CSV_TEXT,
        CSV_TEXT.encode("utf-8-sig"),
        CSV_TEXT.encode("cp1252"),
        CSV_TEXT.replace(",", "\t").encode("utf-16"),
        CSV_TEXT.replace(",", ";"),
        CSV_TEXT.replace(",", ", "),
        CSV_TEXT.replace("\n", "\r"),
        CSV_TEXT.replace("\n", ",\r\n\r\n,,,\r\n"),
        "sep=;\n" + CSV_TEXT.replace(",", ";"),
        "Uses, spring term\n\n" + CSV_TEXT,
        "Uses, spring, room 4;;\n" + CSV_TEXT.replace(",", ";"),
        f'{HEADER_LINE}\nYour id,"Which\nobject?",A use\n{IMPORT_IDS}\n{BODY}',
        f"{HEADER_LINE}\nID,Object,What could it be used for?\n{BODY}",
        f"{HEADER_LINE}\nYour id,Please tell us about it - 1,Please tell us about it - 2\n{BODY}",
        f"{HEADER_LINE}\nYour number,Which object did you see?,Name a use for it\n{BODY}",
        f"{HEADER_LINE}\n{CSV_TEXT}",
        CSV_TEXT.replace("009", f"{HEADER_LINE}\n009"),
    ],
)
def test_read_table_normalises_encodings_and_dialects(data, is_header):
    table = read_data(data, is_header=is_header)
    assert (table.header, table.rows, table.problems) == (HEADER, ROWS, {})


@pytest.mark.parametrize("header_lines", ["ResponseId,Q1\nResponse ID", "V1,Q1\nResponseID"])
def test_legacy_qualtrics_export_keeps_first_respondent(header_lines):
    table = read_data(f"{header_lines},Name a use\nR_1,doorstop\nR_2,weight\n")
    assert table.rows == [["R_1", "doorstop"], ["R_2", "weight"]]
    assert table.row_numbers == [3, 4]
    assert table.notes == ["Left out as a title or an extra header: row 2."]


@pytest.mark.parametrize(
    "text",
    [
        "id,response\n1,response\n2,hat",
        "id,1,2\n7,1,2\n8,2,2",
        "id,response\npilot,doorstop\n2,hat",
        "id,response\nP1,hold a door open with it\nP2,hat",
        "id,age,response\npilot,31,hold a door open with it\n2,25,hat",
    ],
)
def test_header_like_first_respondent_is_kept(text):
    assert len(read_data(text).rows) == 2


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from(["naïve", "Ærø", "“don’t”", "€5", "!!!???", "ÀÉÎ", "xQzK", "½", "é", "a"]),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_non_ascii_text_is_decoded_exactly(words, encoding):
    text = "id,response\n" + "".join(f"1,{word}\n" for word in words)
    assert read_data(text.encode(encoding)).get_column("response") == words


def test_unquoted_comma_marks_row_and_keeps_cells():
    table = read_data("id,response\n1,cut, then fold\n2,hat\n")
    assert table.rows == [["1", "cut", " then fold"], ["2", "hat", ""]]
    assert list(table.problems) == [0]


def test_workbook_cells_apply_number_formats():
    book = openpyxl.Workbook()
    book.active.append(["Notes about the study"])
    sheet = book.create_sheet("Data")
    for row in [["Title"], [], [None, *HEADER], [None, 7, 0.5, False], [None, 8, 2.0, "null"]]:
        sheet.append(row)
    sheet["B4"].number_format, sheet["C4"].number_format = "000", "0%"
    table = read_data(serialise_workbook(book), is_header=has_response)
    assert table.header == HEADER
    assert table.rows == [["007", "50%", "false"], ["8", "2", "null"]]
    assert "'Data'" in table.notes[0]
    with pytest.raises(ScoringError, match="The sheets are: Sheet, Data"):
        read_data(serialise_workbook(book), sheet="Other")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (" \n,,\n", "empty"),
        (HEADER_LINE, "no rows"),
        ('id,response\n1,"hat\n2,boat\n3,"a" cup\n', "Line 2 opens a quotation mark"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1", "old .xls"),
        (gzip.compress(b"id,response\n1,hat\n", mtime=0), "gzip"),
        (bytes(range(256)) * 9, "not a CSV"),
    ],
)
def test_unreadable_file_raises_descriptive_error(data, message):
    with pytest.raises(ScoringError, match=message):
        read_data(data)


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_BYTES", "larger"), ("MAX_ROWS", "rows"), ("MAX_CELLS", "cells")]
)
def test_file_over_limit_is_rejected(monkeypatch, limit, message):
    monkeypatch.setattr(reader if limit == "MAX_BYTES" else limits, limit, 2)
    with pytest.raises(ScoringError, match=message):
        read_data(CSV_TEXT)


@pytest.mark.parametrize(
    ("start", "unit", "message"),
    [
        (b"", b",", "line longer than 2 MB"),
        (b"id,response\n1,", b"a", "line longer than 2 MB"),
        (b'id,response\n1,"', b"a" * 99 + b"\n", "Line 2 has a cell longer"),
        (b"", b"," * 99 + b"\n", "cells"),
        (b"", b"," * 99_999 + b"a" * 100_000 + b"\n", "columns"),
        (b"", b"a\n", "rows"),
    ],
    ids=["commas", "cell", "multiline cell", "blank rows", "wide rows", "short rows"],
)
def test_oversized_text_is_rejected_in_bounded_memory(start, unit, message):
    data = start + unit * ((21_000_000 if message == "cells" else 9_000_000) // len(unit))
    tracemalloc.start()
    try:
        with pytest.raises(ScoringError, match=message):
            read_data(data)
        assert tracemalloc.get_traced_memory()[1] < 5 * len(data)
    finally:
        tracemalloc.stop()


def test_workbook_limit_applies_to_unpacked_size(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 100_000)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 100_001)
    with pytest.raises(ScoringError, match="unpacks to more"):
        read_data(file.getvalue())


def test_column_lookup_ignores_case_and_punctuation():
    table = read_data("Word 1,word.2,WORD_2\na,b,c\n")
    assert table.get_column("word1") == ["a"]
    with pytest.raises(ScoringError, match="2 columns are named 'word2'"):
        table.get_column("word2")
    with pytest.raises(ScoringError, match=r"no column 'word3'\. The columns are: Word 1"):
        table.get_column("word3")
