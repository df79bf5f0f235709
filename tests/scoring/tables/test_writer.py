import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.errors import ScoringError
from scoring.tables import iter_csv_lines, read_table, write_table, write_workbook

TEXTS = ["007", "NA", 'say "hi", twice', "two\r\nlines", "词语", " padded ", "<r>&</r>", "a\x0bb"]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.XLSX"])
def test_write_table_round_trips_special_characters(tmp_path, name):
    rows = [[str(i), text] for i, text in enumerate(TEXTS)]
    write_table(tmp_path / name, ["id", "text"], iter(rows))
    assert read_table(tmp_path / name).rows == rows
    assert [path.name for path in tmp_path.iterdir()] == [name]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text('ab ,;"\n\r\t=+@-é'), min_size=2, max_size=4))
def test_csv_cell_round_trips_and_is_never_a_formula(cells):
    text = "".join(iter_csv_lines(["x"] * len(cells), [cells], bom=False))
    _, parsed = csv.reader(io.StringIO(text, newline=""))
    assert [cell.removeprefix("'") for cell in parsed] == cells
    assert not any(cell.startswith(tuple("=+-@\t\r")) for cell in parsed)


def test_csv_keeps_numbers_and_blanks_missing_values():
    row = [-0.5, "-3", "-3+4", None, float("nan"), True]
    lines = iter_csv_lines(["=a"], [row], bom=True)
    assert list(lines) == ["\ufeff'=a\r\n", "-0.5,-3,'-3+4,,,TRUE\r\n"]


def test_write_workbook_preserves_text_in_several_sheets(tmp_path):
    path = tmp_path / "out.xlsx"
    write_workbook(path, [("one", ["a", "b"], [["=1+1", -2.5]]), ("two", ["c"], [[False]])])
    book = openpyxl.load_workbook(path)
    assert [(cell.value, cell.data_type) for cell in book["one"][2]] == [("=1+1", "s"), (-2.5, "n")]
    assert book["two"]["A2"].value is False
    table = read_table(path)
    write_table(path, table.header, table.rows)
    assert openpyxl.load_workbook(path).active["B2"].value == -2.5


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_interrupted_write_keeps_old_file(tmp_path, name):
    def generate_rows():
        yield ["first"]
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(tmp_path / name, ["a"], generate_rows())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.sav", "must end in"), ("none/out.csv", "no directory"), ("out.xlsx", "cannot hold")],
)
def test_unwritable_table_raises_descriptive_error(tmp_path, name, message):
    with pytest.raises(ScoringError, match=message):
        write_table(tmp_path / name, ["a"], [["x" * 40_000]])
    assert not list(tmp_path.iterdir())
