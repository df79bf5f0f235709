"""Tune every method on 70% of an object's distinct responses, and test it on the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, ParameterGrid, train_test_split

from scoring.metrics import Array
from scoring.originality.custom.features import FeatureConfig, Features
from scoring.originality.custom.methods import METHODS, TUNING_TREE_COUNT, Method, fit_forest
from scoring.originality.custom.model import ObjectModel
from scoring.originality.custom.predictors import Scaler
from scoring.originality.custom.ratings import RatedObject
from scoring.statistics.agreement import Agreement, compute_agreement, correlate_ratings

TEST_FRACTION = 0.3
FOLD_COUNT = 3

type Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Dataset:
    """The distinct responses to one object that have a rating."""

    source: RatedObject
    english_name: str
    features: Features
    means: Array  # The mean rating of each response.
    rating_rows: Rows  # For each individual rating, the row of its response.
    all_features: Features  # Includes unrated responses. Scoring reads frequencies from these.


@dataclass(frozen=True)
class MethodResult:
    """The best hyperparameters of one method, and its accuracy with them."""

    method: Method
    params: dict[str, Any]
    metrics: dict[str, Any]  # By their names in figures.json, in the report's column order.
    predicted: Array  # For the test responses.
    importance: Array | None


@dataclass(frozen=True)
class Evaluation:
    """The results of all methods for one object."""

    dataset: Dataset
    agreement: Agreement
    test: Rows
    results: list[MethodResult]

    @property
    def best(self) -> MethodResult:
        """The best cross-validated result. The test set plays no part, so its R² is unbiased."""
        return max(self.results, key=lambda result: result.metrics["r2_cross_validated"])

    def fit_final_model(self) -> ObjectModel:
        """Refit the best method on all responses."""
        dataset, scaler = self.dataset, Scaler.fit(self.dataset.features)
        features, counts = scaler.apply(dataset.features), np.ones(len(dataset.means))
        predictor, _ = self.best.method.fit(features, dataset.means, counts, **self.best.params)
        name = dataset.source.name
        return ObjectModel(name, dataset.english_name, dataset.all_features, scaler, predictor)


def build_dataset(
    source: RatedObject, texts: list[str], english_name: str, config: FeatureConfig
) -> Dataset:
    """Merge `texts`, the cleaned responses of `source`, and compute features and mean ratings."""
    texts, vectors, groups = config.merge_duplicates(texts)
    english = [""] * len(texts) if config.translations else texts.copy()
    for group, translation in zip(groups, source.translations, strict=True):
        english[group] = english[group] or translation
    extras = config.compute_extras(texts, np.bincount(groups), english_name, english)
    all_features = Features(np.array(texts), vectors, extras)

    is_rated = ~np.isnan(source.ratings)
    rated_rows, rating_rows = np.unique(groups[is_rated.nonzero()[0]], return_inverse=True)
    means = np.bincount(rating_rows, source.ratings[is_rated]) / np.bincount(rating_rows)
    return Dataset(source, english_name, all_features[rated_rows], means, rating_rows, all_features)


def evaluate_methods(dataset: Dataset, seed: int, progress: Callable[[str], object]) -> Evaluation:
    """Tune and test every method. `seed` fixes the splits; `progress` receives status messages."""
    split = partial(train_test_split, test_size=TEST_FRACTION, random_state=seed)
    all_rows = np.arange(len(dataset.means))
    train, test = split(all_rows)
    # The paper splits individual ratings, so one response can be in both sets.
    leak_train, leak_test = split(dataset.rating_rows)
    results = []
    for method in METHODS:
        progress(f"{dataset.source.name}: {method.name}")
        grid = list(ParameterGrid(method.grid))
        scores = [_cross_validate(dataset, train, method, params) for params in grid]
        r2_cross_validated, params = max(zip(scores, grid, strict=True), key=lambda pair: pair[0])
        predicted, importance = _fit_and_predict(dataset, train, method, params, all_rows)
        leaking, _ = _fit_and_predict(dataset, leak_train, method, params, all_rows)
        metrics = {
            "r2_cross_validated": r2_cross_validated,
            "r2_train": r2_score(dataset.means[train], predicted[train]),
            "r2_test": r2_score(dataset.means[test], predicted[test]),
            "r_test": correlate_ratings(dataset.means[test], predicted[test]),
            "r2_leaking": r2_score(dataset.means[leak_test], leaking[leak_test]),
        }
        results.append(MethodResult(method, params, metrics, predicted[test], importance))
    return Evaluation(dataset, compute_agreement(dataset.source.ratings), test, results)


def _cross_validate(dataset: Dataset, train: Rows, method: Method, params: dict[str, Any]) -> float:
    if method.fit is fit_forest:
        params = {**params, "tree_count": TUNING_TREE_COUNT}
    predicted = np.empty(len(train))
    for fitted, held_out in KFold(FOLD_COUNT).split(train):  # The rows are already shuffled.
        rows = train[held_out]
        predicted[held_out], _ = _fit_and_predict(dataset, train[fitted], method, params, rows)
    return r2_score(dataset.means[train], predicted)


def _fit_and_predict(
    dataset: Dataset, train: Rows, method: Method, params: dict[str, Any], target_rows: Rows
) -> tuple[Array, Array | None]:
    """Fit on the `train` rows, weighted by repetition, and predict the `target_rows`."""
    rows, counts = np.unique(train, return_counts=True)
    features = Scaler.fit(dataset.features[rows]).apply(dataset.features)
    predictor, importance = method.fit(features[rows], dataset.means[rows], 1.0 * counts, **params)
    return predictor.predict(features[target_rows]), importance
