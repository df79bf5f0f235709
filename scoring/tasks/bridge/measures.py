"""The measures of a batch of bridge answers that all have one size."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from scoring import metrics
from scoring.spaces import Space

MIN_PAIRS_FOR_THREAD = 900  # Target-association pairs in a batch from which a second thread helps.

type WordLists = Sequence[Sequence[str]]


def compute_measures(
    targets: WordLists, associations: WordLists, space: Space, *, headline_only: bool = False
) -> dict[str, metrics.Array]:
    """Return each measure for every answer, given its cleaned `targets` and `associations`.

    `headline_only` omits `recovery` and `alignment_unmatched`, which the meter does not show.
    """
    m, n = len(targets[0]), len(associations[0])
    words = [word for a, b in zip(targets, associations, strict=True) for word in (*a, *b)]
    vectors = space.embed(words).reshape(len(targets), m + n, -1)
    target_vectors, word_vectors = vectors[:, :m], vectors[:, m:]

    def compare_with_foils() -> dict[str, metrics.Array]:
        exact_vectors = word_vectors.astype(np.float64)
        matched = space.matched_foils.compute_similarities(targets, exact_vectors)
        unmatched = None
        if not headline_only:
            unmatched = metrics.foil_similarities(space.get_foil_vectors(m), exact_vectors)
        return metrics.measures_among_foils(target_vectors, exact_vectors, matched, unmatched)

    if headline_only:
        return compare_with_foils()
    rank = partial(
        metrics.recovery, target_vectors, word_vectors, space.vectors, space.multiply_by_vocabulary
    )
    if len(targets) * m * n < MIN_PAIRS_FOR_THREAD:
        return compare_with_foils() | {"recovery": rank()}
    # A module-level pool would hang in a forked child process, which inherits no threads.
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(compare_with_foils)
        return {"recovery": rank()} | future.result()
