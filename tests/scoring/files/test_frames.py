"""`score_table`, and its rows per person."""

import pandas as pd
import pytest

import scoring
from scoring.tasks import get_task
from scoring.tasks.base import Answer

CUES = "cottage/swiss/cake"


def test_score_table_keeps_index_and_values_and_reads_nan_as_blank():
    frame = pd.DataFrame(
        {"id": [7, 8], "rt": [1.5, None], "cues": CUES, "response": ["cheese", None]}, index=[5, 3]
    )
    result = scoring.score_table(frame, "rat")
    pd.testing.assert_frame_equal(result[list(frame)], frame)
    assert result["correct"].tolist() == [True, False]
    assert result.attrs["summary"] == "2 scored, 0 refused."


def test_score_table_marks_without_cues_and_warns():
    frame = pd.DataFrame({"key": "bow", "response": ["Bow ", "tie"]})
    with pytest.warns(scoring.ScoringWarning, match="only marked"):
        result = scoring.score_table(frame, "rat", column={"solution": "key"})
    assert result["correct"].tolist() == [True, False]
    assert result["simple_alignment"].isna().all()


def test_per_person_gives_uses_by_object_and_overall():
    rows = [(1, 20, 3.0, "doorstop"), (1, 20, 3.0, "grind into paint"), (1, 20, 1.0, "belt")]
    frame = pd.DataFrame([*rows, (2, 30, 3.0, "doorstop")], columns=["id", "age", "item", "use"])
    result = scoring.score_table(
        frame.set_index("id"), "aut", recode={3: "brick", 1: "rope"}, per_person=True
    )
    columns = ["id", "age", "item_count", "fluency_brick", "fluency_rope", "fluency"]
    assert result[columns].fillna(-1).to_numpy().tolist() == [
        [1, 20, 2, 2, 1, 1.5],
        [2, 30, 1, 1, -1, 1],
    ]


def test_per_person_keeps_index_without_id_column():
    frame = pd.DataFrame({CUES: ["cheese", None, "tie"]}, index=["p7", "p8", "p9"])
    result = scoring.score_table(frame, "rat", item={CUES: CUES}, per_person=True)
    assert result["correct"].to_dict() == {"p7": 1, "p9": 0}


def test_per_person_never_pools_bridge_sizes(space):
    answers = [["wave", "shell"], ["whale"], ["song"]]
    frame = pd.DataFrame({"id": "a", "targets": "ocean/music", "associations": answers})
    [person] = scoring.score_table(frame, "bridge", space=space, per_person=True).to_dict("records")
    fits = [scoring.score(["ocean", "music"], words, space=space).fit for words in answers]
    assert (person["fit_2x2"], person["fit_2x1"]) == pytest.approx((fits[0], sum(fits[1:]) / 2))


def test_wrong_container_raises_descriptive_error():
    with pytest.raises(scoring.ScoringError, match="score_table"):
        scoring.score_many(pd.DataFrame({"targets": ["ocean"], "associations": ["wave"]}))
    with pytest.raises(scoring.ScoringError, match="not list"):
        scoring.score_table([["ocean"]], "bridge")


def test_task_takes_space_name():
    task, answer = get_task("rat"), Answer(CUES.split("/"), ["cheese"])
    expected = task.score(answer, scoring.load_space("minilm"))
    assert [task.score(answer, "minilm"), *task.score_many([answer], space="minilm")] == [
        expected
    ] * 2
