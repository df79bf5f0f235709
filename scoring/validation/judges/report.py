"""The report that reproduces the paper's Table 2 for any language models."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random

from matplotlib.figure import Figure

from scoring.reports import COLOURS, GREY, Chart, Part, Report, ReportTable, Section
from scoring.spaces import Space
from scoring.statistics.estimates import format_number
from scoring.validation.charts import draw_intervals
from scoring.validation.formatting import format_percent
from scoring.validation.judges import analysis, experiments
from scoring.validation.judges.analysis import EXPERIMENTS, JudgeAgreement, JudgeResults
from scoring.validation.judges.endpoints import Judge
from scoring.validation.published import JUDGES as PAPER
from scoring.validation.published import JUDGES_RATING_AGREEMENT
from scoring.validation.rat.items import TIME_LIMIT_SECONDS, score_items

PAPER_ITEM_COUNT = 50
PAPER_LABELS = [f"Paper, {model}" for model in PAPER]
# The label and format spec of each estimate in `JudgeResults`.
ROWS = {
    "rating_mean": ("Rating: mean, 1 to 10", ".1f"),
    "rating_alignment": ("Rating: r with alignment", ".3f"),
    "paired_accuracy": ("Paired: chose the solution", ".0%"),
    "paired_chose_a": ("Paired: chose option A", ".0%"),
    "solved_exact": ("Solving: exact match", ".0%"),
    "solved_partial": ("Solving: partial match", ".0%"),
    "solved_people": (f"Solving: r with % of people in {TIME_LIMIT_SECONDS} s", ".3f"),
    "solved_alignment": ("Solving: r with alignment", ".3f"),
}


def build_report(
    space: Space,
    seed: int,
    *,
    judges: Sequence[Judge],
    all_items: bool,
    repeats: int,
    temperature: float | None,
    log_path: Path,
) -> Report:
    """Query `judges`, logging their replies at `log_path`, and return the report."""
    items = score_items(space)
    if not all_items:
        items = items.loc[sorted(Random(seed).sample(list(items.index), PAPER_ITEM_COUNT))]
    trials = experiments.plan_trials(items, space.vocabulary, repeats, seed)
    grades = analysis.collect_grades(judges, trials, temperature, log_path)
    results = {model: analysis.summarise_grades(grades[model], items, seed) for model in grades}
    agreement = analysis.compare_judges(grades, seed)
    sections = [_build_results_section(results), _build_reliability_section(results, agreement)]
    sections.append(_build_method_section(temperature, log_path))
    return Report(
        "Language models as judges",
        f"Each model rated, chose and solved {len(items)} Remote Associates items, with "
        f"{len(trials)} replies in each experiment. "
        + " ".join(_summarise_judge(model, result) for model, result in results.items()),
        sections,
        {
            "items": len(items),
            "repeats": repeats,
            "temperature": temperature,
            "judges": results,
            "agreement": agreement,
            "published": {**PAPER, "rating_agreement": JUDGES_RATING_AGREEMENT},
        },
    )


def _summarise_judge(model: str, result: JudgeResults) -> str:
    return (
        f"{model} chose the solution in {result.paired_accuracy:.0%} and solved "
        f"{result.solved_exact:.0%}; {sum(result.unreadable.values())} of its "
        f"{result.replies * len(EXPERIMENTS)} replies were unreadable."
    )


def _build_results_section(results: Mapping[str, JudgeResults]) -> Section:
    def draw_chart(figure: Figure) -> None:
        chance_levels = {"rating_alignment": 0.0, "paired_accuracy": 0.5, "solved_exact": 0.0}
        subplots = figure.subplots(1, len(chance_levels), sharey=True)
        for axes, (name, chance) in zip(subplots, chance_levels.items(), strict=True):
            estimates = {model: getattr(result, name) for model, result in results.items()}
            draw_intervals(axes, estimates, COLOURS["alignment"], chance)
            for row, published in enumerate(PAPER.values(), len(estimates)):
                axes.plot(published[name], row, "D", color=GREY, markersize=4)
            axes.set_xlabel(ROWS[name][0])
        names = [*results, *PAPER_LABELS]
        subplots[0].set_yticks(range(len(names)), names)
        subplots[0].set_ylim(len(names) - 0.5, -0.5)

    def build_row(name: str, label: str, spec: str) -> list[str]:
        cells = [format(getattr(result, name), spec) for result in results.values()]
        return [label, *cells, *(format_number(paper.get(name), spec) for paper in PAPER.values())]

    size = (7.0, 1.3 + 0.25 * len(results))
    parts: list[Part] = [
        ReportTable(
            "The paper's Table 2, over the readable replies. Intervals are 95% and resample "
            "items; at 0% and 100% they are Wilson's. A dash: too few readable replies, no "
            "variation, or not in the paper.",
            ["Result", *results, *PAPER_LABELS],
            [build_row(name, *ROWS[name]) for name in ROWS],
        ),
        Chart("Each model with its 95% interval. Dashed lines are chance.", draw_chart, size),
        "Expect differences from the paper even with its own models. It does not say which 50 "
        "items it used, prints one prompt of the three, took one reply each, and measured "
        "alignment with OpenAI embeddings. It also took any digits, or the first A or B, as "
        "the answer. These items are widely published, so a model may remember them.",
    ]
    return Section("Results", parts)


def _build_reliability_section(
    results: Mapping[str, JudgeResults], agreement: Sequence[JudgeAgreement]
) -> Section:
    replies = ReportTable(
        "Replies that state no single answer, and the items on which all readable repeats got "
        "the same mark.",
        ["Model and experiment", "Replies", "Unreadable", "Same on repeat"],
        [
            [f"{model}: {name}", result.replies, count, format_percent(result.same_on_repeat[name])]
            for model, result in results.items()
            for name, count in result.unreadable.items()
        ],
    )
    rows: list[list[object]] = [
        [" and ".join(a.judges), a.rating_r, a.paired_kappa, a.solving_kappa] for a in agreement
    ]
    rows.append([f"Paper, {' and '.join(PAPER)}", JUDGES_RATING_AGREEMENT, None, None])
    agreement_table = ReportTable(
        "Agreement between models: Pearson r of ratings, and Cohen's κ of right and wrong.",
        ["Models", "Rating r", "Paired κ", "Solving κ"],
        rows,
    )
    parts: list[Part] = [replies, agreement_table if agreement else "Agreement needs two models."]
    return Section("Reliability", parts)


def _build_method_section(temperature: float | None, log_path: Path) -> Section:
    parts: list[Part] = [
        "Rating: the model scores an item's solution from 1 to 10, on the paper's prompt with "
        "a last line that asks for only a number. Paired comparison: it chooses between the "
        "solution and a random vocabulary word, and both that word and the order are drawn "
        "afresh for each repeat. Solving: it sees only the cues. An exact match is a reply "
        "that is the solution, and a partial match has the solution as one of its words.",
        "A rating or choice is read only where the reply states exactly one. A reply in "
        "solving is unreadable only when it has no word. An item's mark is the mean over its "
        "readable repeats. The temperature was "
        f"{'the default of each server' if temperature is None else temperature}. "
        f"Every prompt and reply is in {log_path.name}, beside this report.",
    ]
    return Section("Method", parts)
