from random import Random

import numpy as np
import pandas as pd
import pytest

from scoring.errors import ScoringError
from scoring.reports import write_report
from scoring.validation.humans import analysis
from scoring.validation.humans.files import DAT_WORDS, read_clues
from scoring.validation.humans.report import build_report

pytestmark = pytest.mark.usefixtures("few_resamples", "few_chance_answers")

HEADER = "pair,target1,target2,clue,partner_found_both\n"
FRUIT = ["apple", "pear", "plum", "peach", "grape", "cherry", "lemon", "mango", "melon", "banana"]
MIXED = ["tax", "whale", "sonnet", "bolt", "fog", "guilt", "pasta", "orbit", "judge", "velvet"]


def test_coverage_predicts_planted_success(space, write_clues, tmp_path):
    report = build_report(space, 0, data=write_clues())
    result = report.figures["clues"].auc["coverage"]
    assert min(result.by_items.low, result.by_people.low, result.within_items.low) > 0.8
    assert (result.by_items.n, result.by_people.n) == (6, 10)
    assert all(result.answers for result in report.figures["composed"])
    assert "no dat_words.csv" in write_report(report, tmp_path).read_text(encoding="utf-8")


def test_coverage_does_not_predict_random_success(space, write_clues):
    clues = analysis.score_clues(read_clues(write_clues(planted=False)), space)
    assert not analysis.analyse_clues(clues, 0).auc["coverage"].by_people.excludes(0.5)


def test_within_items_auc_ignores_item_difficulty():
    noise, items = np.random.default_rng(0).normal(size=(3, 600)), np.arange(600) % 20
    clues = pd.DataFrame(dict.fromkeys(analysis.PREDICTORS, items + noise[0])).assign(
        item=items,
        person=np.arange(600) // 20,
        success=(items + noise[1] > 10) * 1.0,
        target_divergence=noise[2],
        problem="",
    )
    result = analysis.analyse_clues(clues, 0)
    assert result.auc["coverage"].by_items.low > 0.9
    assert not result.auc["coverage"].within_items.excludes(0.5)
    assert result.r["alignment-coverage"].low > 0.99
    assert not result.r["target_divergence-alignment"].excludes(0)


def test_composed_answers_use_one_item_or_one_person(space, write_clues):
    clues = analysis.score_clues(read_clues(write_clues()), space)
    for group_by, m in (("item", 2), ("person", 6)):
        for unit, answers in analysis.compose_answers(clues, group_by, 3, seed=0).items():
            assert {(len(answer.prompts), len(answer.words)) for answer in answers} == {(m, 3)}
            words = {word for answer in answers for word in answer.words}
            assert words <= set(clues.clue[clues[group_by] == unit])


def test_dat_correlates_only_with_planted_criterion(space, tmp_path):
    rng = Random(0)
    rows = [
        [
            person,
            *MIXED[: person % 7],
            *rng.sample(FRUIT, 10 - person % 7),
            person % 7,
            rng.random(),
        ]
        for person in range(42)
    ]
    rows.append(["brief", "cat", *[""] * 9, "NA", ""])
    header = ["participant", *DAT_WORDS, "official_dat", "aut_originality"]
    pd.DataFrame(rows, columns=header).to_csv(tmp_path / "dat_words.csv", sep=";", index=False)
    report = build_report(space, 0, data=tmp_path)
    write_report(report, tmp_path)
    result = report.figures["dat"]
    assert (result.people, result.scored) == (43, 42)
    assert result.r["divergence-official_dat"].low > 0.8
    assert not result.r["divergence-aut_originality"].excludes(0)


def test_coverage_correlates_with_planted_ratings(space, write_clues, tmp_path):
    clues_path = write_clues() / "clues.csv"
    clues = pd.read_csv(clues_path).rename(columns={"partner_found_both": "rating"})
    clues.to_csv(tmp_path / "clue_ratings.csv", index=False)
    clues_path.unlink()
    report = build_report(space, 0, data=tmp_path)
    write_report(report, tmp_path)
    result = report.figures["ratings"]
    assert result.r["coverage"].low > 0.5
    assert (result.answers, result.items, result.r["coverage"].n) == (60, 6, 6)


def test_report_with_too_few_clues_makes_no_claims(space, tmp_path):
    (tmp_path / "clues.csv").write_text(HEADER + "1,ocean,music,wave,1\n2,ocean,music,oceans,0\n")
    report = build_report(space, 0, data=tmp_path)
    write_report(report, tmp_path)
    assert (report.figures["clues"].answers, report.figures["clues"].scored) == (2, 1)
    assert "too few clues" in report.summary


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "clues.csv: The file is empty"),
        ("pair,target1,target2,clue\n1,a,b,c\n", "no column 'partner_found_both'"),
        (HEADER + "1,ocean,music,wave,1\n2,ocean,music,wave,yes\n", "row 3: .* not a number"),
        (HEADER + "1,ocean,music,wave,2\n", "row 2: .* not 0 or 1"),
        (HEADER + ",ocean,music,wave,1\n", "row 2: pair is empty"),
        (HEADER + "1,,music,wave,1\n", "row 2: target1 is empty"),
        (HEADER + "1,ocean,music,zzqx,1\n", "not in the dictionary"),
    ],
)
def test_invalid_file_error_names_file_and_reason(space, tmp_path, text, message):
    (tmp_path / "clues.csv").write_text(text)
    with pytest.raises(ScoringError, match=message):
        build_report(space, 0, data=tmp_path)
