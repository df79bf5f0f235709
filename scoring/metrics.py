"""The scoring formulas, on arrays. Equation numbers are Patel's; see docs/measures.md.

Vectors are unit rows, as `Space.embed` returns them. A `similarity` has one row per target and
one column per association. Leading axes are preserved, so one call covers many answers or foils.
"""

import math
from collections.abc import Callable
from functools import cache, reduce
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from scoring.matmul import multiply_transposed

type Array = NDArray[np.floating]

TIE_TOLERANCE = 1e-6  # Closer values are equal, so that rounding cannot rank a word above itself.
# Up to this size (6×6, 5×7, 2×20), `_compute_best_totals` is faster than SciPy's solver.
MAX_DP_STEPS = 400


def unit_rows(vectors: Array) -> NDArray[np.float32]:
    """Scale each row to length 1, and round it to multiples of 2**-24.

    Dot products of such rows are exact in float64, in whatever order they are summed. A score is
    therefore independent of the batch, the thread count and the BLAS library.
    """
    rows = np.asarray(vectors, dtype=np.float64)
    scale = 2**24 / np.linalg.norm(rows, axis=-1, keepdims=True)
    return (np.rint(rows * scale) / 2**24).astype(np.float32)


def similarities(rows: Array, columns: Array) -> Array:
    """Return the cosine similarity of each of `rows` to each of `columns` (Eq. 1)."""
    return multiply_transposed(rows, columns)


def divergence(vectors: Array) -> Array:
    """Return the mean pairwise cosine distance, or 0 for one vector (Eq. 2)."""
    count = vectors.shape[-2]
    if count < 2:
        return np.zeros(vectors.shape[:-2])
    gram = similarities(vectors, vectors)
    pair_sum = gram.sum(axis=-1).sum(axis=-1) - np.trace(gram, axis1=-2, axis2=-1)
    return np.clip(1 - pair_sum / (count * (count - 1)), 0, 2)


def simple_alignment(similarity: Array) -> Array:
    """Return the mean similarity of a single association to the targets (Eq. 3)."""
    return similarity[..., 0].mean(axis=-1)


def fit(similarity: Array) -> Array:
    """Return the mean similarity over the best one-to-one matching (Eq. 4)."""
    if similarity.shape[-2] > similarity.shape[-1]:
        similarity = similarity.swapaxes(-1, -2)
    row_count, column_count = similarity.shape[-2:]
    step_count = sum(size * math.comb(column_count, size) for size in range(1, row_count + 1))
    if step_count <= MAX_DP_STEPS:
        return _compute_best_totals(similarity) / row_count
    matrices = np.ascontiguousarray(similarity).reshape(-1, row_count, column_count)
    columns = _solve_matchings(matrices)
    matched = matrices[np.arange(len(matrices))[:, np.newaxis], np.arange(row_count), columns]
    return matched.mean(axis=-1).reshape(similarity.shape[:-2])


def _compute_best_totals(similarity: Array) -> Array:
    """Return the total of the best matching in each matrix, by vectorised dynamic programming.

    After k rows, `best` holds the maximum total for each subset of k columns.
    """
    rows = np.ascontiguousarray(np.moveaxis(similarity, (-2, -1), (0, 1)))
    best = rows[0]
    for size, row in enumerate(rows[1:], 2):
        columns, others = _index_column_subsets(len(row), size)
        best = reduce(np.maximum, (row[c] + best[o] for c, o in zip(columns, others, strict=True)))
    return best.max(axis=0)


@cache
def _index_column_subsets(columns: int, size: int) -> tuple[NDArray, NDArray]:
    """Return two arrays over [i, s]: column i of subset s, and the index of s without it."""
    smaller = {subset: i for i, subset in enumerate(combinations(range(columns), size - 1))}
    subsets = list(combinations(range(columns), size))
    others = [[smaller[subset[:i] + subset[i + 1 :]] for subset in subsets] for i in range(size)]
    return np.array(subsets).T, np.array(others)


def _solve_matchings(matrices: Array) -> NDArray:
    """Return the column assigned to each row in the best matching of each matrix."""
    from scipy.optimize import linear_sum_assignment

    if matrices.shape[1] == matrices.shape[2] >= 10:
        # Row and column offsets preserve a square matrix's best matching, and halve solver time.
        costs = matrices.mean(axis=1, keepdims=True) - matrices
        costs -= costs.min(axis=2, keepdims=True)
        costs -= costs.min(axis=1, keepdims=True)
    else:
        costs = -matrices
    return np.array([linear_sum_assignment(cost)[1] for cost in costs])


def alignment(true_fit: Array, foil_fits: Array) -> Array:
    """Return the fraction of `foil_fits` (the last axis) that are below `true_fit` (Eq. 5)."""
    return (foil_fits < true_fit[..., np.newaxis] - TIE_TOLERANCE).mean(axis=-1)


def standing(true_value: Array, foil_values: Array) -> Array:
    """Return the z score of `true_value` among `foil_values` (the last axis); NaN if constant."""
    foil_values = np.ascontiguousarray(foil_values)  # Sums round differently along a strided axis.
    std = foil_values.std(axis=-1)
    return (true_value - foil_values.mean(axis=-1)) / np.where(std > TIE_TOLERANCE, std, np.nan)


def link_z(similarity: Array, foil_similarity: Array) -> Array:
    """Return the z score of each similarity among `foil_similarity`, of shape (..., k, m, n)."""
    return standing(similarity, np.moveaxis(foil_similarity, -3, -1))


def linkage(z: Array) -> Array:
    """Return the mean of each association's second-best `link_z`; NaN for one target."""
    if z.shape[-2] == 1:
        return np.full(z.shape[:-2], np.nan)
    runner_up = np.sort(z, axis=-2)[..., -2, :]
    # Summing in sorted order makes the rounding independent of the associations' order.
    return np.where(np.isnan(z).any(axis=(-2, -1)), np.nan, np.sort(runner_up).mean(axis=-1))


def weakest_link(similarity: Array) -> Array:
    """Return the minimum over targets of the best similarity. Its `standing` is `coverage`."""
    return similarity.max(axis=-1).min(axis=-1)


def contributions(similarity: Array) -> Array:
    """Return the similarity lost by omitting each association; NaN for only one (Eq. 6, 7)."""
    if similarity.shape[-1] == 1:
        return np.full((*similarity.shape[:-2], 1), np.nan)
    runner_up = np.sort(similarity, axis=-1)[..., -2:-1]
    return np.maximum(similarity - runner_up, 0).mean(axis=-2)


def parsimony(contribution: Array) -> Array:
    """Return the mean contribution over the maximum; 1 for one word or if all are 0 (Eq. 8)."""
    mean, largest = contribution.mean(axis=-1), contribution.max(axis=-1)
    return np.divide(mean, largest, out=np.ones_like(largest), where=largest > 0)


def recovery(
    targets: Array,
    associations: Array,
    vocabulary: Array,
    multiply_by_vocabulary: Callable[[Array], Array] | None = None,
) -> Array:
    """Return the targets' mean reciprocal rank in `vocabulary`, with ranks from 0 (Eq. 9).

    `multiply_by_vocabulary(rows)` is a faster `rows @ vocabulary.T`, such as `Space` provides.
    """
    n, dimensions = associations.shape[-2:]
    thresholds = similarities(targets, associations).max(axis=-1) + TIE_TOLERANCE
    words = associations.reshape(-1, dimensions)
    word_indices: dict[bytes, int] = {}  # Answers share words; multiply each only once.
    indices = [word_indices.setdefault(word.tobytes(), len(word_indices)) for word in words]
    distinct = np.frombuffer(b"".join(word_indices), words.dtype).reshape(-1, dimensions)
    products = (
        multiply_by_vocabulary(distinct) if multiply_by_vocabulary else distinct @ vocabulary.T
    )
    ranks = np.empty((len(words) // n, thresholds.shape[-1]))
    for row, row_thresholds in enumerate(thresholds.reshape(ranks.shape)):
        rows = slice(row * n, (row + 1) * n)
        estimates = reduce(np.maximum, [products[index] for index in indices[rows]])
        ranks[row] = _count_above(row_thresholds, estimates, words[rows], vocabulary)
    return (1 / (ranks + 1)).mean(axis=-1).reshape(thresholds.shape[:-1])


def _count_above(thresholds: Array, estimates: Array, words: Array, vocabulary: Array) -> NDArray:
    """Count the vocabulary words whose best similarity to `associations` exceeds each threshold.

    `estimates` holds those similarities in float32. Any near a threshold is recomputed exactly.
    """
    error = (vocabulary.shape[1] + 2) * 2**-24  # Upper bound of the float32 rounding error.
    counts, ambiguous = [], []
    for threshold in thresholds.tolist():
        above = estimates > threshold + error
        counts.append(np.count_nonzero(above))
        ambiguous.append(((estimates > threshold - error) ^ above).nonzero()[0])
    bins = np.repeat(np.arange(len(thresholds)), [len(rows) for rows in ambiguous])
    exact = similarities(words, vocabulary[np.concatenate(ambiguous)]).max(axis=0)
    return counts + np.bincount(bins, exact > thresholds[bins], len(thresholds))


def foil_similarities(foils: Array, associations: Array) -> Array:
    """Return the similarities of `foils` (k, m, d) to `associations`, with shape (..., k, m, n)."""
    k, m, dimensions = foils.shape
    products = similarities(associations.reshape(-1, dimensions), foils.reshape(-1, dimensions))
    return np.moveaxis(products.reshape(*associations.shape[:-1], k, m), -3, -1)


def bridge_measures(targets: Array, associations: Array, foils: Array) -> dict[str, Array]:
    """Return the bridge scores against `foils` except `recovery`, and each `contribution`.

    The shapes are (..., m, d), (..., n, d) and (k, m, d): all the answers share the k foil sets.
    An undefined score is NaN.
    """
    associations = np.asarray(associations, np.float64)
    return measures_among_foils(targets, associations, foil_similarities(foils, associations))


def measures_among_foils(
    targets: Array,
    associations: Array,
    foil_similarity: Array,
    unmatched_similarity: Array | None = None,
) -> dict[str, Array]:
    """Return `bridge_measures`, given each answer's `foil_similarity` of shape (..., k, m, n).

    `alignment_unmatched` is added if `unmatched_similarity` has those of further foil sets.
    """
    *batch, k, m, n = foil_similarity.shape
    similarity = similarities(targets, associations)
    # One array holds every set, the targets first, so that one pass finds all the matchings.
    parts = [similarity[..., np.newaxis, :, :], foil_similarity]
    parts += [] if unmatched_similarity is None else [unmatched_similarity]
    planes = np.empty((m, n, *batch, sum(part.shape[-3] for part in parts)))
    sets = np.concatenate(parts, axis=-3, out=np.moveaxis(planes, (0, 1), (-2, -1)))
    fits, weakest = fit(sets), weakest_link(sets[..., : k + 1, :, :])
    true_fit, foil_fits = fits[..., 0], fits[..., 1 : k + 1]
    contribution = contributions(similarity)
    measures = {
        "divergence": divergence(associations),
        "target_divergence": divergence(targets),
        "fit": true_fit,
        "alignment": alignment(true_fit, foil_fits),
        "simple_alignment": simple_alignment(similarity) if n == 1 else np.full(batch, np.nan),
        "parsimony": parsimony(contribution),
        "alignment_z": standing(true_fit, foil_fits),
        "coverage": standing(weakest[..., 0], weakest[..., 1:]),
        "linkage": linkage(link_z(similarity, sets[..., 1 : k + 1, :, :])),
        "parsimony_ceiling": np.full(batch, min(m, n) / n),
        "contribution": contribution,
    }
    if unmatched_similarity is not None:
        measures["alignment_unmatched"] = alignment(true_fit, fits[..., k + 1 :])
    return measures
