import io
from types import SimpleNamespace

import pytest

import scoring
from scoring.files import Layout, choose_space, read_answers, score_file, scores
from scoring.originality.validity import LIST
from scoring.tasks import get_task


def score_text(text, name, space, progress=None, **layout):
    task = get_task(name)
    file = read_answers(io.BytesIO(text.encode()), task, Layout(**layout))
    scored = score_file(file, task, space, progress=progress)
    return scored, [dict(zip(scored.header, row, strict=True)) for row in scored.iter_rows()]


def test_score_file_skips_invalid_rows_and_matches_library(space, monkeypatch):
    monkeypatch.setattr(scores, "BATCH_SIZE", 2)
    answers = ["wave/shell", "oceans", "wave,shell", "word " * 10_000, "whale"]
    text = "id,targets,associations\n" + "".join(
        f"0{i},ocean/music,{answer}\n" for i, answer in enumerate(answers)
    )
    progress_calls = []
    scored, rows = score_text(text, "bridge", space, lambda *counts: progress_calls.append(counts))
    assert [row["id"] for row in rows] == ["00", "01", "02", "03", "04"]
    assert [bool(row["problem"]) for row in rows] == [False, True, True, True, False]
    assert [row["fit"] for row in rows[1:4]] == [None] * 3
    for row, words in [(rows[0], ["wave", "shell"]), (rows[4], ["whale"])]:
        expected = scoring.score(["ocean", "music"], words, space=space)
        assert row["fit"] == pytest.approx(expected.fit, abs=1e-6)
    assert scored.header[-3:] == ["space", "scorer", "problem"]
    version = str(get_task("bridge").version)
    assert (rows[1]["space"], rows[1]["scorer"]) == (space.identity, version)
    assert progress_calls == [(2, 4), (4, 4)]
    assert scored.summary.startswith("2 scored, 3 refused")


def test_summary_notes_mixed_bridge_sizes(space):
    text = "targets,association1,association2\nocean/music,wave,shell\n"
    refused, _ = score_text(text + "ocean/music,,\nocean/music,oceans,", "bridge", space)
    assert refused.summary == "1 scored, 2 refused (the column 'problem' says why)."
    mixed, rows = score_text(text + "ocean/music,wave,\nocean/music,oceans,", "bridge", space)
    assert "(2×2, 2×1)" in mixed.summary
    assert [row["size"] for row in rows] == ["2×2", "2×1", None]


def test_colliding_input_column_gets_suffix(space):
    text = "cues,response,Correct,problem,problem_input\ncottage/swiss/cake,cheese,no,a,b\n"
    _, [row] = score_text(text, "rat", space)
    assert (row["Correct_input"], row["correct"]) == ("no", True)
    assert (row["problem_input_input"], row["problem_input"], row["problem"]) == ("a", "b", "")


def test_person_scores_repeat_across_batches(space, monkeypatch):
    monkeypatch.setattr(scores, "BATCH_SIZE", 2)
    long = "id,object,response\n1,brick,doorstop\n2,brick,build a wall\n1,brick,grind into paint\n"
    scored, rows = score_text(long + '3,brick,"doorstop\nweight"\n', "aut", space)
    assert [row["fluency"] for row in rows] == [2, 1, 2, None]
    assert rows[3]["originality"] is None
    assert "leave out every undivided list. To divide lists" in scored.summary

    wide = "id,use1,use2\n1,doorstop,grind into paint\n2,build a wall,\n"
    _, ideas = score_text(wide, "aut", space, items=["brick=use*"])
    expected = [rows[i]["originality_mean"] for i in (0, 2, 1)]
    assert [idea["originality_mean"] for idea in ideas] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("ideas", [[], ["response"]])
def test_answer_without_id_clears_previous_persons_scores(space, ideas):
    text = "id,object,response\n1,brick,doorstop\n,brick,build a wall\n2,brick,weapon\n,brick,\n"
    scored, rows = score_text(text, "aut", space, items=ideas)
    assert [row["fluency"] for row in rows] == [None, None, 1, None]
    assert all(row["originality"] for row in rows[:3])
    assert "without a participant's id or an object: 1." in scored.summary
    assert "No per-person scores are given for “1”," in scored.summary


def test_answer_without_object_clears_persons_scores(space):
    text = "id,object,response\n1,brick,doorstop\n1,,weapon\n2,brick,weapon\n"
    scored, rows = score_text(text, "aut", space)
    assert [row["fluency"] for row in rows] == [None, None, 1]
    assert "No per-person scores are given for “1”," in scored.summary


@pytest.mark.parametrize(
    "cell",
    ["1. doorstop 2. weapon", "1. doorstop, 2. weapon", "1) lock pick 2) earring", "- step - bat"],
)
def test_one_line_list_is_refused(space, cell):
    _, [row] = score_text(f'id,Q1\nA,"{cell}"\n', "aut", space, items=["brick=Q1"])
    assert (row["response"], row["problem"], row["fluency"]) == (cell, LIST, None)


@pytest.mark.parametrize("bullets", [("1.\t", "2.\t"), ("- ", "- ")])
def test_multiline_list_bullets_are_stripped(space, bullets):
    ideas = ["doorstop - keeps the door open", "weapon"]
    cell = "\n".join(bullet + idea for bullet, idea in zip(bullets, ideas, strict=True))
    _, rows = score_text(f'id,Q1\nA,"{cell}"\n', "aut", space, items=["brick=Q1"])
    assert [(row["response"], row["fluency"]) for row in rows] == [(idea, 2) for idea in ideas]


def test_choose_space_rejects_other_than_model_space():
    trained = SimpleNamespace(space_name="dutch.vec")
    assert choose_space(trained, None) == "dutch.vec"
    with pytest.raises(scoring.ScoringError, match="its own space"):
        choose_space(trained, "minilm")
