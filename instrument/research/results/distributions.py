"""Distributions of measures and questionnaire answers, and correlations among measures."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from instrument.research.results.sample import NO_ARM, ArmNames, Measure
from instrument.research.templatetags.estimates import format_statistic
from instrument.studies.models import Enrolment, Question, QuestionAnswer
from scoring.statistics.correlation import ROUNDING_TOLERANCE, FloatArray
from scoring.statistics.estimates import Estimate
from scoring.statistics.histograms import count_bins
from scoring.statistics.intervals import estimate_correlation, estimate_mean

Z_SCORE_NOTE = " Sizes differ, so each answer is a z score among the study's answers of its size."
BIN_COUNT = 20
WIDTH, HEIGHT = 300, 26  # Of a histogram, in the units of its SVG.


@dataclass(frozen=True)
class Summary:
    """The statistics and histogram of one arm in one block."""

    block: str
    arm: str
    mean: Estimate
    sd: str
    median: str
    counts: list[int]  # Participants in each bin.
    bars: str  # An SVG path.
    marks: list[str]  # The x coordinates of the mean and of the limits of its interval.


@dataclass(frozen=True)
class Distribution:
    """The summaries of one variable on a common axis. `by_size` has the unstandardised means."""

    title: str
    description: str
    rows: list[Summary]
    axis: tuple[str, str]
    colour: str = ""
    by_size: list[tuple[str, str, str, Estimate]] = field(default_factory=list)


def build_distribution(measure: Measure, arms: ArmNames) -> Distribution:
    """Return the distribution of `measure` over participants, by block and arm."""
    description, by_size = measure.column.description, []
    if measure.column.type is bool:
        description += " Shown as the share of each person's answers."
    if measure.is_standardised:
        description += Z_SCORE_NOTE
        groups = measure.answers.groupby(["block", "size", "arm", "person"], observed=True)
        means = groups["raw"].mean()
        for (block, size, arm), values in means.groupby(level=[0, 1, 2], observed=True):
            by_size.append((block, size, arms[arm], estimate_mean(values.to_numpy())))
    rows, axis = _summarise_groups(measure.answers, arms)
    return Distribution(str(measure), description, rows, axis, measure.column.name, by_size)


def build_gap_distribution(measure: Measure, arms: ArmNames) -> Distribution | None:
    """Return the distribution of self-rating minus score, both 0 to 100; None without ratings."""
    answers = measure.answers
    if answers["rating"].isna().all():
        return None
    if measure.column.type is bool:
        scaled, scale = 100 * answers["raw"], "100 for a right answer and 0 for a wrong one"
    else:
        by_size = answers.groupby("size")["raw"]
        scaled = 100 * (by_size.rank() - 0.5) / by_size.transform("size")
        scale = "the answer's percentile among the study's answers of its size"
    rows, axis = _summarise_groups(answers.assign(value=answers["rating"] - scaled), arms)
    description = f"Self-rating minus {scale}."
    return Distribution(str(measure), description, rows, axis, measure.column.name)


def describe_questions(enrolments: QuerySet[Enrolment], arms: ArmNames) -> list[Distribution]:
    """Return a distribution for each Likert or number question."""
    queryset = QuestionAnswer.objects.filter(
        enrolment__in=enrolments, question__kind__in=[Question.Kind.LIKERT, Question.Kind.NUMBER]
    ).order_by("question__block__wave", "question__block__position", "question__position")
    question_lookups = ("question__block__name", "question__name", "question__text")
    records = queryset.values_list("enrolment", "enrolment__arm", *question_lookups, "value")
    answers = pd.DataFrame(records, columns=["person", "arm", "block", "name", "text", "value"])
    answers["value"] = pd.to_numeric(answers["value"], errors="coerce")
    # A participant can type any number, and the variance of larger ones would overflow.
    answers["value"] = answers["value"].clip(-1e100, 1e100)
    answers["arm"] = answers["arm"].fillna(NO_ARM).astype(int)
    answers["block"] = pd.Categorical(answers["block"], answers["block"].unique())
    return [
        Distribution(name, text, *_summarise_groups(rows, arms))
        for (name, text), rows in answers.dropna().groupby(["name", "text"], sort=False)
    ]


def compute_correlations(measures: Sequence[Measure]) -> list[tuple[str, str, Estimate]]:
    """Correlate each pair of `measures`, using participants' means over all blocks."""
    means = {
        str(measure): measure.answers.groupby("person")["value"].mean() for measure in measures
    }
    table = pd.DataFrame(means)
    return [
        (first, second, estimate_correlation(table[first].to_numpy(), table[second].to_numpy()))
        for first, second in combinations(means, 2)
    ]


def _summarise_groups(
    answers: pd.DataFrame, arms: ArmNames
) -> tuple[list[Summary], tuple[str, str]]:
    """Summarise participants' means by block and arm, and return the limits of the axis too."""
    means = answers.groupby(["block", "arm", "person"], observed=True)["value"].mean().dropna()
    low, high = means.min(), means.max()
    if high - low < ROUNDING_TOLERANCE:
        margin = max(abs(low), 1) / 2
        low, high = low - margin, high + margin
    rows = [
        _summarise_group(block, arms[arm], values.to_numpy(), low, high)
        for (block, arm), values in means.groupby(level=[0, 1], observed=True)
    ]
    return rows, (format_statistic(low), format_statistic(high))


def _summarise_group(block: str, arm: str, values: FloatArray, low: float, high: float) -> Summary:
    counts = count_bins(values, low, high, BIN_COUNT)
    step = WIDTH // BIN_COUNT
    bars = "".join(
        f"M{index * step} {HEIGHT}v-{HEIGHT * count / max(counts):.1f}h{step - 1}V{HEIGHT}z"
        for index, count in enumerate(counts)
        if count
    )
    mean = estimate_mean(values)
    coordinates = (
        np.clip((np.array([mean.value, mean.low, mean.high]) - low) / (high - low), 0, 1) * WIDTH
    )
    marks = [f"{x:.1f}" for x in coordinates if np.isfinite(x)]
    sd = values.std(ddof=1) if len(values) > 1 else None
    return Summary(
        block,
        arm,
        mean,
        format_statistic(sd),
        format_statistic(float(np.median(values))),
        counts,
        bars,
        marks,
    )
