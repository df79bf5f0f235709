"""Cells that are not answers stay out of the scores, or the summary names them."""

import io
import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from scoring.errors import ScoringError
from scoring.files import Layout, read_answers
from scoring.tasks import get_task
from tests.scoring.files.test_shapes import (
    WORDS,
    list_answers,
    read_qualtrics,
    read_rows,
    read_sheets,
)

CUES = "cottage/swiss/cake"


def read_trials(task, responses, item, **layout):
    trial = {"trial_type": "survey-text", "subject": "a"} | item
    data = json.dumps([trial | {"response": response} for response in responses])
    return read_answers(io.BytesIO(data.encode()), get_task(task), Layout(**layout))


def test_other_fields_in_separate_trials_are_noted_and_can_be_excluded():
    responses = [{"gender": "female"}, {"Q0": "step", "Q1": "mat"}]
    note = read_trials("aut", responses, {"object": "brick"}).notes[0]
    assert "Q*, gender" in note
    assert "--column 'response=response.Q*'" in note
    file = read_trials("aut", responses, {"object": "brick"}, columns=["response=response.Q*"])
    assert list_answers(file) == [("a", "brick", "step"), ("a", "brick", "mat")]


def test_trial_answers_only_the_item_whose_field_it_has():
    items = ["a/b/c=response.q1", "d/e/f=response.q2"]
    responses = [{"q1": ""}, {"age": "20"}, {"q2": "ice"}]
    file = read_trials("rat", responses, {}, items=items, blank_is_answer=True)
    assert list_answers(file) == [("a", "a/b/c", ""), ("a", "d/e/f", "ice")]


def test_key_name_is_not_a_typed_answer():
    rows = [
        ["trial_type", "cues", "response"],
        ["html-keyboard-response", CUES, "shift"],
        ["survey-text", CUES, '{"Q0":"space"}'],
    ]
    assert list_answers(read_rows("rat", rows)) == [("", CUES, "space")]


@pytest.mark.parametrize(
    ("task", "cell", "item"),
    [
        ("aut", "<p>List uses for a <b>brick</b></p>", "brick"),
        ("aut", "List uses for a brick.", "brick"),
        ("aut", "<b>tin can</b>", "tin can"),
        ("aut", "Bottle of wine", "Bottle of wine"),
        ("rat", "<p>cottage / swiss / cake</p>", CUES),
        ("rat", "cottage<br>swiss<br>cake", CUES),
    ],
)
def test_item_cell_is_read_without_markup_or_question(task, cell, item):
    rows = [["id", "object" if task == "aut" else "cues", "response"], ["a", cell, "step"]]
    assert list_answers(read_rows(task, rows)) == [("a", item, "step")]


def test_question_without_recognised_item_is_noted():
    questions = {"Q1": "Uses for a brick", "Q2": "What is a rope good for?"}
    assert "recognised: Q2." in read_qualtrics("aut", questions, [["step", "belt"]]).notes[-1]


def test_unread_numbered_idea_columns_are_noted():
    rows = [["id", "object", "use", "use2"], ["a", "brick", "step", "mat"]]
    assert "--column 'response=use*'" in read_rows("aut", rows).notes[0]
    assert len(read_rows("aut", rows, columns=["response=use*"]).answers) == 2


def test_row_id_beside_person_column_is_noted():
    rows = [["id", "subject", "object", "response"], *([n, "a", "brick", "step"] for n in (1, 2))]
    assert "--column participant=subject" in read_rows("aut", rows).notes[0]


def test_repeated_id_in_wide_table_is_noted():
    rows = [["subject", "Q1"], ["maths", "step"], ["maths", "mat"], ["art", "step\nmat"]]
    assert "one person: “maths”." in read_rows("aut", rows, items=["brick=Q1"]).notes[0]


def test_sheets_with_different_answer_columns_raise():
    sheets = {"brick": [["id", "response"], [1, "step"]], "rope": [["id", "idea"], [1, "belt"]]}
    with pytest.raises(ScoringError, match="'rope' has its answers in 'idea'"):
        read_sheets(sheets)


def test_missing_code_among_idea_boxes_is_a_blank_box():
    rows = [["id", "object", "use1", "use2"], ["a", "brick", "step", -99], ["b", "brick", -9, -9]]
    file = read_rows("aut", rows)
    assert [answer.words for answer in file.answers] == [("step",), ("-9",)]
    assert list(file.problems) == [1]


def test_spss_missing_codes_apply_to_answer_variables_only(tmp_path):
    frame = pd.DataFrame({"cues": [CUES] * 2, "response": [1.0, 8.0], "job": ["none"] * 2})
    pyreadstat.write_sav(
        frame,
        path := tmp_path / "rat.sav",
        variable_value_labels={"response": {1: "none", 8: "skipped"}},
        missing_ranges={"response": [8], "job": ["none"]},
    )
    assert list(read_answers(path, get_task("rat")).problems) == [1]


@pytest.mark.parametrize("cell", [["step", np.nan], [np.nan, "step"], [None, "step"]])
def test_nan_in_list_cell_is_a_blank_box(cell):
    frame = pd.DataFrame({"id": [1], "object": ["brick"], "response": [cell]})
    assert list_answers(read_answers(frame, get_task("aut"))) == [("1", "brick", "step")]


def test_word_rows_join_by_item_number_across_trial_labels():
    rows = [["a", index, f"T{index}", word] for index, word in enumerate(WORDS[:10])]
    file = read_rows("dat", [["id", "item", "trial_label", "word"], *reversed(rows)])
    assert list_answers(file) == [("a", "", " + ".join(WORDS[:10]))]
