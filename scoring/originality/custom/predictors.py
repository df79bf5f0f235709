"""Fitted models as plain arrays, which predict from standardised features.

The field names are .npz keys, and the predictors' class names are stored in model.json.
"""

from dataclasses import dataclass

import numpy as np

from scoring.metrics import Array
from scoring.originality.custom.features import Features
from scoring.originality.letters import count_ngrams
from scoring.originality.trees import TreeEnsemble


@dataclass(frozen=True)
class Linear:
    weights: Array
    intercept: Array

    def predict(self, features: Features) -> Array:
        return features.matrix @ self.weights + self.intercept


@dataclass(frozen=True)
class Forest(TreeEnsemble):
    def predict(self, features: Features) -> Array:  # type: ignore[override]
        return super().predict(features.matrix)


@dataclass(frozen=True)
class Kernel(Features):
    """Kernel ridge regression over the training responses, whose features it inherits."""

    letters: Array  # The weight of the n-gram kernel, relative to the semantic one.
    weights: Array
    intercept: Array

    def predict(self, features: Features) -> Array:
        semantic_kernel, ngram_kernel = compute_kernels(features, self)
        return (semantic_kernel + self.letters * ngram_kernel) @ self.weights + self.intercept


def compute_kernels(first: Features, second: Features) -> tuple[Array, Array]:
    """Return two kernel matrices: of meaning, length and frequency; and of character n-grams."""
    from sklearn.metrics.pairwise import rbf_kernel

    def build_surface(features: Features) -> Array:
        word_counts = np.char.count(features.texts, " ") + 1
        return np.column_stack([2 * np.log(word_counts), features.extras[:, 1:]])

    vectors = (features.vectors.astype(np.float64) for features in (first, second))
    semantic_kernel = rbf_kernel(*vectors, gamma=0.6 / first.vectors.shape[1])
    semantic_kernel += 0.3 * rbf_kernel(build_surface(first), build_surface(second), gamma=0.1)
    ngrams = [count_ngrams(features.texts.tolist()) for features in (first, second)]
    return semantic_kernel, (ngrams[0] @ ngrams[1].T).toarray()


type Predictor = Linear | Forest | Kernel
PREDICTORS: dict[str, type[Predictor]] = {cls.__name__: cls for cls in (Linear, Forest, Kernel)}


@dataclass(frozen=True)
class Scaler:
    """The training mean and standard deviation of each feature."""

    mean: Array
    deviation: Array

    @classmethod
    def fit(cls, features: Features) -> Scaler:
        deviation = features.matrix.std(axis=0)
        return cls(features.matrix.mean(axis=0), np.where(deviation > 1e-9, deviation, 1))

    def apply(self, features: Features) -> Features:
        """Return `features` standardised."""
        matrix = (features.matrix - self.mean) / self.deviation
        vectors, extras = np.hsplit(matrix, [features.vectors.shape[1]])
        return Features(features.texts, vectors.astype(np.float32), extras)
