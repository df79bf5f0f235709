"""Spaces backed by an encoder model, which can embed any text."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import batched, groupby
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from tokenizers import Tokenizer

from scoring.errors import ScoringError
from scoring.metrics import Array, unit_rows
from scoring.spaces.cache import (
    MANIFEST_FILE,
    get_cache_directory,
    get_or_build_entry,
    make_cache_key,
)
from scoring.spaces.catalogue import write_space_record
from scoring.spaces.space import Space, Vectors, load_memory_mapped
from scoring.words import get_reference_vocabulary

type EncodeFunction = Callable[[Sequence[str]], Array]

TEXTS_PER_BATCH = 512
MAX_CACHED_TEXTS = 20_000


class Encoder:
    """A vector source that loads its model on first use and keeps an LRU cache of vectors."""

    def __init__(self, load_model: Callable[[], EncodeFunction]) -> None:
        self._load_model = load_model
        self._encode: EncodeFunction | None = None
        self._cache: LRUCache[str, Vectors] = LRUCache(MAX_CACHED_TEXTS)
        self._lock = threading.Lock()

    def has(self, text: str) -> bool:
        return True

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a unit vector for each text, encoding only those that are not cached."""
        with self._lock:
            vectors = {text: self._cache[text] for text in texts if text in self._cache}
        missing_texts = [text for text in texts if text not in vectors]
        for batch in batched(missing_texts, TEXTS_PER_BATCH, strict=False):
            vectors.update(zip(batch, map(np.copy, self.encode(batch)), strict=True))
            with self._lock:
                self._cache.update((text, vectors[text]) for text in batch)
        return np.array([vectors[text] for text in texts])

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Return a unit vector for each text from the model, bypassing the cache."""
        with self._lock:
            if self._encode is None:
                self._encode = self._load_model()
        vectors = self._encode(texts)
        if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
            raise ScoringError("The model returned a vector that is zero or not finite.")
        return unit_rows(vectors)


def open_encoder_space(
    name: str, identity: str, encoder: Encoder, *, is_lazy: bool = False
) -> Space:
    """Return the space of `encoder`, embedding the reference vocabulary unless it is cached.

    With `is_lazy`, that waits until a score needs the whole vocabulary. It requires an encoder that
    gives a word the same vector in any batch.
    """
    vocabulary = get_reference_vocabulary()
    entry_name = f"vocabulary-{make_cache_key(identity, *vocabulary)}"

    def embed_vocabulary(directory: Path) -> None:
        from tqdm import tqdm

        matrices = []
        label = f"Embedding the vocabulary in {name}, once"
        interval = 0.1 if sys.stderr.isatty() else 5
        with tqdm(total=len(vocabulary), desc=label, unit=" words", mininterval=interval) as bar:
            for batch in batched(vocabulary, TEXTS_PER_BATCH, strict=False):
                matrices.append(encoder.encode(batch))
                bar.update(len(batch))
        np.save(directory / "vectors.npy", np.concatenate(matrices))
        write_space_record(directory, name, identity)

    def load_vectors() -> Vectors:
        return load_memory_mapped(get_or_build_entry(entry_name, embed_vocabulary) / "vectors.npy")

    is_deferred = is_lazy and not (get_cache_directory() / entry_name / MANIFEST_FILE).exists()
    return Space(
        name, identity, vocabulary, load_vectors if is_deferred else load_vectors(), encoder
    )


def batch_by_length(
    tokenizer: Tokenizer, texts: Sequence[str], max_tokens: int
) -> Iterator[tuple[list[int], Array]]:
    """Yield the indices and token ids of equally long `texts`, at most `max_tokens` per batch.

    No batch needs padding, which would make a text's output depend on the rest of its batch.
    """
    token_ids = [tokenizer.encode(text).ids for text in texts]
    lengths = [len(ids) for ids in token_ids]
    order = sorted(range(len(texts)), key=lengths.__getitem__)
    for length, rows in groupby(order, lengths.__getitem__):
        for batch in batched(rows, max_tokens // length, strict=False):
            yield list(batch), np.array([token_ids[row] for row in batch], dtype=np.int64)
