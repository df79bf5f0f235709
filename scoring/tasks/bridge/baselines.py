"""Reference points for a bridge answer: answers that reach its targets, and a machine answer."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from scoring import metrics
from scoring.metrics import Array
from scoring.spaces import Space
from scoring.tasks.base import Answer, Task, Values
from scoring.tasks.bridge.links import compute_link_strengths
from scoring.tasks.bridge.verdict import compute_link_threshold
from scoring.words import lemmas

FREQUENT_WORD_COUNT = 12_000  # Rarer words make poor examples.
MAX_CANDIDATES = 240
STEM_LENGTH = 4
SAMPLE_COUNT = 400
RETAINED_SAMPLE_COUNT = 100
STRENGTH_CAP = 3.5  # A stronger link earns nothing more, or synonyms would beat connections.

type Words = tuple[str, ...]


@dataclass(frozen=True)
class Baselines:
    """What answers of one size to one set of targets are compared with."""

    divergence_range: tuple[float, float] | None  # Percentiles 10 and 90 of answers that reach.
    machine_words: Words
    machine_values: Values


@lru_cache(maxsize=256)
def compute_baselines(task: Task, targets: Words, n: int, space: Space) -> Baselines:
    """Return the baselines for `n` words. They are empty if there are too few candidate words."""
    words = _find_candidates(task, targets, n, space)
    if len(words) < n:
        return Baselines(None, (), dict.fromkeys(task.headline))
    vectors = space.embed(words)
    strengths = compute_link_strengths(targets, vectors, space)
    cosines, threshold = metrics.similarities(vectors, vectors), compute_link_threshold(n)
    machine_words = tuple(words[index] for index in _select_words(strengths, cosines, n, threshold))
    return Baselines(
        _compute_divergence_range(strengths >= threshold, cosines, n) if n > 1 else None,
        machine_words,
        task.score_headline(Answer(targets, machine_words), space).values,
    )


def _compute_divergence_range(is_linked: NDArray, cosines: Array, n: int) -> tuple[float, float]:
    """Return the usual divergence of the random sets of candidates that reach the most targets."""
    draws = np.random.default_rng(0).random((SAMPLE_COUNT, len(cosines))).argsort(axis=1)[:, :n]
    reached_counts = is_linked[:, draws].any(axis=-1).sum(axis=0)
    answers = draws[np.argsort(-reached_counts, kind="stable")[:RETAINED_SAMPLE_COUNT]]
    first, second = np.triu_indices(n, 1)
    divergences = 1 - cosines[answers[:, first], answers[:, second]].mean(axis=1)
    low, high = np.percentile(divergences, [10, 90]).tolist()
    return low, high


def _select_words(strengths: Array, cosines: Array, n: int, threshold: float) -> list[int]:
    """Return the indices of `n` candidates, chosen greedily for reach, connections and spread."""
    capped = np.minimum(strengths, STRENGTH_CAP)
    linkage = np.sort(capped, axis=0)[-min(len(strengths), 2)]
    selected: list[int] = []
    for _ in range(n * (3 if n <= 10 else 1)):  # Later rounds reselect each word.
        selected = selected[1:] if len(selected) == n else selected
        best = np.maximum(capped, capped[:, selected].max(axis=1, keepdims=True, initial=0))
        objective = (2 * (best >= threshold) + best / STRENGTH_CAP).sum(axis=0) + linkage
        objective -= 3 * cosines[:, selected].max(axis=1, initial=0)
        objective[selected] = -np.inf
        selected.append(int(objective.argmax()))
    return selected


def _find_candidates(task: Task, targets: Words, n: int, space: Space) -> list[str]:
    """Return valid words that best reach one target, and as many for two. None share a lemma."""
    strengths = compute_link_strengths(targets, space.vectors[:FREQUENT_WORD_COUNT], space)
    by_target = np.argsort(-strengths, axis=1, kind="stable")[:, :MAX_CANDIDATES].T.ravel()
    second_best = np.sort(strengths, axis=0)[-min(len(targets), 2)]
    by_pair = np.argsort(-second_best, kind="stable")
    count = min(2 * MAX_CANDIDATES, len(by_target), len(by_pair))
    words: list[str] = []
    used_lemmas: set[str] = set()
    for index in np.column_stack([by_pair[:count], by_target[:count]]).ravel().tolist():
        word = space.vocabulary[index]
        # "musician" may be valid for the target "music", but is a poor example.
        if any(word[:STEM_LENGTH] in target or target[:STEM_LENGTH] in word for target in targets):
            continue
        if used_lemmas & lemmas(word) or task.find_refusals(Answer(targets, [word]), space):
            continue
        used_lemmas |= lemmas(word)
        words.append(word)
        if len(words) == min(MAX_CANDIDATES, 24 * len(targets) + 3 * n):
            break
    return words
