"""Each platform's layout gives the same answers as a tidy table."""

import io
import json

import pandas as pd
import pytest

from scoring.errors import ScoringError
from scoring.files import Layout, read_answers
from scoring.files.entries import NOT_SHOWN
from scoring.originality.validity import LIST
from scoring.tables import iter_csv_lines
from scoring.tasks import get_task

WORDS = ["cat", "thimble", "law", "moon", "egg", "war", "piano", "fog", "ink", "oak", "tax"]


def read_rows(task, rows, **layout):
    text = "".join(iter_csv_lines(rows[0], rows[1:], bom=False))
    return read_answers(io.BytesIO(text.encode()), get_task(task), Layout(**layout))


def read_qualtrics(task, questions, rows, **layout):
    """Read an export with the question texts `questions`, by column, and `rows` after the ids."""
    names = ["ResponseId", *questions]
    import_ids = [json.dumps({"ImportId": name}) for name in names]
    body = [[f"R_{index}", *row] for index, row in enumerate(rows)]
    return read_rows(
        task, [names, ["Response ID", *questions.values()], import_ids, *body], **layout
    )


def list_answers(file):
    """Return the person, item and words of each answer without a problem."""
    answers = (answer for i, answer in enumerate(file.answers) if i not in file.problems)
    return [(a.person, "/".join(a.prompts), " + ".join(a.words)) for a in answers]


@pytest.mark.parametrize("column", ["response", "responses"])
@pytest.mark.parametrize(
    "cell",
    ['{"Q0":"cheese"}', '[{"name":"box","value":"cheese"}]', "{'Q0': 'cheese'}", "cheese"],
)
def test_jspsych_trials_without_typed_answer_are_left_out(column, cell):
    cues = '["cottage","swiss","cake"]'
    rows = [
        ["trial_type", "subject", "cues", column],
        ["survey-text", "a", "", '{"gender":"female"}'],
        ["html-keyboard-response", "a", cues, "null"],
        ["survey-text", "a", cues, cell],
        ["survey-multi-choice", "a", cues, '{"Q0":"Insight"}'],
        ["survey-text", "b", cues, "null"],
    ]
    file = read_rows("rat", rows)
    assert list_answers(file) == [
        ("a", "cottage/swiss/cake", "cheese"),
        ("b", "cottage/swiss/cake", ""),
    ]
    assert "html-keyboard-response (1)" in file.notes[0]


def test_json_cell_with_several_fields_needs_the_answer_field():
    rows = [["cues", "response"], ["cottage/swiss/cake", '{"word":"cheese","sure":"yes"}']]
    assert "--column response=response.word" in read_rows("rat", rows).problems[0]
    [answer] = read_rows("rat", rows, columns=["response=response.word"]).answers
    assert answer.words == ("cheese",)


def test_truncated_json_cell_is_a_problem():
    rows = [["cues", "response"], ["cottage/swiss/cake", '{"Q0":"chee']]
    assert "invalid JSON" in read_rows("rat", rows).problems[0]


def test_boxes_of_one_question_are_one_item():
    labels = {"Q1_1 ": "Uses for a brick – 1", "Q1_2": "Uses for a brick - another one"}
    file = read_qualtrics("aut", labels, [["step", "mat"]])
    assert list_answers(file) == [("R_0", "brick", "step"), ("R_0", "brick", "mat")]


def test_json_fields_sort_numerically():
    cell = json.dumps({f"Q{index}": word for index, word in enumerate(WORDS)}, sort_keys=True)
    assert list(read_rows("dat", [["id", "response"], ["a", cell]]).answers[0].words) == WORDS


def test_joined_results_without_ids_are_separate_people():
    trial = {
        "trial_type": "survey-text",
        "object": "brick",
        "response": {"Q0": "step", "Q1": "mat"},
    }
    data = (json.dumps([{"trial_type": "preload"}, trial]) + "\n") * 2
    file = read_answers(io.BytesIO(data.encode()), get_task("aut"))
    assert list_answers(file) == [(p, "brick", idea) for p in "12" for idea in ("step", "mat")]


@pytest.mark.parametrize(
    ("task", "question", "item"),
    [
        ("aut", "List as many uses as you can think of for a PAPER CLIP. - 1", "paper clip"),
        ("aut", "Think of unusual uses for the following object:\n<b>brick</b>", "brick"),
        ("aut", "Uses of a rope that nobody else would name - Use 1", "rope"),
        ("aut", "shoe - List uses for a [Field-1]", "shoe"),
        ("rat", "Which word goes with: COTTAGE, SWISS, CAKE?", "cottage/swiss/cake"),
        ("rat", "Find the link between cream / skate / water here", "cream/skate/water"),
        ("rat", "cottage_swiss_cake", "cottage/swiss/cake"),
        ("bridge", "Connect these: ocean, music - 1", "ocean/music"),
    ],
)
def test_item_is_found_in_question_text(task, question, item):
    questions = {"Q1_1": question, "Q2": f"How hard was it, in your view, to do this? {question}"}
    file = read_qualtrics(task, questions, [["wave", "4"]])
    assert list_answers(file) == [("R_0", item, "wave")]
    assert "Found by the question texts" in file.notes[-1]


def test_two_questions_about_one_item_raise():
    with pytest.raises(ScoringError, match="'Q1' and 'Q9' both ask about “brick”"):
        read_qualtrics("aut", {"Q1": "Uses for a brick", "Q9": "Uses for a brick"}, [["a", "b"]])


def test_only_question_with_ten_boxes_is_the_word_list():
    questions = {f"Q5_{number}": f"Enter words - {number}" for number in range(1, 11)}
    assert list(read_qualtrics("dat", questions, [WORDS[:10]]).answers[0].words) == WORDS[:10]


@pytest.mark.parametrize(
    "statuses",
    [
        ["Survey Preview", "Spam", "Survey Test", "IP Address", "Imported"],
        ["17", "8", "2", "0", "4"],
    ],
)
def test_qualtrics_previews_tests_and_spam_are_excluded(statuses):
    questions = {"Status": "Response Type", "Q1": "Uses for a brick"}
    file = read_qualtrics("aut", questions, [[status, "step"] for status in statuses])
    assert [person for person, _, _ in list_answers(file)] == ["R_3", "R_4"]
    assert file.people[:3] == [None] * 3


def test_blank_item_is_not_shown_unless_declared_an_answer():
    rows = [["id", "Q1", "Q2"], ["a", "step", ""]]
    items = ["brick=Q1", "rope=Q2"]
    assert read_rows("aut", rows, items=items).problems == {1: NOT_SHOWN}
    assert not read_rows("aut", rows, items=items, blank_is_answer=True).problems


def test_comma_list_in_only_box_needs_a_separator():
    rows = [["id", "Q1"], ["a", "build a wall around my garden, hold down a tarp in the wind"]]
    assert read_rows("aut", rows, items=["brick=Q1"]).problems == {0: LIST}
    for separator, count in [(",", 2), ("\\n", 1)]:
        file = read_rows("aut", rows, items=["brick=Q1"], separator=separator)
        assert len(list_answers(file)) == count


def test_missing_code_is_a_problem_or_a_skipped_box():
    rows = [["cues", "response"], *(["a/b/c", text] for text in (-99, "NA", "999", "ice"))]
    assert list(read_rows("rat", rows).problems) == [0, 2]
    assert list(read_rows("rat", rows, missing=["NA"]).problems) == [0, 1, 2]
    assert read_rows("dat", [["word1", "word2"], ["cat", -99]]).answers[0].words == ("cat",)


@pytest.mark.parametrize(
    ("header", "layout"),
    [
        ("uses.{}.player.object USES.{}.PLAYER.IDEAS", {}),
        (
            "uses.{}.subsession.thing uses.{}.player.text",
            {"columns": ["object=thing", "response=uses.*.text"]},
        ),
        ("object_{} response_{}", {}),
        ("a{} b{}", {"items": ["a1=b1", "a2=b2"]}),
    ],
)
def test_each_round_takes_its_item_from_its_own_column(header, layout):
    names = [name.format(number) for number in (1, 2) for name in header.split()]
    rows = [
        ["participant.code", "participant.visited", *names],
        ["a", "1", "brick", "step\nmat", "rope", "belt"],
        ["b", "1", "rope", "swing", "brick", ""],
        ["c", "0", "rope", "", "brick", ""],
    ]
    assert list_answers(read_rows("aut", rows, **layout)) == [
        *(("a", "brick", "step"), ("a", "brick", "mat")),
        *(("a", "rope", "belt"), ("b", "rope", "swing")),
    ]


def test_session_column_separates_sittings_unless_participant_is_named():
    rows = [
        ["id", "session", "object", "response"],
        ["a", "1", "brick", "step"],
        ["a", "2", "brick", "mat"],
    ]
    for columns, people, note in [
        ([], ["a / 1", "a / 2"], "scored apart"),
        (["participant=id"], ["a", "a"], "use --column participant=id,session"),
    ]:
        file = read_rows("aut", rows, columns=columns)
        assert file.people == people
        assert note in file.notes[0]


def test_word_rows_join_in_position_order():
    rows = [[p, 30, index, word] for index, word in enumerate(WORDS) for p in "ab"]
    file = read_rows("dat", [["id", "age", "position", "word"], *reversed(rows)])
    assert list_answers(file) == [(person, "", " + ".join(WORDS)) for person in "ba"]
    assert file.header == ["id", "age"]
    repeated = read_rows("dat", [["id", "age", "position", "word"], *rows, *rows])
    assert "several answers" in repeated.problems[0]


def test_bridge_word_rows_join_only_on_request():
    rows = [["id", "targets", "association"], *(["a", "ocean/music", w] for w in ("wave", "shell"))]
    assert "--one-row-a-word" in read_rows("bridge", rows).notes[0]
    file = read_rows("bridge", rows, one_row_a_word=True)
    assert list_answers(file) == [("a", "ocean/music", "wave + shell")]


def test_item_option_gives_cues_and_solutions():
    [answer] = read_rows("rat", [["id", "Q1"], ["a", "x"]], items=["a/b/c:x/y=Q1"]).answers
    assert (answer.prompts, answer.solutions) == (("a", "b", "c"), ("x", "y"))


def test_exact_column_name_wins():
    rows = [["object", "Response", "response"], ["brick", "timeout", "step"]]
    assert read_rows("aut", rows).answers[0].words == ("step",)
    assert read_rows("aut", rows, columns=["response=Response"]).answers[0].words == ("timeout",)


def test_item_codes_are_recoded():
    rows = [["id", "item", "response"], ["a", "3", "step"]]
    assert "--recode" in read_rows("aut", rows).notes[0]
    assert list_answers(read_rows("aut", rows, recode=["3=brick"])) == [("a", "brick", "step")]


def read_sheets(sheets, **layout):
    with pd.ExcelWriter(file := io.BytesIO(), engine="openpyxl") as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, header=False, index=False)
    return read_answers(io.BytesIO(file.getvalue()), get_task("aut"), Layout(**layout))


def test_sheet_names_are_items_unless_generic():
    notes = [["About"], ["Collected in spring"]]
    first, second = [["id", "idea"], ["a", "step"]], [["Idea", "ID"], ["belt", "a"]]
    file = read_sheets({"Notes": notes, "brick": first, "rope": second})
    assert list_answers(file) == [("a", "brick", "step"), ("a", "rope", "belt")]
    with pytest.raises(ScoringError, match="no column 'object'"):
        read_sheets({"Sheet1": first, "Sheet2": second})


def test_wildcard_does_not_select_a_sheet_of_notes():
    data = [["id", "use1", "use2"], ["a", "step", "mat"]]
    file = read_sheets(
        {"Notes": [["use = an idea"], ["prose"]], "Data": data}, items=["brick=use*"]
    )
    assert list_answers(file) == [("a", "brick", "step"), ("a", "brick", "mat")]
    with pytest.raises(ScoringError, match="Choose with --sheet"):
        read_sheets(
            {"Key": [["use1", "first"], ["use2", "second"]], "Data": data}, items=["brick=use*"]
        )


def test_all_sheets_are_joined_on_request():
    rows = [["id", "object", "response"], ["a", "brick", "step"]]
    assert read_sheets({"pre": rows, "post": rows}, sheet="*").people == ["a / pre", "a / post"]
