"""Draw random target sets that are identical on every machine."""

import hashlib
from collections.abc import Sequence
from itertools import count

from scoring.errors import ScoringError

FOIL_SET_COUNT = 100

type Foils = tuple[tuple[str, ...], ...]


def draw_foils(vocabulary: Sequence[str], m: int, k: int = FOIL_SET_COUNT, seed: int = 0) -> Foils:
    """Return `k` sets of `m` distinct words from `vocabulary`. A larger `k` only appends sets.

    The draws come from SHA-256, since neither NumPy nor Python guarantees a stable random sample.
    """
    if not 1 <= m <= len(vocabulary):
        raise ScoringError(f"Cannot draw sets of {m} from a vocabulary of {len(vocabulary)} words.")
    return tuple(_draw_set(vocabulary, m, f"{seed}/{m}/{index}") for index in range(k))


def _draw_set(vocabulary: Sequence[str], m: int, seed_string: str) -> tuple[str, ...]:
    indices: dict[int, None] = {}
    counter = count()
    while len(indices) < m:
        digest = hashlib.sha256(f"{seed_string}/{next(counter)}".encode()).digest()
        indices[int.from_bytes(digest[:8], "big") % len(vocabulary)] = None
    return tuple(vocabulary[index] for index in indices)
