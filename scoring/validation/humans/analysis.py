"""Independence and validity on human answers. Intervals resample items or people, never rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from scoring.errors import ScoringError
from scoring.spaces import Space
from scoring.statistics.bootstrap import bootstrap_correlation, bootstrap_statistic
from scoring.statistics.correlation import FloatArray, compute_auc, compute_pearson
from scoring.statistics.estimates import Estimate
from scoring.tasks.base import Answer
from scoring.validation.humans.files import CLUES_FILE, DAT_CRITERIA, DAT_FILE
from scoring.validation.orthogonality.analysis import PRIMARY_PAIRS, UNMATCHED_PAIRS
from scoring.validation.scores import ALIGNMENTS, score_to_frame

PREDICTORS = (
    *(*ALIGNMENTS, "alignment_z", "coverage", "linkage"),
    *("fit", "simple_alignment", "recovery"),
)
CLUE_PAIRS = (
    *(f"target_divergence-{name}" for name in (*ALIGNMENTS, "coverage")),
    *(f"{name}-{other}" for name in ALIGNMENTS for other in ("coverage", "recovery")),
)
COMPOSED_PAIRS = (*PRIMARY_PAIRS, *UNMATCHED_PAIRS[:2], "divergence-coverage", "coverage-parsimony")
COMPOSED_SIZES = (2, 3, 5)
COMPOSED_DRAWS = 20  # For each item or person, and each size.


@dataclass(frozen=True)
class AucResults:
    """A measure's AUC for the partner's success."""

    by_items: Estimate
    by_people: Estimate
    within_items: Estimate  # The mean of each item's own AUC, which removes item difficulty.
    over_alignment: Estimate


@dataclass(frozen=True)
class ClueResults:
    """Validity and independence of the measures on single clues."""

    answers: int
    scored: int
    items: int
    people: int
    success_rate: float
    alignment_at_ceiling: float
    alignment_unmatched_at_ceiling: float
    auc: dict[str, AucResults]
    r: dict[str, Estimate]


@dataclass(frozen=True)
class RatingResults:
    """Each measure's correlation with people's mean ratings of clues."""

    answers: int
    scored: int
    items: int
    r: dict[str, Estimate]


@dataclass(frozen=True)
class ComposedResults:
    """Correlations between the measures on answers composed of `n` clues."""

    same: str  # The unit that an answer's clues share, and that is resampled: "item" or "person".
    n: int
    answers: int
    alignment_at_ceiling: float
    alignment_unmatched_at_ceiling: float
    r: dict[str, Estimate]


@dataclass(frozen=True)
class DatResults:
    """Correlations of DAT divergence with the `DAT_CRITERIA`."""

    people: int
    scored: int
    r: dict[str, Estimate]
    difference: Estimate  # Divergence's r with rated originality, minus the official score's.


def score_clues(clues: pd.DataFrame, space: Space, filename: str = CLUES_FILE) -> pd.DataFrame:
    """Return `clues` with their bridge scores; raise `ScoringError` if none can be scored."""
    answers = [Answer(row.targets, [row.clue]) for row in clues.itertuples()]
    scored = clues.join(score_to_frame("bridge", answers, space))
    if (scored.problem != "").all():
        problem = scored.problem.iloc[0]
        raise ScoringError(f"No row of {filename} can be scored. The first: {problem}")
    return scored


def score_dat(people: pd.DataFrame, space: Space) -> pd.DataFrame:
    """Return `people` with their DAT scores; raise `ScoringError` if none can be scored."""
    answers = [Answer((), words) for words in people.words]
    scored = people.join(score_to_frame("dat", answers, space))
    if scored.divergence.isna().all():
        raise ScoringError(f"No row of {DAT_FILE} has seven valid words in this space.")
    return scored


def analyse_clues(clues: pd.DataFrame, seed: int) -> ClueResults:
    scored = clues[clues.problem == ""]
    predictors = tqdm(PREDICTORS, "Predicting success", leave=False)
    return ClueResults(
        answers=len(clues),
        scored=len(scored),
        items=scored["item"].nunique(),
        people=scored.person.nunique(),
        success_rate=scored.success.mean(),
        **_measure_ceilings(scored),
        auc={name: _estimate_aucs(scored, name, seed) for name in predictors},
        r=_correlate_pairs(scored, CLUE_PAIRS, "item", seed),
    )


def _measure_ceilings(scores: pd.DataFrame) -> dict[str, Any]:
    return {f"{name}_at_ceiling": (scores[name] == 1).mean() for name in ALIGNMENTS}


def analyse_ratings(clues: pd.DataFrame, seed: int) -> RatingResults:
    scored = clues[clues.problem == ""]
    r = _correlate_pairs(scored, [f"{name}-rating" for name in PREDICTORS], "item", seed)
    by_measure = dict(zip(PREDICTORS, r.values(), strict=True))
    return RatingResults(len(clues), len(scored), scored["item"].nunique(), by_measure)


def _estimate_aucs(clues: pd.DataFrame, name: str, seed: int) -> AucResults:
    def compute_gain(scores: FloatArray, alignment: FloatArray, success: FloatArray) -> float:
        return compute_auc(scores, success) - compute_auc(alignment, success)

    scores, success, items = clues[name], clues.success, clues["item"]
    by_item = clues.groupby("item")
    item_aucs = [compute_auc(rows[name].to_numpy(), rows.success.to_numpy()) for _, rows in by_item]
    bootstrap = partial(bootstrap_statistic, seed=seed)
    return AucResults(
        bootstrap(compute_auc, scores, success, groups=items),
        bootstrap(compute_auc, scores, success, groups=clues.person),
        bootstrap(np.mean, item_aucs),
        bootstrap(compute_gain, scores, clues.alignment, success, groups=items),
    )


def _correlate_pairs(
    scores: pd.DataFrame, pairs: Sequence[str], unit: str, seed: int
) -> dict[str, Estimate]:
    bootstrap = partial(bootstrap_statistic, compute_pearson, groups=scores[unit], seed=seed)
    return {pair: bootstrap(*scores[pair.split("-")].T.values) for pair in pairs}


def compose_answers(
    clues: pd.DataFrame, group_by: str, n: int, seed: int
) -> dict[str, list[Answer]]:
    """Return answers composed of `n` clues for each item or each person, as `group_by` selects.

    Clues for one item make a 2×n answer. One person's clues for n items make a 2n×n answer.
    """
    rng = Random(seed)
    distinct_by = ["item", "clue"] if group_by == "item" else ["person", "item"]
    answers = {}
    for unit, group in clues[clues.problem == ""].drop_duplicates(distinct_by).groupby(group_by):
        rows = list(group.itertuples())
        if len(rows) >= n:
            answers[unit] = [_merge_clues(rng.sample(rows, n)) for _ in range(COMPOSED_DRAWS)]
    return answers


def _merge_clues(rows: Sequence[Any]) -> Answer:
    targets = sorted({target for row in rows for target in row.targets})
    return Answer(targets, [row.clue for row in rows])


def analyse_composed(clues: pd.DataFrame, space: Space, seed: int) -> list[ComposedResults]:
    """Return the correlations on composed answers, for each grouping and each size."""
    results = []
    for group_by, n in product(("item", "person"), COMPOSED_SIZES):
        answers = compose_answers(clues, group_by, n, seed)
        scores = score_to_frame("bridge", [a for group in answers.values() for a in group], space)
        scores[group_by] = [unit for unit, group in answers.items() for _ in group]
        scores = scores[scores.problem == ""]
        r = _correlate_pairs(scores, COMPOSED_PAIRS, group_by, seed)
        results.append(ComposedResults(group_by, n, len(scores), r=r, **_measure_ceilings(scores)))
    return results


def analyse_dat(people: pd.DataFrame, seed: int) -> DatResults:
    def compute_gain(divergence: FloatArray, official: FloatArray, rated: FloatArray) -> float:
        return compute_pearson(divergence, rated) - compute_pearson(official, rated)

    scored = people.dropna(subset="divergence")
    pairs = [*(("divergence", criterion) for criterion in DAT_CRITERIA), DAT_CRITERIA]
    r = {f"{x}-{y}": bootstrap_correlation(scored[x], scored[y], seed=seed) for x, y in pairs}
    columns = scored[["divergence", *DAT_CRITERIA]].T.values
    return DatResults(
        len(people), len(scored), r, bootstrap_statistic(compute_gain, *columns, seed=seed)
    )
