"""The paper's regression methods and kernel ridge, each with its hyperparameter grid."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import solve
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, Ridge

from scoring.metrics import Array
from scoring.originality.custom.features import Features
from scoring.originality.custom.predictors import Forest, Kernel, Linear, Predictor, compute_kernels

# A predictor, and each feature's importance if the method defines one.
type FitResult = tuple[Predictor, Array | None]

TREE_COUNT = 200
TUNING_TREE_COUNT = 40  # More trees only reduce variance, so a few suffice for tuning.


def fit_ridge(features: Features, ratings: Array, counts: Array, alpha: float) -> FitResult:
    return _convert_linear(Ridge(alpha).fit(features.matrix, ratings, counts))


def fit_lasso(features: Features, ratings: Array, counts: Array, alpha: float) -> FitResult:
    lasso = Lasso(alpha, precompute=True, max_iter=5000, tol=1e-3)
    return _convert_linear(lasso.fit(features.matrix, ratings, counts))


def _convert_linear(model: Any) -> FitResult:
    return Linear(model.coef_, np.array(model.intercept_)), np.abs(model.coef_)


def fit_forest(
    features: Features,
    ratings: Array,
    counts: Array,
    max_depth: int | None,
    max_features: float,
    tree_count: int = TREE_COUNT,
    alpha: float | None = None,
) -> FitResult:
    """Fit a random forest on all features or, given `alpha`, on those that LASSO selects."""
    matrix = features.matrix
    selected = np.arange(matrix.shape[1])
    if alpha is not None:
        _, weights = fit_lasso(features, ratings, counts, alpha)
        if weights is not None and weights.any():
            selected = np.flatnonzero(weights)
    forest = RandomForestRegressor(
        tree_count, max_depth=max_depth, max_features=max_features, n_jobs=-1, random_state=0
    ).fit(matrix[:, selected], ratings, counts)
    importance = np.zeros(matrix.shape[1])
    importance[selected] = forest.feature_importances_
    fitted = Forest.from_sklearn(forest.estimators_, 1 / tree_count)
    # A leaf's feature index is a negative sentinel, and is never read.
    return replace(fitted, feature=selected[fitted.feature.clip(0)]), importance


def fit_kernel(
    features: Features, ratings: Array, counts: Array, alpha: float, letters: float
) -> FitResult:
    """Fit kernel ridge regression. `letters` is the weight of the character n-gram kernel."""
    kernel, ngram_kernel = compute_kernels(features, features)
    kernel += letters * ngram_kernel
    kernel[np.diag_indices_from(kernel)] += alpha / counts
    mean = ratings.mean()
    weights = solve(kernel, ratings - mean, assume_a="pos", overwrite_a=True)
    columns = features.texts, features.vectors, features.extras
    return Kernel(*columns, np.array(letters), weights, np.array(mean)), None


@dataclass(frozen=True)
class Method:
    """A regression method. `fit` takes features, ratings, sample weights and one `grid` point."""

    name: str
    fit: Callable[..., FitResult]
    grid: Mapping[str, Sequence[Any]]


_LASSO_FOREST_GRID = {"alpha": (0.01, 0.03), "max_depth": (8, None), "max_features": (0.2,)}
METHODS = (
    Method("Ridge", fit_ridge, {"alpha": (10, 100, 300, 1000, 3000, 10000)}),
    Method("LASSO", fit_lasso, {"alpha": (0.003, 0.01, 0.02, 0.05, 0.1)}),
    Method("Random forest", fit_forest, {"max_depth": (8, None), "max_features": (0.05, 0.15)}),
    Method("LASSO, then forest", fit_forest, _LASSO_FOREST_GRID),
    Method("Kernel ridge", fit_kernel, {"alpha": (0.3, 0.5, 0.8), "letters": (0.3, 0.7)}),
)
