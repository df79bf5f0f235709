"""The report that reproduces the paper's aggregate correlations, Figure 1 and Table 1."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from scoring.reports import Chart, Part, Report, ReportTable, Section
from scoring.spaces import Space
from scoring.statistics.correlation import FloatArray
from scoring.statistics.estimates import Estimate, format_number
from scoring.validation.formatting import format_p_value, format_pair, format_percent
from scoring.validation.orthogonality import analysis, regimes
from scoring.validation.orthogonality.analysis import PAIRS, PRIMARY_PAIRS, OrthogonalityResults
from scoring.validation.orthogonality.regimes import TestResult
from scoring.validation.published import ORTHOGONALITY as PAPER

PAPER_LABELS = [f"Paper, {model}" for model in PAPER]


def build_report(space: Space, seed: int) -> Report:
    """Score random answers in `space`, and return the report."""
    scores = analysis.score_random_answers(space, seed)
    return present_results(analysis.analyse_scores(scores, seed))


def present_results(results: OrthogonalityResults) -> Report:
    """Return the report for `results`."""
    pairs = PRIMARY_PAIRS + analysis.UNMATCHED_PAIRS[:2]
    rates = [f"{format_pair(pair)} in {format_percent(results.pass_rate[pair])}" for pair in pairs]
    sizes = {"m": regimes.TARGET_COUNTS, "n": regimes.ASSOCIATION_COUNTS}
    sections = [_build_overall_section(results), _build_size_section(results)]
    sections += [_build_map_section(results), _build_comparison_section(results)]
    return Report(
        "Are the measures independent?",
        f"On {results.samples:,} random answers in {results.cells} sizes, the share of sizes where "
        f"|r| < 0.30 was: {', '.join(rates)}. The paper calls a pair robustly independent "
        "from 80%.",
        sections,
        {**vars(results), **sizes, "published": PAPER},
    )


def _get_published(pair: str, key: str) -> list[Any]:
    """Return the paper's value for each of its models. Its alignment stands beside both of ours."""
    return [model.get(pair.replace("_unmatched", ""), {}).get(key) for model in PAPER.values()]


def _format_published(pair: str, key: str, spec: str) -> list[str]:
    return [format_number(value, spec) for value in _get_published(pair, key)]


def _build_overall_section(results: OrthogonalityResults) -> Section:
    def build_row(pair: str) -> list[object]:
        published = [Estimate(*r or ()) for r in _get_published(pair, "r")]
        return [format_pair(pair), results.r[pair], results.partial_r[pair], *published]

    parts: list[Part] = [
        "Each answer has m targets and n associations, drawn at random from the vocabulary. "
        "A draw that the word rules refuse, such as one with two forms of a word, is drawn "
        "again. The partial correlation holds target divergence constant.",
        ReportTable(
            "Pearson r with its 95% bootstrap interval. The paper has no figure for a dash.",
            ["Pair", "r", "Partial r", *PAPER_LABELS],
            [build_row(pair) for pair in PAIRS],
        ),
        ReportTable(
            "Pearson r with target divergence, which is 0 by convention at m = 1.",
            ["Measure", "r", "r without m = 1", "Paper"],
            [
                [name, r, results.r_with_target_divergence_above_one_target[name], "|r| < 0.03"]
                for name, r in results.r_with_target_divergence.items()
            ],
        ),
    ]
    return Section("All sizes together", parts)


def _build_test_rows(tests: Mapping[str, TestResult], key: str) -> list[list[str]]:
    rows = []
    for pair, test in tests.items():
        cells = [format_pair(pair), format_number(test.statistic, ".2f"), format_p_value(test.p)]
        rows.append([*cells, *_format_published(pair, key, ".2f")])
    return rows


def _build_size_section(results: OrthogonalityResults) -> Section:
    def build_rate_row(pair: str, rate: float) -> list[object]:
        cell_count = int(np.isfinite(results.regime_map[pair]).sum())
        robust = "yes" if rate >= regimes.MIN_ROBUST_PASS_RATE else "no"
        published = _format_published(pair, "pass_rate", ".1%")
        return [format_pair(pair), cell_count, format_percent(rate), robust, *published]

    parts: list[Part] = [
        "A cell is one m and one n, and passes when |r| < 0.30 within it. With one target, "
        "parsimony is always 1/n and has no correlation, so our rates count only the cells "
        "where both measures vary. The paper's count all 42.",
        ReportTable(
            "Cells that pass (the paper's Table 1).",
            ["Pair", "Cells", "Pass rate", "Robust", *PAPER_LABELS],
            [build_rate_row(pair, rate) for pair, rate in results.pass_rate.items()],
        ),
        ReportTable(
            "Cochran's Q: whether passing depends on n, with each m as a block (5 degrees of "
            "freedom, as in the paper).",
            ["Pair", "Q", "p", *PAPER_LABELS],
            _build_test_rows(results.cochran_q, "q"),
        ),
        ReportTable(
            "Chi-squared with Yates's correction: whether cells with m ≤ 5 pass as often as "
            "larger ones. With only a few failing cells, its p value is rough.",
            ["Pair", "χ²", "p", *PAPER_LABELS],
            _build_test_rows(results.chi_squared, "chi_squared"),
        ),
    ]
    return Section("Size by size", parts)


def _build_map_section(results: OrthogonalityResults) -> Section:
    groups = {
        "The three measures.": PRIMARY_PAIRS,
        "With the paper's foils (its Figure 1 is the first panel).": analysis.UNMATCHED_PAIRS,
        "Recovery as the alternative to alignment.": analysis.RECOVERY_PAIRS,
        "Divergence against raw fit, alignment_z and coverage.": analysis.ADDED_PAIRS[:3],
        "Parsimony against the same three.": analysis.ADDED_PAIRS[3:],
    }
    key = "Each cell is Pearson's r: outlined where |r| ≥ 0.30, grey where a measure is constant."
    maps = results.regime_map
    charts = [_build_map_chart(f"{text} {key}", maps, pairs) for text, pairs in groups.items()]
    return Section("Regime maps", charts)


def _build_map_chart(caption: str, maps: Mapping[str, FloatArray], pairs: Sequence[str]) -> Chart:
    def draw_chart(figure: Figure) -> None:
        subplots = figure.subplots(1, len(pairs), sharey=True, squeeze=False)[0]
        for axes, pair in zip(subplots, pairs, strict=True):
            mesh = _draw_map(axes, maps[pair], format_pair(pair).replace("alignment_un", "un"))
        subplots[0].set_ylabel("Targets, m")
        figure.colorbar(mesh, ax=subplots, label="Pearson r", aspect=25, pad=0.02)

    return Chart(caption, draw_chart, (7.0, 2.7))


def _draw_map(axes: Axes, grid: FloatArray, title: str) -> QuadMesh:
    colours = colormaps["PuOr"].with_extremes(bad="#d9d9d9")
    mesh = axes.pcolormesh(grid, cmap=colours, vmin=-1, vmax=1, edgecolors="white", linewidth=0.5)
    for (row, column), r in np.ndenumerate(grid):
        label = format_number(r, ".2f").replace("0.", ".")
        colour = "white" if abs(r) > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, label, ha="center", va="center", size=6.5, color=colour)
        if abs(r) >= regimes.INDEPENDENCE_THRESHOLD:
            axes.add_patch(Rectangle((column + 0.04, row + 0.04), 0.92, 0.92, fill=False, lw=1))
    axes.set_xticks(np.arange(grid.shape[1]) + 0.5, map(str, regimes.ASSOCIATION_COUNTS))
    axes.set_yticks(np.arange(grid.shape[0]) + 0.5, map(str, regimes.TARGET_COUNTS))
    axes.set(title=title, xlabel="Associations, n")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return mesh


def _build_comparison_section(results: OrthogonalityResults) -> Section:
    min_alignment_r, min_unmatched_r, min_fit_r = (
        format_number(np.nanmin(results.regime_map[f"divergence-{name}"]), ".2f")
        for name in ("alignment", "alignment_unmatched", "fit")
    )
    disjoint_pairs = [
        f"{format_pair(pair)} ({format_number(results.r[pair].value)})"
        for pair in PRIMARY_PAIRS + analysis.UNMATCHED_PAIRS[:2]
        if not any(
            results.r[pair].low <= high and low <= results.r[pair].high
            for _, low, high in _get_published(pair, "r")
        )
    ]
    parts: list[Part] = [
        "Over all sizes, our interval overlaps neither of the paper's for: "
        f"{', '.join(disjoint_pairs) or 'no pair'}. The paper used other embeddings (OpenAI "
        "ada-002 and 300-dimensional GloVe) and its own word list. Nothing here is tuned to "
        "match it.",
        "The paper finds that divergence and alignment are opposed in large answers, down to "
        f"r = −0.60. Here the lowest cell is {min_alignment_r}, or {min_unmatched_r} with the "
        f"paper's unmatched foils. With raw fit it is {min_fit_r}. Equation 5 cannot give "
        "that opposition on random answers: random targets are one more foil set, so their "
        "rank among the foils is uniform whatever the associations are. Raw fit has no such "
        "protection, since in most spaces associations that lie close together also lie near "
        "the centre, where they are close to every target.",
        "Correlations over all sizes mix in the effect of size itself. Parsimony can be at "
        "most min(m, n) / n, fit and recovery move with m and n, and target divergence is 0 "
        "by convention at m = 1, where parsimony is 1/n. Trust the cells over the totals.",
        f"A cell has about {round(results.samples / results.cells)} answers, so its r has a "
        f"standard error near {(results.samples / results.cells) ** -0.5:.2f}, and an odd cell "
        "fails by chance. Independence on random words need not hold when people try to "
        "connect the targets: the humans analysis tests that.",
    ]
    return Section("Beside the paper", parts)
