"""The paper's three hypotheses on the compound RAT norms, with word frequency as a baseline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

import numpy as np
import pandas as pd
from tqdm import tqdm
from wordfreq import zipf_frequency

from scoring.spaces import Space
from scoring.statistics.bootstrap import bootstrap_correlation, bootstrap_statistic
from scoring.statistics.correlation import FloatArray, compute_adjusted_r2
from scoring.statistics.estimates import Estimate
from scoring.tasks.base import Answer
from scoring.validation.scores import score_to_frame

BASELINE_WORD_COUNT = 100  # For each item and each baseline.
GEOMETRY = ("target_divergence", "simple_alignment")
FREQUENCY = ("cue_frequency", "solution_frequency")
BASELINES = ("random_word", "other_solution")
MIN_PLAUSIBLE_SECONDS = 1.0  # The norms print one mean solution time of 0.56.


@dataclass(frozen=True)
class Correlation:
    pearson: Estimate
    spearman: Estimate


@dataclass(frozen=True)
class Baseline:
    """The alignment of wrong words, compared with that of the solutions."""

    level: Estimate
    advantage: Estimate  # The solution's alignment minus this level.
    items_above: float


@dataclass(frozen=True)
class SolutionResults:
    """The statistics for H3: the alignment of the solutions with their cues."""

    mean: Estimate
    minimum: float
    maximum: float
    chance: dict[str, Baseline]


@dataclass(frozen=True)
class DifficultyResults:
    """Word frequency and geometry as predictors of the percentage solved."""

    predictors: dict[str, Correlation]
    explained: dict[str, Estimate]
    frequency_advantage: Estimate


@dataclass(frozen=True)
class RatResults:
    """The statistics for the three hypotheses and for the frequency baseline."""

    items: int
    h1: Correlation
    h1_timed_items: Correlation
    h2: Correlation
    h2_plausible_times: Correlation
    h3: SolutionResults
    difficulty: DifficultyResults


def add_baselines(items: pd.DataFrame, space: Space, seed: int) -> pd.DataFrame:
    """Return `items` with their word frequencies and the mean alignment of wrong words."""
    rng, vocabulary = Random(seed), list(space.vocabulary)
    solutions = [keys[0] for keys in items.solutions]

    def score_wrong_words(pool: Sequence[str]) -> FloatArray:
        answers = [
            Answer(item.cues, [word], item.solutions)
            for item in items.itertuples()
            for word in rng.choices(pool, k=BASELINE_WORD_COUNT)
        ]
        scores = score_to_frame("rat", answers, space)
        wrong = scores.simple_alignment.where(scores.correct == 0)
        return wrong.groupby(scores.index // BASELINE_WORD_COUNT).mean().to_numpy()

    return items.assign(
        random_word=score_wrong_words(vocabulary),
        other_solution=score_wrong_words(solutions),
        cue_frequency=[np.mean([zipf_frequency(cue, "en") for cue in cues]) for cues in items.cues],
        solution_frequency=[zipf_frequency(word, "en") for word in solutions],
    )


def analyse_items(items: pd.DataFrame, seed: int) -> RatResults:
    """Return the statistics for `items`, which must have the columns from `add_baselines`."""
    timed = items.dropna(subset="mean_time")
    plausible = timed[timed.mean_time >= MIN_PLAUSIBLE_SECONDS]
    return RatResults(
        items=len(items),
        h1=_compute_correlations(items.target_divergence, items.percent_solved, seed),
        h1_timed_items=_compute_correlations(timed.target_divergence, timed.percent_solved, seed),
        h2=_compute_correlations(timed.target_divergence, timed.mean_time, seed),
        h2_plausible_times=_compute_correlations(
            plausible.target_divergence, plausible.mean_time, seed
        ),
        h3=_analyse_solutions(items, seed),
        difficulty=_analyse_difficulty(items, seed),
    )


def _compute_correlations(x: pd.Series, y: pd.Series, seed: int) -> Correlation:
    return Correlation(
        *(bootstrap_correlation(x, y, seed=seed, ranks=ranks) for ranks in (False, True))
    )


def _analyse_solutions(items: pd.DataFrame, seed: int) -> SolutionResults:
    alignment, bootstrap_mean = (
        items.simple_alignment,
        partial(bootstrap_statistic, np.mean, seed=seed),
    )
    baselines = {}
    for name in BASELINES:
        level = items[name]
        advantage = bootstrap_mean(alignment - level)
        baselines[name] = Baseline(bootstrap_mean(level), advantage, (alignment > level).mean())
    return SolutionResults(bootstrap_mean(alignment), alignment.min(), alignment.max(), baselines)


def _analyse_difficulty(items: pd.DataFrame, seed: int) -> DifficultyResults:
    def bootstrap_model(statistic: Callable[..., float], names: Sequence[str]) -> Estimate:
        columns = items[["percent_solved", *names]].T.values
        return bootstrap_statistic(statistic, *columns, seed=seed)

    def compute_advantage(solved: FloatArray, *predictors: FloatArray) -> float:
        frequency, geometry = predictors[: len(FREQUENCY)], predictors[len(FREQUENCY) :]
        return compute_adjusted_r2(solved, *frequency) - compute_adjusted_r2(solved, *geometry)

    models = {"frequency": FREQUENCY, "geometry": GEOMETRY, "both": FREQUENCY + GEOMETRY}
    progress = tqdm(models["both"], "Bootstrapping", leave=False)
    return DifficultyResults(
        {name: _compute_correlations(items[name], items.percent_solved, seed) for name in progress},
        {model: bootstrap_model(compute_adjusted_r2, names) for model, names in models.items()},
        bootstrap_model(compute_advantage, models["both"]),
    )
