"""The `Space` class: a reference vocabulary with its vectors, and a source for other words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import batched
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from scoring.errors import ScoringError
from scoring.matmul import create_multiplier
from scoring.spaces.foils import FOIL_SET_COUNT, Foils, draw_foils
from scoring.spaces.integrity import VectorGuard
from scoring.spaces.matched_foils import MatchedFoils
from scoring.words import MAX_WORD_LENGTH, clean

type Vectors = NDArray[np.float32]

PREFETCH_BATCH_SIZE = 200


class Source(Protocol):
    """A provider of unit vectors for cleaned texts outside the reference vocabulary."""

    def has(self, text: str) -> bool: ...

    def embed(self, texts: Sequence[str]) -> Vectors: ...


class Space:
    """An embedding space. Instances are thread-safe.

    `vectors` may be a function that computes them. It is called when a score first needs the whole
    vocabulary; until then, `source` embeds vocabulary words too.
    """

    def __init__(
        self,
        name: str,
        identity: str,
        vocabulary: Sequence[str],
        vectors: Vectors | Callable[[], Vectors],
        source: Source,
    ) -> None:
        self.name = name
        self.identity = identity  # Scores are comparable only where this is equal.
        self.vocabulary = tuple(vocabulary)
        self.guard = VectorGuard(name, np.empty((0, 0)) if callable(vectors) else vectors)
        self._vectors = vectors
        self._source = source
        self._rows = {word: row for row, word in enumerate(self.vocabulary)}
        self.get_foil_vectors = lru_cache(maxsize=12)(self._embed_foils)

    def __repr__(self) -> str:
        return f"<Space {self.identity}>"

    @property
    def vectors(self) -> Vectors:
        """The unit vector of each vocabulary word. Raises `CorruptSpaceError`."""
        return self.prepare_vocabulary()

    def prepare_vocabulary(self) -> Vectors:
        """Return `vectors`, first computing them if that was deferred, which can take a minute."""
        if callable(vectors := self._vectors):
            vectors = vectors()
            self.guard, self._vectors = VectorGuard(self.name, vectors), vectors
        self.guard.check_file()
        return vectors

    def has(self, word: str) -> bool:
        """Return whether `word` has a vector after cleaning."""
        word = clean(word)
        return word in self._rows or (bool(word) and self._source.has(word))

    def embed(self, words: Sequence[str]) -> Vectors:
        """Return a unit vector for each of `words`, after cleaning.

        Encoder models also accept phrases and sentences. Raise `ScoringError` if a word has no
        vector.
        """
        if isinstance(words, str):
            raise ScoringError("embed() takes a list of words, not one string.")
        words = [clean(word) for word in words]
        if words and callable(self._vectors):
            return self._embed_with_source(words)
        rows = np.array([self._rows.get(word, -1) for word in words], dtype=np.intp)
        vectors = self.vectors[rows]
        if other_words := [word for word in words if word not in self._rows]:
            vectors[rows < 0] = self._embed_with_source(other_words)
        self.guard.check_rows(vectors)
        return vectors

    def _embed_with_source(self, words: Sequence[str]) -> Vectors:
        indices = {word: index for index, word in enumerate(dict.fromkeys(words))}
        if "" in indices:
            raise ScoringError("A blank word has no vector.")
        return self._source.embed(list(indices))[[indices[word] for word in words]]

    def prefetch_embeddings[Row](
        self, rows: Sequence[Row], get_words: Callable[[Row], Iterable[str]]
    ) -> Iterator[Row]:
        """Yield `rows`, first embedding their words in batches, which a model runs faster."""
        for batch in batched(rows, PREFETCH_BATCH_SIZE, strict=False):
            if len(batch) > 1:
                words = {word for row in batch for word in get_words(row)}
                self.embed([w for w in words if len(w) <= MAX_WORD_LENGTH and self.has(w)])
            yield from batch

    def foils(
        self,
        m: int,
        k: int = FOIL_SET_COUNT,
        *,
        seed: int = 0,
        vocabulary: Sequence[str] | None = None,
    ) -> Foils:
        """Return `k` unmatched sets of `m` words. `alignment_unmatched` uses the defaults."""
        return draw_foils(self.vocabulary if vocabulary is None else vocabulary, m, k, seed)

    @cached_property
    def matched_foils(self) -> MatchedFoils:
        """The foils that scores use: for each target, vocabulary words of its own kind."""
        return MatchedFoils(self.vocabulary, self.vectors, self.embed)

    def embed_matched_foils(self, targets: Sequence[str]) -> NDArray[np.floating]:
        """Return the vectors of the matched foil sets for `targets`, with shape (k, m, d)."""
        return self.matched_foils.get_vectors([clean(target) for target in targets])

    @cached_property
    def multiply_by_vocabulary(self) -> Callable[[NDArray], Vectors]:
        """A function that returns each row's similarity to every vocabulary word."""
        return create_multiplier(self.vectors)

    def _embed_foils(self, m: int) -> NDArray[np.float64]:
        """Return the read-only vectors of `foils(m)`, with shape (k, m, d)."""
        words = [word for foil in self.foils(m) for word in foil]
        vectors = self.embed(words).astype(np.float64).reshape(FOIL_SET_COUNT, m, -1)
        vectors.flags.writeable = False
        return vectors


def load_memory_mapped(path: Path) -> NDArray:
    """Return the array saved at `path`, memory-mapped so that processes share its pages."""
    return np.asarray(np.load(path, mmap_mode="r"))
