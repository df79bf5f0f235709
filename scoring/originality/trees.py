"""Regression trees as plain arrays, so that a saved forest needs no pickle."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

LEAF = -1


@dataclass(frozen=True)
class TreeEnsemble:
    """The nodes of all trees. A prediction is the sum of the leaves that a row reaches.

    The field names are .npz keys.
    """

    roots: NDArray[Any]
    left: NDArray[Any]
    right: NDArray[Any]
    feature: NDArray[Any]
    threshold: NDArray[Any]
    value: NDArray[Any]

    @classmethod
    def from_sklearn(cls, estimators: Sequence[Any], weight: float, offset: float = 0) -> Self:
        """Create the ensemble that predicts `offset + weight * sum(estimators)`."""
        trees = [estimator.tree_ for estimator in estimators]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        *children, feature, threshold, value = (
            np.concatenate([getattr(tree, name).ravel() for tree in trees])
            for name in ("children_left", "children_right", "feature", "threshold", "value")
        )
        offsets = np.repeat(roots, sizes)
        left, right = (np.where(nodes == LEAF, LEAF, nodes + offsets) for nodes in children)
        return cls(roots, left, right, feature, threshold, weight * value + offset / len(trees))

    def predict(self, matrix: NDArray[Any]) -> NDArray[np.float64]:
        """Return the prediction for each row of the feature `matrix`."""
        # scikit-learn fitted the thresholds to float32 values.
        matrix = matrix.astype(np.float32)
        nodes = np.tile(self.roots, (len(matrix), 1))
        while (is_internal := self.left[nodes] != LEAF).any():
            rows, current = is_internal.nonzero()[0], nodes[is_internal]
            goes_left = matrix[rows, self.feature[current]] <= self.threshold[current]
            nodes[is_internal] = np.where(goes_left, self.left[current], self.right[current])
        return self.value[nodes].sum(axis=1)
