import numpy as np
import pandas as pd
import pytest

from scoring.errors import ScoringError
from scoring.reports import write_report
from scoring.validation.sensitivity import analysis, samples
from scoring.validation.sensitivity.analysis import MEASURES, analyse_sensitivity, compare_runs
from scoring.validation.sensitivity.report import build_report


def make_scores(values):
    rows = np.arange(200)
    return pd.DataFrame(dict.fromkeys(MEASURES, values)).assign(
        person=rows // 2, success=rows // 100
    )


def test_identical_runs_have_no_effect():
    standard = make_scores(np.linspace(0, 0.9, 200))
    result = compare_runs(standard, [standard, standard])
    assert (result.seed_sd, result.change, result.order["alignment"]) == pytest.approx((0, 0, 1))
    assert result.auc_by_seed["alignment"] == [1, 1]


def test_constant_shift_changes_mean_but_not_order():
    values = np.linspace(0, 0.9, 200)
    result = compare_runs(make_scores(values), [make_scores(values + 0.1)] * 2)
    assert (result.mean, result.change, result.order["alignment"]) == pytest.approx((0.55, 0.1, 1))


def test_noise_is_measured_and_removes_order():
    standard, *runs = map(make_scores, np.random.default_rng(0).normal(0.5, 0.1, (6, 200)))
    result = compare_runs(standard, runs)
    assert result.seed_sd == pytest.approx(0.1, abs=0.01)
    assert abs(result.order_between_seeds["alignment"]) < 0.15


def test_more_foils_reduce_noise_and_report_recommends_k(space, write_clues, tmp_path, monkeypatch):
    monkeypatch.setattr(analysis, "SEED_COUNT", 4)
    report = build_report(space, 0, data=write_clues())
    for name in ("seed_sd", "unmatched_seed_sd"):
        noise = [getattr(effect, name) for effect in report.figures["k"].values()]
        assert noise[0] > 2 * noise[2] > 4 * noise[4] > 0
    assert len({effect.mean for effect in report.figures["band"].values()}) == 3
    assert report.sections[-1].title == "Recommendation"
    assert "Keep k = 100" in write_report(report, tmp_path).read_text(encoding="utf-8")


def test_default_seed_reproduces_default_scores(space, write_clues, monkeypatch):
    monkeypatch.setattr(analysis, "SEED_COUNT", 2)
    result = analyse_sensitivity(samples.load_human_answers(write_clues(), space), space, seed=-1)
    assert result.seeds[0] == 0
    assert result.k[100].mean_by_seed[0] == pytest.approx(result.standard_mean, abs=1e-12)
    unmatched_mean = result.k[100].unmatched_mean_by_seed[0]
    assert unmatched_mean == pytest.approx(result.standard_unmatched_mean, abs=1e-12)


def test_simulated_alignment_increases_with_ability(space):
    means = samples.simulate_answers(space, 0).groupby("person").alignment.mean()
    assert means.head(10).mean() > means.tail(10).mean() + 0.05


def test_analysis_rejects_two_people(space, write_clues):
    with pytest.raises(ScoringError, match="at least 3 people"):
        analyse_sensitivity(samples.load_human_answers(write_clues(), space).head(12), space, 0)
