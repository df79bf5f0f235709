"""The report that reproduces the paper's comparison with human RAT norms."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from scoring.reports import COLOURS, GREY, Chart, Part, Report, ReportTable, Section
from scoring.spaces import Space
from scoring.statistics.estimates import Estimate, format_number
from scoring.validation.charts import draw_scatter
from scoring.validation.formatting import format_p_value, format_percent
from scoring.validation.published import RAT as PAPER
from scoring.validation.rat import analysis
from scoring.validation.rat.analysis import Correlation, RatResults
from scoring.validation.rat.items import TIME_LIMIT_SECONDS, score_items

SOLVED_LABEL = f"Solved in {TIME_LIMIT_SECONDS} s (%)"
LABELS = {
    "cue_frequency": "Frequency of the cues (mean Zipf)",
    "solution_frequency": "Frequency of the solution (Zipf)",
    "target_divergence": "Cue divergence",
    "simple_alignment": "Alignment of the solution",
    "random_word": "A random word",
    "other_solution": "Another item's solution",
}


def build_report(space: Space, seed: int) -> Report:
    """Score the bundled items in `space`, and return the report."""
    items = analysis.add_baselines(score_items(space), space, seed)
    results = analysis.analyse_items(items, seed)
    advantage, difficulty = results.h3.chance["random_word"].advantage, results.difficulty
    return Report(
        "The measures against Remote Associates norms",
        f"On {results.items} items: H1, that distant cues are solved less often, is "
        f"{_format_verdict(results.h1.pearson, -1)}. H2, that they take longer, is "
        f"{_format_verdict(results.h2.pearson, 1)}. H3, that solutions align with their cues "
        f"beyond chance, is {_format_verdict(advantage, 1)}. The guess that word frequency "
        "explains difficulty better than geometry is "
        f"{_format_verdict(difficulty.frequency_advantage, 1)}.",
        [
            _build_divergence_section(results, items),
            _build_solution_section(results.h3, items),
            _build_difficulty_section(difficulty, items),
        ],
        {**vars(results), "published": PAPER},
    )


def _format_verdict(effect: Estimate, expected_sign: int) -> str:
    if not effect.excludes(0):
        return "not supported"
    return "supported" if effect.value * expected_sign > 0 else "contradicted"


def _build_cells(r: Correlation) -> list[object]:
    return [r.pearson, format_p_value(r.pearson.p), r.spearman, format_p_value(r.spearman.p)]


def _format_comparison(interval: Estimate, published: float) -> str:
    side = "outside" if interval.excludes(published) else "inside"
    return f"{format_number(published)} is {side}"


def _build_divergence_section(results: RatResults, items: pd.DataFrame) -> Section:
    def draw_chart(figure: Figure) -> None:
        outcomes = {"percent_solved": SOLVED_LABEL, "mean_time": "Mean solution time (s)"}
        for axes, (name, label) in zip(figure.subplots(1, 2), outcomes.items(), strict=True):
            draw_scatter(axes, items.target_divergence, items[name], COLOURS["divergence"])
            axes.set(xlabel=LABELS["target_divergence"], ylabel=label)

    def build_row(name: str, r: Correlation, paper: dict[str, float]) -> list[object]:
        return [name, r.pearson.n, *_build_cells(r), paper.get("pearson"), paper.get("spearman")]

    tests = [
        ("H1: % solved", results.h1, {}),
        ("H1: only items with a time, as in the paper", results.h1_timed_items, PAPER["h1"]),
        ("H2: solution time", results.h2, PAPER["h2"]),
        ("H2: without the implausible 0.56 s", results.h2_plausible_times, {}),
    ]
    h1 = _format_comparison(results.h1_timed_items.pearson, PAPER["h1"]["pearson"])
    h2 = _format_comparison(results.h2.pearson, PAPER["h2"]["pearson"])
    parts: list[Part] = [
        f"The norms are Bowden and Jung-Beeman's (2003), at their {TIME_LIMIT_SECONDS} s limit. H1 "
        "expects a negative correlation, and H2 a positive one. An item that too few people "
        "solved has no time. Intervals are 95% and resample items. Neither they nor the p "
        "values are corrected for the number of tests.",
        ReportTable(
            "Cue divergence against people's performance.",
            ["Test", "Items", "Pearson r", "p", "Spearman ρ", "p", "Paper r", "Paper ρ"],
            [build_row(*test) for test in tests],
        ),
        Chart("Each point is an item, with the least-squares line.", draw_chart, (7.0, 2.7)),
        f"The paper supports neither. Its r for H1 of {h1} our interval, and its r for H2 of {h2}. "
        "It used OpenAI embeddings, and each space orders the items in its own way.",
    ]
    return Section("H1 and H2: do distant cues make an item hard?", parts)


def _build_solution_section(results: analysis.SolutionResults, items: pd.DataFrame) -> Section:
    def draw_chart(figure: Figure) -> None:
        axes = figure.subplots()
        bins = np.histogram_bin_edges(items[["simple_alignment", *results.chance]], 40).tolist()
        axes.hist(items.simple_alignment, bins, color=COLOURS["alignment"], label="The solution")
        for name, line in zip(results.chance, ("-", ":"), strict=True):
            axes.hist(items[name], bins, histtype="step", ec="black", ls=line, label=LABELS[name])
        axes.set(xlabel="Mean cosine similarity to the three cues", ylabel="Items")
        axes.legend()

    paper, word_count = PAPER["h3"], analysis.BASELINE_WORD_COUNT
    parts: list[Part] = [
        ReportTable(
            "Simple alignment (Equation 3) of the solutions.",
            ["Source", "Mean", "Minimum", "Maximum"],
            [["Here", results.mean, results.minimum, results.maximum], ["Paper", *paper.values()]],
        ),
        f"The paper's mean of {_format_comparison(results.mean, paper['mean'])} our interval, but "
        "cosines have a different scale in every space, and mean something only beside chance, "
        f"which the paper does not state. Chance here is the mean of {word_count} wrong words for "
        "each item. Other items' solutions are the harder test, since short, common words "
        "lie close to everything.",
        ReportTable(
            "Chance levels.",
            ["Wrong word", "Alignment", "The solution's lead", "Items where it leads"],
            [
                [LABELS[name], base.level, base.advantage, format_percent(base.items_above)]
                for name, base in results.chance.items()
            ],
        ),
        Chart("Alignment of each item's solution, and its chance levels.", draw_chart, (7.0, 2.5)),
    ]
    return Section("H3: do solutions align with their cues?", parts)


def _build_difficulty_section(results: analysis.DifficultyResults, items: pd.DataFrame) -> Section:
    def draw_chart(figure: Figure) -> None:
        subplots = figure.subplots(1, 3, sharey=True)
        colours = dict.fromkeys(analysis.FREQUENCY, GREY)
        colours["simple_alignment"] = COLOURS["alignment"]
        for axes, (name, colour) in zip(subplots, colours.items(), strict=True):
            draw_scatter(axes, items[name], items.percent_solved, colour)
            axes.set_xlabel(LABELS[name])
        subplots[0].set_ylabel(SOLVED_LABEL)

    models = {**results.explained, "frequency less geometry": results.frequency_advantage}
    parts: list[Part] = [
        "The paper guesses so, and does not test it. Frequencies are wordfreq's, for single "
        "words: how common the compounds are, and associative strength, are not tested.",
        ReportTable(
            f"Each predictor against % solved in {TIME_LIMIT_SECONDS} s.",
            ["Predictor", "Pearson r", "p", "Spearman ρ", "p"],
            [[LABELS[name], *_build_cells(r)] for name, r in results.predictors.items()],
        ),
        ReportTable(
            "Linear regressions of % solved on the two frequencies, on the two geometric "
            "measures, and on all four.",
            ["Model", "Adjusted R²"],
            [[name.capitalize(), r2] for name, r2 in models.items()],
        ),
        Chart("Each point is an item, with the least-squares line.", draw_chart, (7.0, 2.5)),
    ]
    return Section("Does word frequency explain difficulty better?", parts)
