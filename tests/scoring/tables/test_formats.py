"""JSON, SPSS and joined files."""

import io

import pandas as pd
import pyreadstat
import pytest

from scoring.errors import ScoringError
from scoring.tables import limits, read_table

FIRST, SECOND = '{"id": 1, "response": {"Q0": "café"}}', '{"response": null, "id": "b", "rt": 2.5}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "template", ["[%s, %s]", "[%s]\r\n\r\n[%s]", "[%s][%s]", "%s\n%s", '{"trials": [%s, %s]}']
)
def test_json_documents_give_one_row_per_object(template, encoding):
    table = read_table(io.BytesIO((template % (FIRST, SECOND)).encode(encoding)))
    assert table.header == ["id", "response", "rt"]
    assert table.rows == [["1", '{"Q0": "café"}', ""], ["b", "", "2.5"]]


def test_json_trials_inherit_wrapper_fields():
    table = read_table(io.BytesIO(b'{"id": "a", "data": [{"response": "x"}, {"response": "y"}]}'))
    assert table.rows == [["a", "x"], ["a", "y"]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'[{"id": 1}]\n[{"id": ', "not valid JSON.*line 2"),
        (b"[" * 200_000, "not valid JSON"),
        (b"[]", "no objects"),
        (b"[" + b"{}," * limits.MAX_JSON_CONTAINERS + b"{}]", "JSON objects and arrays"),
        (b'[{"a": "' + b"a" * 2_000_001 + b'"}]', "cell longer"),
        (b"$FL2 cut short", "SPSS file cannot be read"),
    ],
    ids=["truncated", "nested", "empty", "many objects", "long cell", "truncated sav"],
)
def test_invalid_file_raises_descriptive_error(data, message):
    with pytest.raises(ScoringError, match=message):
        read_table(io.BytesIO(data))


def test_joined_csv_files_are_aligned_by_each_header():
    text = "id,object,response\n1,brick,step\nRESPONSE,rt,ID,OBJECT\nbelt,350,2,rope\n"
    table = read_table(io.BytesIO(text.encode()))
    assert table.header == ["id", "object", "response", "rt"]
    assert table.rows == [["1", "brick", "step", ""], ["2", "rope", "belt", "350"]]
    assert (table.row_numbers, table.problems) == ([2, 4], {})


def test_spss_file_gives_value_labels_variable_labels_and_missing_codes(tmp_path):
    frame = pd.DataFrame({"id": [1, None], "object": [3, 1], "response": ["café", "skip"]})
    pyreadstat.write_sav(
        frame,
        tmp_path / "uses.sav",
        column_labels={"response": "A use"},
        variable_value_labels={"object": {3: "brick"}},
        missing_ranges={"response": ["skip"]},
    )
    table = read_table(tmp_path / "uses.sav")
    assert table.rows == [["1", "brick", "café"], ["", "1", "skip"]]
    assert (table.labels, table.missing_codes) == (["", "", "A use"], {"response": {"skip"}})
