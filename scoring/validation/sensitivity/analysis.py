"""Rescoring the same answers with other foils."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from random import Random

import numpy as np
import pandas as pd
from tqdm import tqdm

from scoring import metrics
from scoring.errors import ScoringError
from scoring.spaces import Space
from scoring.spaces.foils import FOIL_SET_COUNT
from scoring.spaces.matched_foils import MatchedFoils
from scoring.statistics.bootstrap import MIN_UNIT_COUNT
from scoring.statistics.correlation import compute_auc, compute_spearman
from scoring.validation.scores import ALIGNMENTS

FOIL_COUNTS = (10, 30, FOIL_SET_COUNT, 300, 1000)
VOCABULARY_SIZES = (1000, 3000, 10000)
BANDS = ("Commonest third", "Middle third", "Rarest third")
SEED_COUNT = 10
MEASURES = (*ALIGNMENTS, "alignment_z", "coverage")  # Those that depend on the foils.
BATCH_SIZE = 200


@dataclass(frozen=True)
class Effect:
    """The effect of one k and vocabulary over several seeds, relative to the default foils."""

    mean: float
    mean_by_seed: list[float]
    at_ceiling: float
    seed_sd: float  # Of one answer's alignment between seeds, as a root mean square.
    change: float  # Mean absolute difference from an answer's standard alignment.
    unmatched_mean_by_seed: list[float]
    unmatched_at_ceiling: float
    unmatched_seed_sd: float
    unmatched_change: float
    order_by_seed: list[float]  # Spearman's ρ of people's mean alignment with the standard.
    order: dict[str, float]  # The same for each measure, averaged over seeds.
    order_between_seeds: dict[str, float]
    auc_by_seed: dict[str, list[float]]  # By measure, for the partner's success.

    @property
    def unmatched_mean(self) -> float:
        return float(np.mean(self.unmatched_mean_by_seed))


@dataclass(frozen=True)
class SensitivityResults:
    """The effects of each foil count (`k`), vocabulary `size` and frequency `band`."""

    answers: int
    people: int
    standard_mean: float
    standard_unmatched_mean: float
    seeds: list[int]
    k: dict[int, Effect]
    size: dict[str, Effect]
    band: dict[str, Effect]


def analyse_sensitivity(answers: pd.DataFrame, space: Space, seed: int) -> SensitivityResults:
    """Rescore `answers` under each foil setting; raise `ScoringError` for too few people."""
    count = answers.person.nunique()
    if count < MIN_UNIT_COUNT:
        raise ScoringError(f"A rank order needs at least {MIN_UNIT_COUNT} people, not {count}.")
    target_words = list(answers.targets)
    targets, words = (_embed_sets(space, list(answers[name])) for name in ("targets", "words"))
    # Skip 0, the default seed, whose foils would be compared with themselves.
    seeds = list(range(seed + 1, seed + 1 + SEED_COUNT))
    sizes, bands = _select_sizes(space.vocabulary, seed), _split_bands(space.vocabulary)
    total = sum(FOIL_COUNTS) + FOIL_SET_COUNT * (len(sizes) + len(bands))

    with tqdm(desc="Trying other foils", total=total * SEED_COUNT, leave=False) as progress:

        def measure_effect(k: int, vocabulary: Sequence[str]) -> Effect:
            runs, vectors = [], space.embed(vocabulary)
            for foil_seed in seeds:
                matched = MatchedFoils(vocabulary, vectors, space.embed, k, foil_seed)
                foils = space.foils(targets.shape[1], k, seed=foil_seed, vocabulary=vocabulary)
                unmatched = _embed_sets(space, foils)
                runs.append(_rescore_answers(target_words, targets, words, matched, unmatched))
                progress.update(k)
            return compare_runs(answers, runs)

        return SensitivityResults(
            answers=len(answers),
            people=count,
            standard_mean=answers.alignment.mean(),
            standard_unmatched_mean=answers.alignment_unmatched.mean(),
            seeds=seeds,
            k={k: measure_effect(k, space.vocabulary) for k in FOIL_COUNTS},
            size={name: measure_effect(FOIL_SET_COUNT, part) for name, part in sizes.items()},
            band={name: measure_effect(FOIL_SET_COUNT, part) for name, part in bands.items()},
        )


def _select_sizes(vocabulary: Sequence[str], seed: int) -> dict[str, Sequence[str]]:
    """Return the smaller vocabularies. The random one separates size from word frequency."""
    sizes = [size for size in VOCABULARY_SIZES if size < len(vocabulary)]
    sampled = {f"Random {size:,}": Random(seed).sample(vocabulary, size) for size in sizes[:1]}
    return {**sampled, **{f"Commonest {size:,}": vocabulary[:size] for size in sizes}}


def _split_bands(vocabulary: Sequence[str]) -> dict[str, Sequence[str]]:
    width = len(vocabulary) // len(BANDS)
    return {name: vocabulary[i * width : (i + 1) * width] for i, name in enumerate(BANDS)}


def _embed_sets(space: Space, sets: Sequence[Sequence[str]]) -> metrics.Array:
    vectors = space.embed([word for words in sets for word in words]).astype(np.float64)
    return vectors.reshape(len(sets), len(sets[0]), -1)


def _rescore_answers(
    target_words: Sequence[Sequence[str]],
    targets: metrics.Array,
    words: metrics.Array,
    matched: MatchedFoils,
    unmatched: metrics.Array,
) -> pd.DataFrame:
    slices = [slice(start, start + BATCH_SIZE) for start in range(0, len(targets), BATCH_SIZE)]
    batches = [
        metrics.measures_among_foils(
            targets[rows],
            words[rows],
            matched.compute_similarities(target_words[rows], words[rows]),
            metrics.foil_similarities(unmatched, words[rows]),
        )
        for rows in slices
    ]
    return pd.DataFrame({name: np.concatenate([b[name] for b in batches]) for name in MEASURES})


def compare_runs(standard: pd.DataFrame, runs: Sequence[pd.DataFrame]) -> Effect:
    """Return how the scores of `runs` differ from `standard` and from each other, row by row."""

    def average_by_person(scores: pd.DataFrame) -> pd.DataFrame:
        return scores[list(MEASURES)].groupby(standard.person.to_numpy()).mean()

    def correlate_ranks(first: pd.DataFrame, second: pd.DataFrame) -> dict[str, float]:
        return {key: compute_spearman(first[key].values, second[key].values) for key in MEASURES}

    alignments, unmatched = (np.array([run[name] for run in runs]) for name in ALIGNMENTS)
    standard_means, *run_means = map(average_by_person, [standard, *runs])
    with_standard = pd.DataFrame(correlate_ranks(standard_means, means) for means in run_means)
    between = pd.DataFrame(correlate_ranks(*pair) for pair in combinations(run_means, 2))
    return Effect(
        mean=alignments.mean(),
        mean_by_seed=alignments.mean(axis=1).tolist(),
        at_ceiling=(alignments == 1).mean(),
        seed_sd=np.sqrt(alignments.var(axis=0, ddof=1).mean()),
        change=np.abs(alignments - standard.alignment.to_numpy()).mean(),
        unmatched_mean_by_seed=unmatched.mean(axis=1).tolist(),
        unmatched_at_ceiling=(unmatched == 1).mean(),
        unmatched_seed_sd=np.sqrt(unmatched.var(axis=0, ddof=1).mean()),
        unmatched_change=np.abs(unmatched - standard.alignment_unmatched.to_numpy()).mean(),
        order_by_seed=with_standard.alignment.tolist(),
        order=with_standard.mean().to_dict(),
        order_between_seeds=between.mean().to_dict(),
        auc_by_seed={
            name: [compute_auc(run[name].values, standard.success.values) for run in runs]
            for name in MEASURES
        },
    )
