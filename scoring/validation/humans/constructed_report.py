"""The report's sections on constructed answers."""

from collections.abc import Mapping, Sequence

from scoring.reports import Part, ReportTable, Section
from scoring.validation.humans.constructed import CHANCE_SIZE, ChanceLevel, RestatementResults
from scoring.validation.scores import ALIGNMENTS


def build_chance_section(levels: Sequence[ChanceLevel]) -> Section:
    parts: list[Part] = [
        f"Each answer has {CHANCE_SIZE} targets and {CHANCE_SIZE} associations, drawn at random, "
        "so its alignment should average 0.5. Everyday nouns are the model-labelled list by which "
        "foils are matched, and other nouns are 60 more that are not on it. Common words have a "
        "frequency rank from 200 to 3,000.",
        ReportTable(
            "Mean alignment against matched foils, and against foils from the whole vocabulary.",
            ["Targets", "Associations", "Answers", *ALIGNMENTS],
            [list(vars(level).values()) for level in levels],
        ),
    ]
    return Section("Are unrelated answers at chance?", parts)


def build_restatement_section(results: RestatementResults) -> Section:
    parts: list[Part] = [
        "For river and money, “bank, flow” is a bridge and “stream, cash” is a restatement. Of "
        f"{results.items} such model-labelled items, {results.scored} can be scored.",
        ReportTable(
            "The share of items in which the bridge has the higher score, with its 95% interval.",
            ["Measure", "Bridge wins"],
            [[name, rate] for name, rate in results.win_rate.items()],
        ),
    ]
    return Section("Does a bridge outrank a restatement?", parts)


def build_category_section(percentiles: Mapping[str, float]) -> Section:
    parts: list[Part] = [
        "Seven rare words from one category, such as femur, spleen and uvula, are a poor DAT "
        "answer, and should fall below the median person. The categories are model-labelled.",
        ReportTable(
            "Each category's divergence, as a percentile among the people.",
            ["Category", "Percentile"],
            [[name, round(percentile)] for name, percentile in percentiles.items()],
        ),
    ]
    return Section("Can rare words of one kind win the DAT?", parts)
