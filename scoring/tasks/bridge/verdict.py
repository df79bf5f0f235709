"""The verdict on a bridge and its tip, both derived from one matrix of word-target links."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Array
from scoring.tasks.feedback import Connection, Context, Verdict, VerdictLevel

MIN_LINK_STRENGTH = 1.3  # benchmarks/verdicts.py measures the hits and the false alarms.
CALIBRATED_WORD_COUNT = 3
THRESHOLD_SLOPE = 0.7  # Per natural-log unit of n: more words give more links by chance.


def compute_link_threshold(n: int) -> float:
    """Return the strength from which a word of an `n`-word answer reaches a target."""
    return MIN_LINK_STRENGTH + THRESHOLD_SLOPE * math.log(max(n / CALIBRATED_WORD_COUNT, 1))


@dataclass(frozen=True)
class LinkMatrix:
    """The strength of the link from each word (column) to each target (row)."""

    targets: Sequence[str]
    words: Sequence[str]
    strengths: Array
    threshold: float

    @cached_property
    def is_linked(self) -> NDArray[np.bool_]:
        """Whether each word reaches each target."""
        return self.strengths >= self.threshold

    def get_targets(self, word_index: int) -> list[str]:
        """Return the targets that the word at `word_index` reaches."""
        return list(compress(self.targets, self.is_linked[:, word_index]))

    def get_words(self, target_index: int) -> list[str]:
        """Return the words that reach the target at `target_index`."""
        return list(compress(self.words, self.is_linked[target_index]))


def build_verdict(links: LinkMatrix) -> Verdict:
    """Return the targets that are reached, the words that connect, and the resulting level."""
    reached = [target for row, target in enumerate(links.targets) if links.get_words(row)]
    unreached = [target for row, target in enumerate(links.targets) if not links.get_words(row)]
    connections = [
        Connection(word, targets)
        for column, word in enumerate(links.words)
        if len(targets := links.get_targets(column)) > 1
    ]
    level: VerdictLevel
    if not unreached:
        level = "works" if connections or len(reached) == 1 else "separate"
    else:
        # Few words cannot reach half of many targets, so one target for each word also counts.
        required_count = min(len(links.targets) / 2, max(len(links.words), 2))
        level = "partial" if len(reached) >= required_count else "weak"
    return Verdict(level, reached, unreached, connections)


def select_tip(links: LinkMatrix, closest_pair: Context | None) -> Context:
    """Return the most useful change: replacing one word by another that connects two targets.

    The word is the one whose removal loses the fewest targets, and then the fewest links. If every
    word connects and every target is reached, the tip is to vary the `closest_pair`.
    """
    is_linked, strengths = links.is_linked, links.strengths
    link_counts, word_counts = is_linked.sum(axis=0), is_linked.sum(axis=1)
    sole_counts = is_linked[word_counts == 1].sum(axis=0)
    has_gap = not word_counts.all()
    if not has_gap and link_counts.min() >= min(len(links.targets), 2):
        return {"kind": "vary", **closest_pair} if closest_pair else {"kind": "surprise"}
    keys = (strengths.max(axis=0), link_counts, sole_counts if has_gap else link_counts)
    column = int(np.lexsort(keys)[0])
    tip = {"word": links.words[column]}
    if len(links.targets) == 1:
        return tip | {"kind": "evoke", "target": links.targets[0]}
    # Keep the word's own target, if any, and add the least served of the others.
    by_need = np.lexsort((strengths.max(axis=1), word_counts)).tolist()
    other = int(strengths[:, column].argmax()) if link_counts[column] else by_need[1]
    row = next(row for row in by_need if row != other)
    return tip | {"kind": "connect", "target": links.targets[row], "other": links.targets[other]}
