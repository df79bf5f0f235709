import json

import numpy as np
import pandas as pd
import pytest

from scoring.reports import write_report
from scoring.validation.orthogonality import analysis
from scoring.validation.orthogonality.analysis import CELLS, PAIRS, score_random_answers
from scoring.validation.orthogonality.report import present_results

pytestmark = pytest.mark.usefixtures("few_resamples")


@pytest.fixture
def independent():
    names = sorted({"target_divergence", *"-".join(PAIRS).split("-")})
    noise = np.random.default_rng(0).normal(size=(len(CELLS) * 200, len(names)))
    scores = pd.DataFrame(noise, columns=names)
    scores[["m", "n"]] = CELLS * 200
    return scores


def test_independent_measures_pass_in_every_cell(independent):
    results = analysis.analyse_scores(independent, seed=0)
    assert set(results.pass_rate.values()) == {1}
    assert max(abs(r.value) for r in results.r.values()) < 0.04


def test_dependence_in_large_answers_fails_only_those_cells(independent):
    independent.alignment -= independent.divergence * (independent.m > 5)
    results = analysis.analyse_scores(independent, seed=0)
    grid = results.regime_map["divergence-alignment"]
    assert (grid[4:] < -0.5).all()
    assert results.pass_rate["divergence-alignment"] == pytest.approx(24 / 42)
    assert results.chi_squared["divergence-alignment"].p < 0.001
    assert results.pass_rate["alignment-parsimony"] == 1


def test_random_answers_fill_cells_evenly_and_are_reported(space, tmp_path):
    scores = score_random_answers(space, seed=0, samples=170)
    assert set(scores.groupby(["m", "n"]).size()) == {4, 5}
    assert scores.alignment.mean() == pytest.approx(0.5, abs=0.08)

    write_report(present_results(analysis.analyse_scores(scores, seed=0)), tmp_path)
    figures = json.loads((tmp_path / "figures.json").read_text())
    assert (figures["samples"], figures["cells"]) == (170, 42)
    assert figures["regime_map"]["divergence-parsimony"][0] == [None] * 6
    assert all(0 <= figures["pass_rate"][pair] <= 1 for pair in PAIRS)


def test_random_answers_are_deterministic_for_seed(space):
    first, repeated, other = (score_random_answers(space, seed, samples=6) for seed in (1, 1, 2))
    assert first.equals(repeated)
    assert not first.equals(other)
