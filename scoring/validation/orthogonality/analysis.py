"""Random answers of every size, and the correlations between their scores."""

from dataclasses import dataclass
from itertools import cycle, islice, product
from random import Random

import pandas as pd
from tqdm import tqdm

from scoring.errors import ScoringError
from scoring.spaces import Space
from scoring.statistics.bootstrap import bootstrap_correlation
from scoring.statistics.correlation import FloatArray, compute_partial_correlation, compute_pearson
from scoring.statistics.estimates import Estimate
from scoring.tasks.base import Answer
from scoring.validation.orthogonality import regimes
from scoring.validation.scores import ALIGNMENTS, score_to_frame

SAMPLE_COUNT = 3600
CELLS = list(product(regimes.TARGET_COUNTS, regimes.ASSOCIATION_COUNTS))
MAX_DRAW_ATTEMPTS = 100

COVARIED_MEASURES = ("divergence", *ALIGNMENTS, "parsimony")
PRIMARY_PAIRS = ("divergence-alignment", "divergence-parsimony", "alignment-parsimony")
RECOVERY_PAIRS = ("divergence-recovery", "recovery-parsimony", "alignment-recovery")
ADDED_PAIRS = (
    *(f"divergence-{measure}" for measure in ("fit", "alignment_z", "coverage")),
    *(f"{measure}-parsimony" for measure in ("fit", "alignment_z", "coverage")),
)
UNMATCHED_PAIRS = tuple(
    pair.replace("alignment", "alignment_unmatched")
    for pair in PRIMARY_PAIRS + RECOVERY_PAIRS
    if "alignment" in pair
)
PAIRS = PRIMARY_PAIRS + RECOVERY_PAIRS + UNMATCHED_PAIRS + ADDED_PAIRS


@dataclass(frozen=True)
class OrthogonalityResults:
    """Correlations and regime tests. The last two mappings are by measure, the rest by pair."""

    samples: int
    cells: int
    r: dict[str, Estimate]
    partial_r: dict[str, float]
    regime_map: dict[str, FloatArray]
    pass_rate: dict[str, float]
    cochran_q: dict[str, regimes.TestResult]
    chi_squared: dict[str, regimes.TestResult]
    r_with_target_divergence: dict[str, float]
    r_with_target_divergence_above_one_target: dict[str, float]


def score_random_answers(space: Space, seed: int, samples: int = SAMPLE_COUNT) -> pd.DataFrame:
    """Return the scores, `m` and `n` of `samples` answers drawn at random from the vocabulary.

    A draw that breaks a word rule, such as one with both "mouse" and "mice", is repeated. Raise
    `ScoringError` if the vocabulary is too small or `MAX_DRAW_ATTEMPTS` is reached.
    """
    vocabulary, rng = list(space.vocabulary), Random(seed)
    min_size = sum(CELLS[-1])
    if len(vocabulary) < min_size:
        raise ScoringError(f"This needs a vocabulary of {min_size} words, not {len(vocabulary)}.")
    pending = sorted(islice(cycle(CELLS), samples))
    accepted = []
    for _ in range(MAX_DRAW_ATTEMPTS):
        draws = [(m, rng.sample(vocabulary, m + n)) for m, n in pending]
        answers = [Answer(words[:m], words[m:]) for m, words in draws]
        scores = score_to_frame("bridge", answers, space, any_text=True)
        scores[["m", "n"]] = pending
        accepted.append(scores[scores.problem == ""])
        pending = [cell for cell, problem in zip(pending, scores.problem, strict=True) if problem]
        if not pending:
            return pd.concat(accepted, ignore_index=True)
    raise ScoringError(f"Random answers in this space keep being refused: {scores.problem.max()}")


def analyse_scores(scores: pd.DataFrame, seed: int) -> OrthogonalityResults:
    columns = {pair: [scores[name].to_numpy() for name in pair.split("-")] for pair in PAIRS}
    covariate = scores.target_divergence.to_numpy()
    maps = {pair: regimes.compute_regime_map(scores, *pair.split("-")) for pair in PAIRS}
    progress = tqdm(columns.items(), "Bootstrapping", leave=False)
    return OrthogonalityResults(
        samples=len(scores),
        cells=scores.groupby(["m", "n"]).ngroups,
        r={pair: bootstrap_correlation(x, y, seed=seed) for pair, (x, y) in progress},
        partial_r={
            pair: compute_partial_correlation(x, y, covariate) for pair, (x, y) in columns.items()
        },
        regime_map=maps,
        pass_rate={pair: regimes.compute_pass_rate(maps[pair]) for pair in PAIRS},
        cochran_q={pair: regimes.compare_association_counts(maps[pair]) for pair in PAIRS},
        chi_squared={pair: regimes.compare_small_with_large(maps[pair]) for pair in PAIRS},
        r_with_target_divergence=_correlate_covariate(scores),
        r_with_target_divergence_above_one_target=_correlate_covariate(scores[scores.m > 1]),
    )


def _correlate_covariate(scores: pd.DataFrame) -> dict[str, float]:
    """Return Pearson's r of each of `COVARIED_MEASURES` with target divergence."""
    covariate = scores.target_divergence.to_numpy()
    return {name: compute_pearson(covariate, scores[name].to_numpy()) for name in COVARIED_MEASURES}
