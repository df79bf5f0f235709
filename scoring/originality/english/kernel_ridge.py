"""Predict a rating from similar training ideas, and build the boosted trees' features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from scoring.matmul import create_multiplier, multiply_transposed
from scoring.metrics import Array
from scoring.originality import spelling
from scoring.originality.letters import HASH_BUCKETS, count_ngrams
from scoring.originality.normalisation import LINK_WORDS
from scoring.spaces import load_space, minilm

UNKNOWN_OBJECT = -1  # The index of an object that is not in the training data.
IDEAS_PER_BATCH = 64  # Ideas compared with all training ideas at once.
NGRAM_WEIGHT = 0.2  # The weight of the n-gram kernel between ideas for the same object.
# Multiplied by a code's norm, this stays within float32's exact integers.
_QUANTISATION_SCALE = 2**16
_SURFACE_SCALES = np.array([1.8, 1.2, 1.5, 8.0])  # Roughly 1 / SD of the first surface features.


@dataclass(frozen=True)
class IdeaFeatures:
    """The features of ideas, one row each."""

    objects: NDArray[Any]  # Each object's index in the model, or UNKNOWN_OBJECT.
    vectors: NDArray[Any]  # The idea's embedding, with the object's projected out.
    surface: NDArray[Any]

    def __getitem__(self, rows: Any) -> IdeaFeatures:
        return IdeaFeatures(self.objects[rows], self.vectors[rows], self.surface[rows])


def extract_features(
    indices: list[int], names: Sequence[str], texts: Sequence[str]
) -> IdeaFeatures:
    """Return the features of the content `texts`, given each one's object index and name."""
    space = load_space(minilm.NAME)
    ideas, objects = (space.embed(batch).astype(np.float64) for batch in (texts, names))
    cosines = (ideas * objects).sum(axis=1)
    vectors = ideas - cosines[:, None] * objects
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
    surface = list(map(_compute_surface_features, texts, cosines, strict=True))
    return IdeaFeatures(np.array(indices), vectors, np.array(surface))


def _compute_surface_features(text: str, object_cosine: float) -> list[Any]:
    """Return the surface features. The kernel uses the first four, and the trees use all."""
    words = [word for word in text.split() if word not in LINK_WORDS]
    zipfs = np.array(spelling.get_zipf_values(words, "en"))
    kernel_features = np.log(len(words)), zipfs.min(), zipfs.mean(), object_cosine
    link_count = len(text.split()) - len(words)
    mean_length = sum(map(len, words)) / len(words)
    ing_share = sum(word.endswith("ing") for word in words) / len(words)
    return [*kernel_features, zipfs.max(), zipfs[0], zipfs[-1], link_count, mean_length, ing_share]


@dataclass(frozen=True)
class KernelRidge:
    """The training ideas as quantised vectors and hashed n-grams, without their text.

    The field names are .npz keys.
    """

    objects: NDArray[Any]
    codes: NDArray[np.int8]
    surface: NDArray[Any]
    ratings: NDArray[Any]
    weights: NDArray[Any]
    # Delta-encoded flat indices into an objects × n-grams matrix.
    letter_places: NDArray[Any]
    letter_weights: NDArray[Any]

    @cached_property
    def _multiply_by_codes(self) -> Callable[[Array], Array]:
        return create_multiplier(self.codes.astype(np.float32))

    @cached_property
    def _code_norms(self) -> NDArray[np.floating]:
        return np.linalg.norm(self.codes.astype(np.float32), axis=1) + np.float32(1e-6)

    @cached_property
    def _ngram_weights(self) -> csr_array:
        """The n-gram weights: a column per object, then an empty one for UNKNOWN_OBJECT."""
        indices = np.divmod(np.cumsum(self.letter_places, dtype=np.int64), HASH_BUCKETS)
        shape = (self.objects.max() + 2, HASH_BUCKETS)
        return csr_array((self.letter_weights.astype(np.float64), indices), shape=shape).T.tocsr()

    @cached_property
    def _object_means(self) -> Array:
        return np.bincount(self.objects, self.ratings) / np.bincount(self.objects)

    @cached_property
    def _object_sums(self) -> Array:
        """A matrix that sums per object: first the ideas, then their centred ratings."""
        is_member = self.objects[:, None] == np.arange(len(self._object_means))
        residuals = is_member * (self.ratings[:, None] - self._object_means)
        return np.vstack([is_member.T, residuals.T]).copy()

    @cached_property
    def prior(self) -> float:
        """The mean of the objects' mean ratings."""
        return float(self._object_means.mean())

    def compute_cosines(self, vectors: NDArray[Any]) -> Array:
        """Return the cosine of each of `vectors` with every training idea.

        The operands are rounded to integers, whose sums are exact, so no score depends on its
        batch.
        """
        integers = np.round(vectors * _QUANTISATION_SCALE).astype(np.float32)
        return self._multiply_by_codes(integers) / (_QUANTISATION_SCALE * self._code_norms)

    def compute_kernel(self, ideas: IdeaFeatures, cosines: Array) -> Array:
        """Return semantic and surface similarity, weighted about double within one object."""
        query, training = (source.surface[:, :4] * _SURFACE_SCALES for source in (ideas, self))
        surface_kernel = np.exp(-0.1 * cdist(query, training, "sqeuclidean").astype(np.float32))
        semantic = np.exp(1.5 * (cosines - 1)) * (0.7 + 0.3 * surface_kernel)
        is_same_object = ideas.objects[:, None] == self.objects
        return np.where(is_same_object, semantic + 0.1, 0.45 * semantic) + 0.15 * surface_kernel

    def summarise_neighbours(self, ideas: IdeaFeatures, cosines: Array) -> Array:
        """Return the density and ratings of nearby ideas, for the same object and for others."""
        is_same_object = ideas.objects[:, None] == self.objects
        max_cosines = np.where(is_same_object, cosines, -1).max(axis=1)
        columns = [max_cosines, self._object_means[ideas.objects]]
        sums = multiply_transposed(np.exp(8 * (cosines - 1)), self._object_sums)
        density, residuals = np.hsplit(sums, 2)
        sizes = np.bincount(self.objects)
        is_own_object = ideas.objects[:, None] == np.arange(len(sizes))
        for weights in (1.0 * is_own_object, ~is_own_object / np.sqrt(sizes)):
            total = (density * weights).sum(axis=1) + 1e-12
            columns += [total / (weights @ sizes + 1e-12), (residuals * weights).sum(1) / total]
        return np.column_stack(columns)

    def build_tree_features(self, ideas: IdeaFeatures, texts: Sequence[str]) -> Array:
        """Return the boosted trees' input. The first column is the kernel ridge prediction."""
        object_terms = (count_ngrams(texts) @ self._ngram_weights).toarray()
        ngram_terms = object_terms[np.arange(len(texts)), ideas.objects]
        matrices = []
        for start in range(0, len(texts), IDEAS_PER_BATCH):
            batch = ideas[start : start + IDEAS_PER_BATCH]
            cosines = self.compute_cosines(batch.vectors)
            semantic = multiply_transposed(self.compute_kernel(batch, cosines), self.weights[None])
            matrices.append(np.column_stack([semantic, self.summarise_neighbours(batch, cosines)]))
        matrix = np.hstack([np.vstack(matrices), ideas.surface])
        matrix[:, 0] += self.prior + ngram_terms
        return matrix
