"""Draw each target's foils from the vocabulary words of its own kind.

Alignment is at chance only if foils are exchangeable with the targets. The vocabulary is therefore
split into strata: by frequency (common or not), then by similarity to everyday nouns.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Array, similarities, unit_rows
from scoring.spaces.foils import FOIL_SET_COUNT, Foils
from scoring.words import get_roots, lemmas

EVERYDAY_NOUNS_PATH = Path(__file__).resolve().parent / "everyday_nouns.txt"
COMMON_WORD_COUNT = 3000
RANK_BOUNDARIES = (150, 300, 600, 1200, 2400, 4800, 9600)
MIN_NOUN_COUNT = 100  # A vocabulary with fewer everyday nouns is split by frequency only.
SPARE_COUNT = 8  # Words that replace a target's own forms in its stratum's sample.
ROWS_PER_CHUNK = 2048  # Bounds the float64 copy of the vocabulary.
MAX_CACHED_TARGETS = 8192


@dataclass(frozen=True, eq=False)
class StratumSample:
    """The words of one stratum that serve as foils, followed by the spares."""

    words: list[str]
    vectors: Array
    columns_by_lemma: dict[str, list[int]]  # The words that inflect or derive from each lemma.


@cache
def get_everyday_nouns() -> tuple[str, ...]:
    """Return the model-labelled list of concrete, everyday English nouns."""
    return tuple(EVERYDAY_NOUNS_PATH.read_text().split())


class MatchedFoils:
    """The `k` foil sets for any targets. Methods take cleaned targets.

    Foil j of each set stands for target j. A score depends only on the set of targets.
    """

    def __init__(
        self,
        vocabulary: Sequence[str],
        vectors: Array,
        embed: Callable[[Sequence[str]], Array],
        k: int = FOIL_SET_COUNT,
        seed: int = 0,
    ) -> None:
        self._vocabulary, self._vectors, self._embed = vocabulary, vectors, embed
        self._k, self._seed = k, seed
        self._rows = {word: row for row, word in enumerate(vocabulary)}
        noun_rows = [self._rows[noun] for noun in get_everyday_nouns() if noun in self._rows]
        has_centroid = len(noun_rows) >= MIN_NOUN_COUNT
        self._centroid: Array = np.zeros((1, vectors.shape[1]))
        if has_centroid:
            self._centroid = unit_rows(vectors[noun_rows].sum(0, np.float64, keepdims=True))
        chunks = np.split(vectors, range(ROWS_PER_CHUNK, len(vectors), ROWS_PER_CHUNK))
        self._distances = np.concatenate([self._compute_distances(chunk) for chunk in chunks])
        rows = np.arange(len(vocabulary))
        is_large = len(rows) > COMMON_WORD_COUNT + FOIL_SET_COUNT
        self._thresholds: list[Array] = []
        self._members: list[list[NDArray]] = []
        for band in np.split(rows, [COMMON_WORD_COUNT]) if is_large else [rows, rows]:
            ranked = band[np.argsort(self._distances[band], kind="stable")]
            limit = len(band) - FOIL_SET_COUNT if has_centroid else 0
            cuts = [cut for cut in RANK_BOUNDARIES if cut < limit]
            # A midpoint keeps every vocabulary word as far as possible from a threshold.
            midpoints = [self._distances[ranked[cut - 1 : cut + 1]].mean() for cut in cuts]
            self._thresholds.append(np.array(midpoints))
            self._members.append(np.split(ranked, cuts))
        self._get_sample = cache(self._draw_sample)
        self._get_columns = lru_cache(MAX_CACHED_TARGETS)(self._select_columns)

    def get_words(self, targets: Sequence[str]) -> Foils:
        """Return `k` sets of `len(targets)` words."""
        words = ([sample.words[c] for c in columns] for sample, columns in self._locate(targets))
        return tuple(zip(*words, strict=True))

    def get_vectors(self, targets: Sequence[str]) -> Array:
        """Return the vectors of `get_words(targets)`, with shape (k, m, d)."""
        return np.stack([sample.vectors[columns] for sample, columns in self._locate(targets)], 1)

    def compute_similarities(self, targets: Sequence[Sequence[str]], associations: Array) -> Array:
        """Return the similarities of each answer's foil sets, with shape (answers, k, m, n).

        `targets` has m words for each answer, and `associations` has shape (answers, n, d).
        """
        answer_count, n, dimensions = associations.shape
        uses: dict[StratumSample, list[tuple[int, int, NDArray]]] = defaultdict(list)
        for row, answer_targets in enumerate(targets):
            for index, (sample, columns) in enumerate(self._locate(answer_targets)):
                uses[sample].append((row, index, columns))
        result = np.empty((answer_count, len(targets[0]), self._k, n))
        for sample, sample_uses in uses.items():
            rows, indices, all_columns = zip(*sample_uses, strict=True)
            positions = {row: position for position, row in enumerate(dict.fromkeys(rows))}
            words = associations[list(positions)].reshape(-1, dimensions)
            products = similarities(words, sample.vectors).reshape(len(positions), n, -1)
            result[rows, indices] = products[[[positions[row]] for row in rows], :, all_columns]
        return result.swapaxes(1, 2)

    def _locate(self, targets: Sequence[str]) -> list[tuple[StratumSample, NDArray]]:
        """Return each target's sample, and the column of that sample in each foil set.

        Targets of one stratum share a sample. Rotating the columns by a target's alphabetical
        rank gives them different words in a set, whatever the order of `targets`.
        """
        order = sorted(range(len(targets)), key=targets.__getitem__)
        located = []
        for index, target in enumerate(targets):
            sample, columns = self._get_columns(target)
            start = order.index(index) % self._k
            located.append((sample, columns[start : start + self._k]))
        return located

    def _select_columns(self, target: str) -> tuple[StratumSample, NDArray]:
        """Return the sample for `target`, and its `k` columns twice over, for rotation."""
        row = self._rows.get(target)
        band = int(row is None or row >= COMMON_WORD_COUNT)
        if row is None:
            distance = self._compute_distances(self._embed([target]))[0]
        else:
            distance = self._distances[row]
        sample = self._get_sample(band, int(self._thresholds[band].searchsorted(distance)))
        own = {c for lemma in lemmas(target) for c in sample.columns_by_lemma.get(lemma, ())}
        columns = list(range(min(self._k, len(sample.words))))
        if own:
            spares = (c for c in range(self._k, len(sample.words)) if c not in own)
            columns = [next(spares, -1) if c in own else c for c in columns]
            columns = [column for column in columns if column >= 0]
        # A vocabulary of nothing but forms of `target` has no association that could be accepted.
        columns = columns or [0]
        if len(columns) < self._k:  # A small stratum repeats its words.
            columns = (columns * self._k)[: self._k]
        return sample, np.array(columns * 2, np.int32)

    def _draw_sample(self, band: int, index: int) -> StratumSample:
        """Return the stratum's first words in SHA-256 order, which is the same on every machine."""

        def hash_row(row: int) -> bytes:
            return hashlib.sha256(f"{self._seed}/{self._vocabulary[row]}".encode()).digest()

        rows = sorted(self._members[band][index].tolist(), key=hash_row)[: self._k + SPARE_COUNT]
        words = [self._vocabulary[row] for row in rows]
        columns_by_lemma = defaultdict(list)
        for column, word in enumerate(words):
            for lemma in lemmas(word) | get_roots(word):
                columns_by_lemma[lemma].append(column)
        return StratumSample(words, self._vectors[rows].astype(np.float64), dict(columns_by_lemma))

    def _compute_distances(self, vectors: Array) -> Array:
        return -similarities(vectors, self._centroid)[:, 0]
