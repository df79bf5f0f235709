"""Fit kernel ridge regression, and boosted trees on its leave-one-out predictions."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.sparse import csr_array
from sklearn.ensemble import GradientBoostingRegressor

from scoring.metrics import Array
from scoring.originality.arrays import flatten_record
from scoring.originality.english import kernel_ridge
from scoring.originality.english.kernel_ridge import NGRAM_WEIGHT, IdeaFeatures, KernelRidge
from scoring.originality.english.training.examples import Example
from scoring.originality.letters import HASH_BUCKETS, count_ngrams
from scoring.originality.trees import TreeEnsemble

NOISE_VARIANCE = 0.3
LEARNING_RATE = 0.03
CODE_STEPS = 60  # A unit vector's entries are rounded to 1/60, which is under four bits each.


def fit_kernel_ridge(examples: Sequence[Example]) -> dict[str, Any]:
    """Fit the regression and the trees, and return the entries of memory.npz."""
    names, texts = [item.object for item in examples], [item.text for item in examples]
    ratings = np.array([item.rating for item in examples])
    object_names, indices = np.unique(names, return_inverse=True)
    ideas = kernel_ridge.extract_features(indices.tolist(), names, texts)
    codes = np.round(ideas.vectors * CODE_STEPS).astype(np.int8)
    surface, unfitted = ideas.surface[:, :4].astype(np.float32), np.empty(0)
    ridge = KernelRidge(indices, codes, surface, ratings, unfitted, unfitted, unfitted)

    ngrams = count_ngrams(texts)
    kernel, neighbour_features = _build_kernel(ridge, ideas, ngrams)
    factor = cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    inverse_factor, _ = lapack.strtri(factor, lower=True, overwrite_c=True)
    centred = (ratings - ridge.prior).astype(np.float32)
    weights = (inverse_factor.T @ (inverse_factor @ centred)).astype(np.float64)
    # Leave-one-out predictions in closed form (Rasmussen & Williams, Eq. 5.12).
    leave_one_out = ratings - weights / np.einsum("ij,ij->j", inverse_factor, inverse_factor)
    boosted = GradientBoostingRegressor(
        n_estimators=250,
        learning_rate=LEARNING_RATE,
        max_depth=4,
        min_samples_leaf=40,
        max_features=0.4,
        random_state=0,
    ).fit(np.column_stack([leave_one_out, neighbour_features, ideas.surface]), ratings)
    trees = TreeEnsemble.from_sklearn(boosted.estimators_[:, 0], LEARNING_RATE, ratings.mean())

    object_weights = csr_array((NGRAM_WEIGHT * weights, (indices, np.arange(len(indices)))))
    ngram_weights = (object_weights @ ngrams).tocoo()
    flat_indices = ngram_weights.row.astype(np.int64) * HASH_BUCKETS + ngram_weights.col
    order = np.argsort(flat_indices)
    deltas = np.diff(flat_indices[order], prepend=0).astype(np.int32)
    values = ngram_weights.data[order].astype(np.float16)
    ridge = KernelRidge(indices, codes, surface, ratings, weights, deltas, values)
    arrays = flatten_record("memory", ridge) | flatten_record("trees", trees)
    return {"object_names": object_names, **arrays}


def _build_kernel(ridge: KernelRidge, ideas: IdeaFeatures, ngrams: csr_array) -> tuple[Any, Array]:
    """Return the kernel matrix with its noise term, and leave-one-out neighbour features."""
    count = len(ideas.objects)
    kernel = np.empty((count, count), dtype=np.float32)
    neighbour_features = []
    # Both operands are the quantised vectors, to keep the matrix symmetric.
    quantised = ridge.codes / (np.linalg.norm(ridge.codes, axis=1, keepdims=True) + 1e-6)
    for rows in map(np.array, batched(range(count), kernel_ridge.IDEAS_PER_BATCH, strict=False)):
        cosines = ridge.compute_cosines(quantised[rows])
        kernel[rows] = ridge.compute_kernel(ideas[rows], cosines)
        cosines[rows - rows[0], rows] = -1
        neighbour_features.append(ridge.summarise_neighbours(ideas[rows], cosines))
    for index in np.unique(ideas.objects):
        rows = np.flatnonzero(ideas.objects == index)
        kernel[np.ix_(rows, rows)] += NGRAM_WEIGHT * (ngrams[rows] @ ngrams[rows].T).toarray()
    kernel[np.diag_indices(count)] += NOISE_VARIANCE
    return kernel, np.vstack(neighbour_features)
