"""Generation of bridge items with a given size and target divergence."""

import json
import random
from collections.abc import Iterator
from itertools import islice

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from instrument.items.models import Item, ItemSet
from scoring import metrics
from scoring.assets import FIXTURES_DIRECTORY
from scoring.errors import ScoringError
from scoring.spaces import Space

TOLERANCE = 0.01
MAX_ATTEMPTS_PER_ITEM = 50


def load_everyday_words() -> list[str]:
    """Return the sorted targets of the bundled bridge items."""
    items = json.loads((FIXTURES_DIRECTORY / "item_sets" / "everyday-bridges.json").read_bytes())[
        "items"
    ]
    return sorted({word for item in items for word in item["prompts"]})


def generate_bridges(
    item_set: ItemSet,
    *,
    m: int,
    n: int,
    count: int,
    divergence: float | None,
    seed: int,
    space: Space,
) -> list[Item]:
    """Save `count` new m×n items in `item_set`, or raise `ScoringError` and save none.

    Each item's targets are within `TOLERANCE` of `divergence`, or random if that is None.
    """
    words = [word for word in load_everyday_words() if space.has(word)]
    if len(words) <= m:
        raise ScoringError(f"{space.identity} knows too few everyday English words.")
    if m == 1 and divergence:
        raise ScoringError("A single target has no divergence. Leave it empty.")
    # The search ignores the set, so that a reused seed skips its earlier items and continues.
    existing_keys = {item.key for item in item_set.items.all()} if item_set.pk else set()
    candidates = (
        Item(item_set=item_set, prompts=targets, n=n)
        for targets in _iter_distinct_targets(words, m, divergence, seed, space)
    )
    items = list(islice((item for item in candidates if item.key not in existing_keys), count))
    if len(items) < count:
        raise ScoringError(
            f"Only {len(items)} new items could be found. Ask for fewer, or for another divergence."
        )
    aim = f", at a target divergence of {divergence:g} in {space.identity}" if divergence else ""
    note = f"{count} items of {m}×{n} were generated from everyday nouns with seed {seed}{aim}."
    with transaction.atomic():
        item_set.citation = f"{item_set.citation}\n{note}".strip()
        item_set.save()
        return Item.objects.bulk_create(items)


def _iter_distinct_targets(
    words: list[str], m: int, divergence: float | None, seed: int, space: Space
) -> Iterator[list[str]]:
    """Yield distinct sets of `m` words until `MAX_ATTEMPTS_PER_ITEM` attempts in a row fail.

    Raise `ScoringError` if not even one set is within `TOLERANCE` of `divergence`.
    """
    vectors = space.embed(words)
    distances = 1 - metrics.similarities(vectors, vectors)
    rng = random.Random(seed)
    seen: set[frozenset[int]] = set()
    misses: list[float] = []
    failure_count = 0
    while failure_count < MAX_ATTEMPTS_PER_ITEM:
        failure_count += 1
        rows = rng.sample(range(len(words)), m)
        if divergence is not None and m > 1:
            _optimize_divergence(divergence, rows, distances, rng)
            if abs((actual := float(metrics.divergence(vectors[rows]))) - divergence) > TOLERANCE:
                misses.append(actual)
                continue
        if frozenset(rows) not in seen:
            seen.add(frozenset(rows))
            failure_count = 0
            yield [words[row] for row in rows]
    if divergence is not None and not seen:
        nearest = min(misses, key=lambda value: abs(value - divergence))
        raise ScoringError(
            f"No set of {m} everyday words was found at {divergence:g}. "
            f"The nearest was {nearest:.2f}."
        )


def _optimize_divergence(
    target: float, rows: list[int], distances: NDArray, rng: random.Random
) -> None:
    """Swap entries of `rows` in place until their mean distance is near `target` or converges."""
    pair_count = len(rows) * (len(rows) - 1) / 2
    while True:
        to_chosen = distances[rows].sum(axis=0)
        total = to_chosen[rows].sum() / 2
        error = abs(total / pair_count - target)
        if error <= TOLERANCE:
            return
        # One row for each word to remove, one column for each replacement.
        totals = total - to_chosen[rows, np.newaxis] + to_chosen - distances[rows]
        errors = np.abs(totals / pair_count - target)
        errors[:, rows] = np.inf
        if errors.min() > error - metrics.TIE_TOLERANCE:
            return
        # Always taking the best swap would put the same few words into every item.
        index, row = rng.choice(np.argwhere(errors <= max(errors.min(), TOLERANCE)).tolist())
        rows[index] = row
