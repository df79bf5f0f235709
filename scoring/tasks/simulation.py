"""The simulator interface, which generates the answers of simulated participants."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import exp
from random import Random

from scoring.spaces import Space
from scoring.words import get_roots, in_dictionary

# A range of the frequency-ordered vocabulary that excludes function words and rare words.
FREQUENT_WORD_SLICE = slice(200, 8000)
NEIGHBOUR_COUNT = 600
DEFAULT_WORD_COUNT = 3

type SimulatedAnswer = tuple[list[str], float]  # The words, and the response time in seconds.


class NeighbourIndex:
    """Cached nearest-neighbour search among the familiar words of a space."""

    def __init__(self, space: Space) -> None:
        self.space = space
        frequent_words = space.vocabulary[FREQUENT_WORD_SLICE] or space.vocabulary
        words = [word for word in frequent_words if len(word) > 2 and in_dictionary(word)]
        self.words = words or list(frequent_words)
        self.vectors = space.embed(self.words)
        self.find_neighbours = cache(self._find_neighbours)

    def _find_neighbours(self, *prompts: str) -> list[str]:
        """Return the words nearest to `prompts`, or all words if no prompt has a vector."""
        known_prompts = [prompt for prompt in prompts if self.space.has(prompt)]
        if not known_prompts:
            return self.words
        similarity = self.vectors @ self.space.embed(known_prompts).mean(axis=0)
        return [self.words[row] for row in (-similarity).argsort(kind="stable")[:NEIGHBOUR_COUNT]]


@dataclass
class Simulator:
    """One simulated trial. By default it types `n` words that are related to the prompts."""

    index: NeighbourIndex
    prompts: list[str]
    solutions: list[str]
    n: int | None
    solve_rate: float | None  # From 0 to 1, by the item's norms; None if it has none.
    seconds: int | None  # The time limit.
    ability: float  # A z score, which raises the expected scores in every task.
    random: Random

    def generate_answer(self) -> SimulatedAnswer:
        """Return the typed words and the response time, which may exceed the time limit."""
        word_count, mean_rank = self.n or DEFAULT_WORD_COUNT, 40 * exp(-0.6 * self.ability)
        words: list[str] = []
        for position in range(word_count):
            prompts = self.select_prompts(position, word_count)
            words.append(self.sample_word(prompts, mean_rank, words))
        return words, (6 + 7 * word_count) * self.random.lognormvariate(0, 0.4)

    def select_prompts(self, position: int, word_count: int) -> list[str]:
        """Return the prompts that the word at `position` should relate to."""
        return self.prompts

    def sample_word(self, anchors: Sequence[str], mean_rank: float, excluded: Sequence[str]) -> str:
        """Return a neighbour of `anchors`, at an exponentially distributed rank.

        The word shares no lemma with the prompts or `excluded`; it is "" if there is no such word.
        """
        neighbours = self.index.find_neighbours(*anchors)
        used = {lemma for word in (*self.prompts, *excluded) for lemma in get_roots(word)}
        start = int(self.random.expovariate(1 / mean_rank)) % len(neighbours)
        candidates = neighbours[start:] + neighbours[:start]
        return next((word for word in candidates if not get_roots(word) & used), "")
