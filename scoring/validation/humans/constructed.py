"""Checks on constructed answers: the chance level, restatements, and rare words of one category."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import pandas as pd

from scoring.spaces import Space
from scoring.spaces.matched_foils import COMMON_WORD_COUNT, get_everyday_nouns
from scoring.statistics.bootstrap import bootstrap_proportion
from scoring.statistics.estimates import Estimate
from scoring.tasks.base import Answer
from scoring.tasks.feedback import compute_percentile
from scoring.validation.scores import ALIGNMENTS, score_to_frame

CHANCE_ANSWER_COUNT = 600
CHANCE_SIZE = 3  # Targets, and associations.
FUNCTION_WORD_COUNT = 200  # The most frequent words are not used as common words.
# The kind of the targets, and the kind of the associations.
CHANCE_KINDS = (
    *((kind, kind) for kind in ("everyday nouns", "common words", "any words", "other nouns")),
    ("everyday nouns", "common words"),
    ("everyday nouns", "any words"),
)
RANKED_MEASURES = ("linkage", "coverage")


@dataclass(frozen=True)
class ChanceLevel:
    """The mean alignments of answers whose words are unrelated to their targets."""

    targets: str
    words: str
    answers: int
    alignment: float
    alignment_unmatched: float


@dataclass(frozen=True)
class RestatementResults:
    """How often a bridge outranks a restatement of the same targets, by measure."""

    items: int
    scored: int
    win_rate: dict[str, Estimate]


def measure_chance_levels(space: Space, seed: int) -> list[ChanceLevel]:
    """Return the level for each of `CHANCE_KINDS` for which `space` has enough words."""
    pools: dict[str, Sequence[str]] = {
        "everyday nouns": [word for word in get_everyday_nouns() if space.has(word)],
        "other nouns": [word for word in _read_items()["other_nouns"].split() if space.has(word)],
        "common words": space.vocabulary[FUNCTION_WORD_COUNT:COMMON_WORD_COUNT],
        "any words": space.vocabulary,
    }
    rng, levels = Random(seed), []
    for kinds in CHANCE_KINDS:
        target_pool, word_pool = (pools[kind] for kind in kinds)
        if min(len(target_pool), len(word_pool)) < 2 * CHANCE_SIZE:
            continue
        answers = [
            Answer(rng.sample(target_pool, CHANCE_SIZE), rng.sample(word_pool, CHANCE_SIZE))
            for _ in range(CHANCE_ANSWER_COUNT)
        ]
        scores = score_to_frame("bridge", answers, space, any_text=True).query("problem == ''")
        levels.append(ChanceLevel(*kinds, len(scores), **scores[list(ALIGNMENTS)].mean()))
    return levels


def compare_with_restatements(space: Space, seed: int) -> RestatementResults:
    """Score each bundled item's bridge and restatement. An item needs both to be accepted."""
    items = _read_items()["linkage_items"]
    bridges, restatements = (
        score_to_frame("bridge", [Answer(item["targets"], item[kind]) for item in items], space)
        for kind in ("bridge", "restatement")
    )
    is_scored = (bridges.problem == "") & (restatements.problem == "")
    wins = {name: (bridges[name] > restatements[name])[is_scored] for name in RANKED_MEASURES}
    rates = {name: bootstrap_proportion(won.astype(float), seed=seed) for name, won in wins.items()}
    return RestatementResults(len(items), int(is_scored.sum()), rates)


def rank_rare_categories(divergences: pd.Series, space: Space) -> dict[str, float]:
    """Return the percentile among `divergences` of each category that `space` can score."""
    categories = _read_items()["rare_categories"]
    scores = score_to_frame("dat", [Answer((), words) for words in categories.values()], space)
    values = scores.divergence.set_axis(list(categories)).dropna()
    sample = divergences.dropna().tolist()
    return {name: compute_percentile(value, sample) for name, value in values.items()}


@cache
def _read_items() -> dict[str, Any]:
    return json.loads(Path(__file__).with_suffix(".json").read_bytes())
