"""The strength of the link between a target and a word, on which feedback is based."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from scoring.metrics import Array
from scoring.spaces import Space
from scoring.spaces.matched_foils import get_everyday_nouns

CALIBRATION_WORD_COUNT = 300


def compute_link_strengths(targets: Sequence[str], vectors: Array, space: Space) -> Array:
    """Return the link strength of each of `vectors` to each cleaned target, with shape (m, n).

    It is the word's similarity to the target less its mean similarity to the target's foils, in
    standard deviations of that margin among everyday nouns. A word's own z score would miss links
    of words with many neighbours, such as carrot to rabbit.
    """
    return _compute_margins(targets, vectors, space) / _compute_margin_deviation(space)


def _compute_margins(targets: Sequence[str], vectors: Array, space: Space) -> Array:
    directions = np.array([_compute_direction(target, space) for target in targets])
    return directions @ vectors.T


@lru_cache(maxsize=4096)
def _compute_direction(target: str, space: Space) -> Array:
    """Return the vector of `target` less the mean vector of its foils."""
    direction = space.embed([target])[0] - space.embed_matched_foils([target]).mean(axis=(0, 1))
    return direction.astype(np.float32)


@lru_cache(maxsize=16)
def _compute_margin_deviation(space: Space) -> float:
    """Return the margins' standard deviation among everyday nouns, or else the commonest words."""
    vocabulary = set(space.vocabulary)
    nouns = [noun for noun in get_everyday_nouns() if noun in vocabulary]
    words = list(dict.fromkeys([*nouns, *space.vocabulary]))[:CALIBRATION_WORD_COUNT]
    margins = _compute_margins(words, space.embed(words), space)
    return float(margins[~np.eye(len(words), dtype=bool)].std()) or 1.0
