"""Per-person Alternative Uses scores: fluency, originality, flexibility and rarity."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from scoring.metrics import Array
from scoring.tasks.base import Values

# Cosine distances at which the average-linkage tree of a person's ideas is cut.
MAX_IDEA_DISTANCE = 0.15
MAX_CATEGORY_DISTANCE = 0.60
# Clustering is quadratic. More ideas than this indicate a whole sample under one person ID.
MAX_CLUSTERED_IDEAS = 1000

type Ideas = Mapping[str, Sequence[float]]  # By idea key, the originality of each occurrence.
type Vectors = Mapping[str, Array]


def summarise_people(people: Mapping[str, Ideas], vectors: Vectors) -> dict[str, Values]:
    """Return each person's summary for one object. `vectors` maps idea keys to embeddings."""
    people_by_key = defaultdict(set)
    for person, ideas in people.items():
        for key in ideas:
            people_by_key[key].add(person)

    summaries: dict[str, Values] = {}
    for person, ideas in people.items():
        clusters, flexibility = cluster_ideas(sorted(ideas), vectors)
        scores = sorted(fmean(score for key in keys for score in ideas[key]) for keys in clusters)
        frequencies = [_count_people(people_by_key, keys) / len(people) for keys in clusters]
        summaries[person] = {
            "fluency": len(clusters),
            "originality_mean": fmean(scores) if scores else None,
            "originality_top3": fmean(scores[-3:]) if len(scores) >= 3 else None,
            "flexibility": flexibility,
            "rarity": 1 - fmean(frequencies) if frequencies and len(people) > 1 else None,
        }
    return summaries


def _count_people(people_by_key: Mapping[str, set[str]], keys: list[str]) -> int:
    """Count the people with any of `keys`. The largest set, which can be big, is not copied."""
    *others, largest = sorted((people_by_key[key] for key in keys), key=len)
    return len(largest) + len(set[str]().union(*others) - largest)


def cluster_ideas(keys: list[str], vectors: Vectors) -> tuple[list[list[str]], int | None]:
    """Return `keys` grouped into distinct ideas, and the category count (None if too many keys)."""
    if not 1 < len(keys) <= MAX_CLUSTERED_IDEAS:
        return [[key] for key in keys], len(keys) if len(keys) < 2 else None
    from scipy.cluster.hierarchy import linkage

    merges = linkage(np.array([vectors[key] for key in keys]), "average", "cosine")
    groups = {node: [key] for node, key in enumerate(keys)}
    for node, (first, second, distance, _) in enumerate(merges, len(keys)):
        if distance > MAX_IDEA_DISTANCE:
            break
        groups[node] = groups.pop(int(first)) + groups.pop(int(second))
    return list(groups.values()), 1 + int((merges[:, 2] > MAX_CATEGORY_DISTANCE).sum())
