"""The report on the paper's stated limitation: alignment depends on k and on the vocabulary."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from scoring.reports import COLOURS, GREY, Chart, Part, Report, ReportTable, Section
from scoring.spaces import Space
from scoring.spaces.foils import FOIL_SET_COUNT
from scoring.statistics.estimates import format_number
from scoring.validation.formatting import format_percent
from scoring.validation.sensitivity import analysis, samples
from scoring.validation.sensitivity.analysis import MEASURES, SEED_COUNT, Effect, SensitivityResults

EFFECT_HEADER = ["Mean alignment", "Alignment of 1", "SD between seeds", "Change"]
MIN_STABLE_RHO = 0.90  # The conventional threshold for the reliability of individual scores.
MIN_NOTABLE_SHIFT = 0.02  # In mean alignment: two foil sets of the hundred.


def build_report(space: Space, seed: int, *, data: Path | None) -> Report:
    """Return the report for the clues in the directory `data`, or for simulated answers if None."""
    if data is None:
        answers = samples.simulate_answers(space, seed)
        source = (
            f"The people are simulated: each answers {samples.ITEM_COUNT} items of "
            f"{samples.TARGET_COUNT} targets with a neighbour of each target, nearer for abler "
            "people. How well a rank order holds depends on how much people differ, so prefer real "
            "answers (--data)."
        )
    else:
        answers = samples.load_human_answers(data, space)
        source = "The answers are real one-word clues for two targets."
    results = analysis.analyse_sensitivity(answers, space, seed)
    advice = _build_recommendation(results)
    builders = (_build_count_section, _build_seed_section, _build_vocabulary_section)
    return Report(
        "How much does alignment depend on its foils?",
        f"{results.answers:,} answers from {results.people} people were scored again under other "
        f"foils, with {SEED_COUNT} seeds for each choice. {source} {advice[0]}",
        [*(build(results) for build in builders), Section("Recommendation", advice)],
        {**vars(results), "simulated": data is None, "recommendation": advice},
    )


def _build_unmatched_table(label: str, effects: Mapping[str, Effect]) -> ReportTable:
    rows = [
        [
            name,
            e.unmatched_mean,
            format_percent(e.unmatched_at_ceiling),
            e.unmatched_seed_sd,
            e.unmatched_change,
        ]
        for name, e in effects.items()
    ]
    return ReportTable("The same for alignment_unmatched.", [label, *EFFECT_HEADER], rows)


def _build_effect_table(caption: str, label: str, effects: Mapping[str, Effect]) -> ReportTable:
    header = [label, *EFFECT_HEADER]
    rows = [
        [name, e.mean, format_percent(e.at_ceiling), e.seed_sd, e.change, *e.order.values()]
        for name, e in effects.items()
    ]
    return ReportTable(caption, [*header, *(f"Order by {name}" for name in MEASURES)], rows)


def _build_count_section(results: SensitivityResults) -> Section:
    def draw_chart(figure: Figure) -> None:
        noise, order = figure.subplots(1, 2)
        counts, effects = list(results.k), results.k.values()
        noise.plot(counts, [e.seed_sd for e in effects], "o-", color=COLOURS["alignment"])
        noise.set(ylabel="SD of alignment between seeds", ylim=(0, None))
        styles = [
            ("o-", COLOURS["alignment"]),
            ("x:", COLOURS["alignment"]),
            ("s--", "black"),
            ("^:", GREY),
        ]
        for name, (line, colour) in zip(MEASURES, styles, strict=True):
            values = [effect.order_between_seeds[name] for effect in effects]
            order.plot(counts, values, line, color=colour, label=name)
        order.set_ylabel("People's order between seeds (ρ)")
        order.legend()
        for axes in (noise, order):
            axes.set(xscale="log", xlabel="Foil sets, k")
            axes.set_xticks(counts, [f"{k:,}" for k in counts])
            axes.minorticks_off()

    effects_by_label = {f"{k:,}": effect for k, effect in results.k.items()}
    parts: list[Part] = [
        f"The paper uses k = {FOIL_SET_COUNT} and one vocabulary, and has no figures to set beside "
        "these.",
        f"Standard scores are Bisociate's own: {FOIL_SET_COUNT} fixed foil sets, for a mean "
        f"alignment here of {format_number(results.standard_mean)} against matched foils and "
        f"{format_number(results.standard_unmatched_mean)} against unmatched ones. Matched foils "
        "repeat when k exceeds their stratum, which may have only 150 words. "
        "Change is the mean distance of an answer's alignment from its standard one. Order "
        "is Spearman's ρ between people's mean scores and their standard ones; it cannot "
        "reach 1, since the standard foils are themselves one random draw.",
        _build_effect_table("Means over the seeds.", "k", effects_by_label),
        _build_unmatched_table("k", effects_by_label),
        Chart("How far two seeds disagree at each k.", draw_chart, (7.0, 2.7)),
    ]
    return Section("The number of foil sets", parts)


def _build_seed_section(results: SensitivityResults) -> Section:
    default = results.k[FOIL_SET_COUNT]
    columns = [default.mean_by_seed, default.unmatched_mean_by_seed, default.order_by_seed]
    columns += default.auc_by_seed.values()
    parts: list[Part] = [
        "All answers to one item share their foils, so a seed's luck does not average out "
        "over a sample.",
        ReportTable(
            f"Each seed at k = {FOIL_SET_COUNT}. AUC is for the partner's success, which only real "
            "answers have.",
            [
                "Seed",
                "Mean alignment",
                "Mean unmatched",
                "Order by alignment",
                *(f"AUC of {m}" for m in MEASURES),
            ],
            list(zip(results.seeds, *columns, strict=True)),
        ),
    ]
    return Section("The foil seed", parts)


def _build_vocabulary_section(results: SensitivityResults) -> Section:
    effects = {"Whole vocabulary": results.k[FOIL_SET_COUNT], **results.size, **results.band}

    def draw_chart(figure: Figure) -> None:
        colour = COLOURS["alignment"]
        level, order = figure.subplots(1, 2, sharey=True)
        for name, effect in effects.items():
            for axes, values in ((level, effect.mean_by_seed), (order, effect.order_by_seed)):
                axes.plot(values, [name] * len(values), "o", color=colour, alpha=0.5, ms=4)
        level.axvline(results.standard_mean, color=GREY, linestyle="--", linewidth=0.8)
        level.invert_yaxis()
        level.set_xlabel("Mean alignment")
        order.set_xlabel("People's order against the standard (ρ)")

    parts: list[Part] = [
        _build_effect_table(
            f"Means over the seeds, at k = {FOIL_SET_COUNT}.", "Foils from", effects
        ),
        _build_unmatched_table("Foils from", effects),
        Chart("Each point is a seed. The dashed line is the standard.", draw_chart, (7.0, 2.7)),
    ]
    return Section("The vocabulary's size and frequency band", parts)


def _build_recommendation(results: SensitivityResults) -> list[str]:
    """Return three paragraphs of advice: on k, on single answers and on the vocabulary."""
    default = results.k[FOIL_SET_COUNT]
    order = default.order_between_seeds
    others = {**results.size, **results.band}
    farthest = max(others, key=lambda name: abs(others[name].mean - default.mean))
    shift = others[farthest].mean - default.mean
    unmatched_shift = max(abs(e.unmatched_mean - default.unmatched_mean) for e in others.values())
    min_order = min(effect.order["alignment"] for effect in others.values())
    most_stable = max(order, key=order.__getitem__)
    return [
        (
            f"Keep k = {FOIL_SET_COUNT} for comparing people's means. "
            if order["alignment"] >= MIN_STABLE_RHO
            else f"Do not rank these people by alignment at k = {FOIL_SET_COUNT}. "
        )
        + f"Two seeds agree on their order at ρ = {format_number(order['alignment'])}, against a "
        f"bar of {MIN_STABLE_RHO:.2f}. Steadiest is {most_stable}, at "
        f"{format_number(order[most_stable])}.",
        "Do not read much into one answer: its alignment has an SD of "
        f"{format_number(default.seed_sd)} between seeds, and {format_percent(default.at_ceiling)} "
        f"of answers are tied at 1. With k = {max(results.k):,} that share is "
        f"{format_percent(results.k[max(results.k)].at_ceiling)}. Report alignment_z or coverage "
        "as well, which have no ceiling.",
        (
            "The vocabulary matters: never compare alignment across vocabularies. "
            if abs(shift) >= MIN_NOTABLE_SHIFT or min_order < MIN_STABLE_RHO
            else "The vocabulary matters little for these answers. "
        )
        + f"The largest shift in the mean is {format_number(shift)} ({farthest.lower()}), and "
        f"people's order holds at ρ = {format_number(min_order)} or better. "
        f"The mean of alignment_unmatched shifts by up to {format_number(unmatched_shift)}. "
        "Report the space and scorer version, which fix the vocabulary and the foils.",
    ]
