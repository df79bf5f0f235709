"""Hashed character n-grams, which are robust to typos, inflections and compounds."""

from collections import Counter
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

HASH_BUCKETS = 2**18  # N-grams are hashed, so a model stores no n-gram vocabulary.


def count_ngrams(texts: Sequence[str]) -> csr_array:
    """Return an L2-normalised row for each text, counting its words' character 3- to 5-grams."""
    columns: list[int] = []
    values: list[float] = []
    row_offsets = [0]
    for text in texts:
        counts = Counter(
            crc32(word[start : start + size].encode()) % HASH_BUCKETS
            for word in (f" {word} " for word in text.split())
            for size in (3, 4, 5)
            for start in range(len(word) - size + 1)
        )
        norm = sum(count**2 for count in counts.values()) ** 0.5
        columns += counts
        values += [count / norm for count in counts.values()]
        row_offsets.append(len(columns))
    return csr_array((np.array(values), columns, row_offsets), shape=(len(texts), HASH_BUCKETS))
