"""The report on human answers, an analysis that the paper left for future work."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from scoring.errors import ScoringError
from scoring.reports import COLOURS, Chart, Part, Report, ReportTable, Section
from scoring.spaces import Space
from scoring.statistics.estimates import format_number
from scoring.validation.charts import draw_intervals, draw_scatter
from scoring.validation.formatting import format_p_value, format_pair, format_percent
from scoring.validation.humans import analysis, constructed, constructed_report, files
from scoring.validation.humans.analysis import COMPOSED_PAIRS, ClueResults, ComposedResults
from scoring.validation.humans.files import CLUES_FILE, DAT_FILE, RATINGS_FILE
from scoring.validation.orthogonality.analysis import PRIMARY_PAIRS
from scoring.validation.orthogonality.regimes import INDEPENDENCE_THRESHOLD

AUC_HEADER = ["Resampling items", "Resampling people", "Within items", "Lead over alignment"]


def build_report(space: Space, seed: int, *, data: Path) -> Report:
    """Return the report for the input files that the directory `data` contains."""
    clues = files.read_clues(data) if (data / CLUES_FILE).exists() else None
    ratings = files.read_clue_ratings(data) if (data / RATINGS_FILE).exists() else None
    people = files.read_dat(data) if (data / DAT_FILE).exists() else None
    if clues is None and ratings is None and people is None:
        raise ScoringError(
            f"There is neither {CLUES_FILE} nor {DAT_FILE} nor {RATINGS_FILE} in {data}."
        )
    summary: list[str] = []
    sections: list[Section] = []
    figures: dict[str, Any] = {}
    if clues is None:
        summary.append(f"There was no {CLUES_FILE}.")
    else:
        clues = analysis.score_clues(clues, space)
        results = figures["clues"] = analysis.analyse_clues(clues, seed)
        composed = figures["composed"] = analysis.analyse_composed(clues, space, seed)
        auc = results.auc
        sections.append(_build_success_section(results))
        sections.append(_build_independence_section(results, composed))
        summary.append(
            f"A partner's success is predicted with an AUC of {auc['alignment'].by_items} "
            f"by alignment, {auc['alignment_unmatched'].by_items} by alignment_unmatched "
            f"and {auc['coverage'].by_items} by coverage, where 0.5 is chance. "
            + _summarise_independence(composed)
        )
    if ratings is not None:
        ratings = analysis.score_clues(ratings, space, RATINGS_FILE)
        rated = figures["ratings"] = analysis.analyse_ratings(ratings, seed)
        sections.append(_build_rating_section(rated))
        summary.append(f"Coverage correlates {rated.r['coverage']} with people's ratings of clues.")
    if people is None:
        summary.append(f"There was no {DAT_FILE}.")
    else:
        people = analysis.score_dat(people, space)
        dat = figures["dat"] = analysis.analyse_dat(people, seed)
        percentiles = constructed.rank_rare_categories(people.divergence, space)
        figures["rare_categories"] = percentiles
        sections.append(_build_dat_section(dat, people))
        sections.append(constructed_report.build_category_section(percentiles))
        summary.append(
            f"DAT divergence correlates {dat.r['divergence-official_dat']} with the official "
            f"score and {dat.r['divergence-aut_originality']} with rated originality."
        )
    levels = figures["chance"] = constructed.measure_chance_levels(space, seed)
    restatements = figures["restatements"] = constructed.compare_with_restatements(space, seed)
    sections.append(constructed_report.build_chance_section(levels))
    sections.append(constructed_report.build_restatement_section(restatements))
    summary += [
        f"Random answers of {level.words} have a mean alignment of "
        f"{format_number(level.alignment, '.2f')} "
        f"({format_number(level.alignment_unmatched, '.2f')} unmatched)."
        for level in levels
        if level.targets == level.words
    ]
    win_rate = format_percent(restatements.win_rate["linkage"].value)
    summary.append(f"By linkage, a bridge outranks a restatement in {win_rate} of the items.")
    return Report("The measures on people's answers", " ".join(summary), sections, figures)


def _summarise_independence(composed: Sequence[ComposedResults]) -> str:
    values = [(result.r[pair].value, pair) for result in composed for pair in PRIMARY_PAIRS]
    defined = [(r, pair) for r, pair in values if not math.isnan(r)]
    if not defined:
        return "There were too few clues to test independence."
    r, pair = max(defined, key=lambda entry: abs(entry[0]))
    return (
        "In answers composed from the clues, the strongest link between the three measures is "
        f"{format_pair(pair)}, at r = {format_number(r, '.2f')}: "
        f"{'within' if abs(r) < INDEPENDENCE_THRESHOLD else 'beyond'} the paper's bound of 0.30."
    )


def _build_success_section(results: ClueResults) -> Section:
    def draw_chart(figure: Figure) -> None:
        axes = figure.subplots()
        by_items = {name: aucs.by_items for name, aucs in results.auc.items()}
        draw_intervals(axes, by_items, COLOURS["alignment"], chance=0.5)
        axes.set_xlabel("AUC for the partner finding both targets")

    parts: list[Part] = [
        f"Each row of {CLUES_FILE} is a one-word clue for two targets. Of {results.answers:,}, the "
        f"word rules accept {results.scored:,}, from {results.people} people on {results.items} "
        f"items. The partner found both targets for {format_percent(results.success_rate)}. "
        f"Alignment is at its ceiling of 1 for {format_percent(results.alignment_at_ceiling)} of "
        "the clues, and alignment_unmatched for "
        f"{format_percent(results.alignment_unmatched_at_ceiling)}. The paper has no data from "
        "people, so there is no published value to set beside these.",
        ReportTable(
            "AUC: the chance that a clue that worked outscores one that did not, with 95% "
            "intervals. Within items is the mean of each item's own AUC. The last two "
            "columns resample items.",
            ["Measure", *AUC_HEADER],
            [[name, *vars(aucs).values()] for name, aucs in results.auc.items()],
        ),
        Chart("95% intervals, resampling items. The dashed line is chance.", draw_chart, (7, 2.6)),
    ]
    return Section("Do the measures predict a partner's success?", parts)


def _build_rating_section(results: analysis.RatingResults) -> Section:
    parts: list[Part] = [
        f"Each row of {RATINGS_FILE} is a clue for two targets, with people's mean rating of it. "
        f"Of {results.answers:,}, the word rules accept {results.scored:,}, on {results.items} "
        "items.",
        ReportTable(
            "Pearson r with the rating. 95% intervals resample items.",
            ["Measure", "r"],
            [[name, r] for name, r in results.r.items()],
        ),
    ]
    return Section("Do the measures agree with people's ratings of clues?", parts)


def _build_independence_section(results: ClueResults, composed: list[ComposedResults]) -> Section:
    def format_label(result: ComposedResults) -> str:
        return f"One {result.same}, {2 if result.same == 'item' else 2 * result.n}×{result.n}"

    def build_row(result: ComposedResults) -> list[object]:
        ceilings = result.alignment_at_ceiling, result.alignment_unmatched_at_ceiling
        cells = [format_label(result), result.answers, *map(format_percent, ceilings)]
        return [*cells, *(f"{r:.2f}" for r in result.r.values())]

    def draw_chart(figure: Figure) -> None:
        subplots = figure.subplots(1, len(PRIMARY_PAIRS), sharex=True, sharey=True)
        for axes, pair in zip(subplots, PRIMARY_PAIRS, strict=True):
            axes.axvspan(-INDEPENDENCE_THRESHOLD, INDEPENDENCE_THRESHOLD, color="#eeeeee")
            estimates = {format_label(result): result.r[pair] for result in composed}
            draw_intervals(axes, estimates, "black", 0)
            axes.set(title=format_pair(pair), xlabel="Pearson r")

    parts: list[Part] = [
        "A single clue always has a divergence of 0 and a parsimony of 1, so the clues as "
        "given can test only the pairs below.",
        ReportTable(
            "Pearson r on the clues as given. 95% intervals resample items.",
            ["Pair", "r"],
            [[format_pair(pair), r] for pair, r in results.r.items()],
        ),
        "To test the three measures, longer answers are composed from the clues: different "
        "clues for one item, or one person's clues for different items. Every word was "
        "chosen by a person to reach its targets, but nobody chose the words as a set, so "
        "this is a stand-in for real m×n answers.",
        ReportTable(
            "Pearson r on composed answers. 95% intervals resample the items or the people.",
            [
                "Clues from",
                "Answers",
                "Alignment of 1",
                "Unmatched of 1",
                *map(format_pair, COMPOSED_PAIRS),
            ],
            [build_row(result) for result in composed],
        ),
        Chart("The band is the paper's bound of |r| < 0.30.", draw_chart, (7.0, 2.3)),
        "Where nearly every answer has an alignment of 1, a small r shows only that alignment "
        "has stopped varying, and coverage is the better guide.",
    ]
    return Section("Do the measures stay independent when people pursue a goal?", parts)


def _build_dat_section(results: analysis.DatResults, people: pd.DataFrame) -> Section:
    def draw_chart(figure: Figure) -> None:
        criteria = {"official_dat": "Official DAT score", "aut_originality": "Rated originality"}
        for axes, (name, label) in zip(figure.subplots(1, 2), criteria.items(), strict=True):
            draw_scatter(axes, people.divergence, people[name], COLOURS["divergence"])
            axes.set(xlabel="DAT divergence in this space", ylabel=label)

    parts: list[Part] = [
        f"Of the {results.people:,} people in {DAT_FILE}, {results.scored:,} gave seven valid "
        "words. The official score uses GloVe 840B, and originality was rated on each person's "
        "alternative uses.",
        ReportTable(
            "Pearson r. 95% intervals resample people.",
            ["Pair", "People", "r", "p"],
            [[format_pair(pair), r.n, r, format_p_value(r.p)] for pair, r in results.r.items()],
        ),
        f"Our correlation with originality less the official score's is {results.difference}.",
        Chart("Each point is a person, with the least-squares line.", draw_chart, (7.0, 2.7)),
    ]
    return Section("Does the DAT track the official score and rated originality?", parts)
