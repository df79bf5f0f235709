import io
import zipfile

import pytest

from scoring.errors import ScoringError
from scoring.files import Layout, read_answers
from scoring.files.entries import NOT_SHOWN
from scoring.tasks import get_task


def read_text(text, task, **layout):
    return read_answers(io.BytesIO(text.encode()), get_task(task), Layout(**layout))


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("target1,target2,association1,association2\nocean,music,wave,shell", []),
        ("ASSOCIATION.2,Target 1,association_1,target-2,target3\nshell,ocean,wave,music,", []),
        ('targets,associations\nocean/music,"wave, shell"', []),
        ("Targets;Associations\nocean, music;wave,shell", []),
        ("targets,Q1_1,Q1_2,Q11\nocean;music,wave,shell,x", ["associations=Q1_*"]),
        ("targets,Q1_1,Q1_2,Q11\nocean;music,wave,shell,x", ["words=q1_1, Q1_2"]),
        ("targets,b,a\nocean;music,shell,wave", ["association1=a", "association2=b"]),
    ],
)
def test_read_answers_gives_same_answer_for_every_layout(text, columns):
    [answer] = read_text(text, "bridge", columns=columns).answers
    assert (answer.prompts, answer.words) == (("ocean", "music"), ("wave", "shell"))


def test_numbered_columns_sort_numerically():
    names = sorted(f"word{number}" for number in range(1, 11))
    [answer] = read_text(
        ",".join(names) + "\n" + ",".join(f"x{name[4:]}" for name in names), "dat"
    ).answers
    assert answer.words == tuple(f"x{number}" for number in range(1, 11))


def test_single_words_column_needs_no_quotes():
    assert read_text("words\ncat,dog\nsun,moon", "dat").answers[1].words == ("sun", "moon")


def test_data_row_is_not_detected_as_header():
    with pytest.raises(ScoringError, match="The columns are: Q1, Q2, Q3"):
        read_text("Q1,Q2,Q3\na,b,c\nd,e,f\ncat,words,dog\ng,h,i", "dat")


@pytest.mark.parametrize(
    ("text", "task", "layout", "message"),
    [
        ("target1,clue\na,b", "bridge", {}, "no column 'association1'.*associations=NAME"),
        ("word1,word3\na,b", "dat", {}, "'word2' is missing"),
        ("word1,Word 1\na,b", "dat", {}, "'word1' is there twice"),
        ("a,b\n1,2", "dat", {"columns": ["words=c"]}, "no column 'c'"),
        ("a,b\n1,2", "dat", {"columns": ["colour=a"]}, "with a role from: words"),
        ("cues,a,b\n1,2,3", "rat", {"columns": ["response=a,b"]}, "is one column"),
        ("words\na", "dat", {"items": ["brick=words"]}, "has no items"),
        ("a,b\n1,2", "aut", {"items": ["brick=a", "box=*"]}, "'a' is named for two items"),
        ("Q1,Q2\na,b", "aut", {}, "For one row a person"),
        ("item,response\n1,2", "aut", {"recode": ["brick"]}, "Write --recode CODE=ITEM"),
        ("item,response\n1,2", "aut", {"where": ["item=3"]}, "That column has: 1"),
        ("item,response\n1,2", "aut", {"per_person": True}, "whose each answer is"),
        ("id,item,response\n1,a,b", "aut", {"one_row_a_word": True}, "not a list of words"),
        ("id,Q1,Q2\n1,a,b", "rat", {"items": ["a/b/c=Q*"]}, "An answer is one column"),
    ],
)
def test_invalid_columns_raise_descriptive_error(text, task, layout, message):
    with pytest.raises(ScoringError, match=message):
        read_text(text, task, **layout)


@pytest.mark.parametrize(
    "text",
    ["id,item,response\n1,brick,hat", "item,response\nbrick,hat", "prompt,response\nbrick,hat"],
)
def test_read_answers_accepts_other_scorers_headers(text):
    [answer] = read_text(text, "aut").answers
    assert (answer.prompts, answer.words) == (("brick",), ("hat",))


def test_wide_format_expands_to_one_row_per_idea():
    text = 'age,Q1_1,Q1_2,Q2\n20,doorstop,weight,"1. swing\n\n2. belt"\n21,,oven,\n'
    file = read_text(text, "aut", items=["brick=Q1_*", "rope=Q2"])
    assert (file.header, file.problems) == (["age"], {5: NOT_SHOWN})
    assert [
        (*cells, *added) for cells, added in zip(file.cells, file.added_cells, strict=True)
    ] == [
        ("20", 2, "Q1_1", "brick", "doorstop"),
        ("20", 2, "Q1_2", "brick", "weight"),
        ("20", 2, "Q2", "rope", "swing"),
        ("20", 2, "Q2", "rope", "belt"),
        ("21", 3, "Q1_2", "brick", "oven"),
        ("21", 3, "", "rope", ""),
    ]
    assert [answer.person for answer in file.answers] == ["row 2"] * 4 + ["row 3"] * 2


def test_ideas_split_at_custom_separator():
    text = "id,object,response\n7,brick,doorstop; weight\n"
    file = read_text(text, "aut", items=["response"], separator=";")
    assert [(a.person, *a.prompts, *a.words) for a in file.answers] == [
        ("7", "brick", "doorstop"),
        ("7", "brick", "weight"),
    ]
    assert not file.problems


def test_space_separated_targets_are_a_problem():
    file = read_text(
        "targets,associations\nocean music,wave\nice cream,cold\nocean|music,wave", "bridge"
    )
    assert list(file.problems) == [0]
    assert file.answers[2].prompts == ("ocean", "music")
    assert not read_text("target1,associations\nocean music,wave", "bridge").problems


@pytest.mark.parametrize("marker", ["NA", "<NA>", "NaN", "NULL", "#N/A", "n/a", "#REF!", "-99"])
@pytest.mark.parametrize(
    ("task", "text", "ideas"),
    [
        ("bridge", "target1,target2,associations\nocean,{},wave", []),
        ("bridge", "targets,associations\n{},wave", []),
        ("bridge", 'targets,associations\n"ocean, {} , music",wave', []),
        ("bridge", "targets,associations\nocean/music/{},wave", []),
        ("rat", "cues,solution,response\ncottage/swiss/cake,{},cheese", []),
        ("aut", "id,object,response\n1,{},doorstop", []),
        ("aut", "id,object,Q1\n1,{},doorstop", ["Q1"]),
    ],
)
def test_item_with_missing_marker_is_a_problem(task, text, ideas, marker):
    assert f"“{marker}” looks like" in read_text(text.format(marker), task, items=ideas).problems[0]
    for word in ["null", "nan", "None", "false", "NAIL", "DNA", "1984", "catch-22"]:
        assert not read_text(text.format(word), task, items=ideas).problems


@pytest.mark.parametrize("ideas", [[], ["response"]])
def test_missing_marker_in_answer_or_id_is_kept_with_note(ideas):
    text = "id,object,response\n1,brick,NA\nNA,brick,doorstop\n2,brick,NULL\n3,brick,NA"
    file = read_text(text, "aut", items=ideas)
    assert not file.problems
    assert (file.answers[0].words, file.answers[1].person) == (("NA",), "NA")
    assert {note.split(".")[0] for note in file.notes} == {
        "Read as answers: “NA” (2), “NULL” (1)",
        "Read as participants' ids: “NA” (1)",
    }


def test_excel_error_in_answer_is_a_problem():
    assert "“#NAME?” is a" in read_text("word1,word2\ncat,#NAME?", "dat").problems[0]
    assert "“#DIV/0!” is a" in read_text("id,words\n1,cat/#DIV/0!/egg", "dat").problems[0]
    file = read_text("id,Q1_1,Q1_2\n1,#DIY!,#VALUE!", "aut", items=["brick=Q1_*"])
    assert list(file.problems) == [1]


@pytest.mark.parametrize("ideas", [[], ["response"]])
def test_excel_error_in_id_is_a_problem(ideas):
    file = read_text("id,object,response\n1,brick,doorstop\n#REF!,brick,weight", "aut", items=ideas)
    assert list(file.problems) == [1]


def test_space_separated_words_are_a_problem():
    assert "Put commas between them" in read_text("id,words\n1,cat moon law egg", "dat").problems[0]


def test_participant_id_takes_precedence_and_absence_adds_note():
    file = read_text("id,Participant ID,object,response\n1,p7,brick,doorstop", "aut")
    assert ([answer.person for answer in file.answers], file.notes) == (["p7"], [])
    [note] = read_text("who,object,response\np7,brick,doorstop", "aut").notes
    assert "--column participant=NAME" in note


def test_wildcard_skips_qualtrics_display_order():
    text = "targets,Q1_1,Q1_2,Q1_DO\nocean/music,wave,shell,2|1"
    [answer] = read_text(text, "bridge", columns=["associations=Q1_*"]).answers
    assert answer.words == ("wave", "shell")


def test_zip_archive_error_suggests_unzipping():
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("survey.csv", "words\ncat")
    with pytest.raises(ScoringError, match="Unzip"):
        read_answers(io.BytesIO(zipped.getvalue()), get_task("dat"))
