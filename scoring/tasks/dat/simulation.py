"""Simulated DAT answers."""

from scoring.tasks.dat.rules import REQUESTED_WORDS
from scoring.tasks.simulation import SimulatedAnswer, Simulator


class DatSimulator(Simulator):
    """Types random words; with low ability, often a neighbour of the previous word."""

    def generate_answer(self) -> SimulatedAnswer:
        words: list[str] = []
        for _ in range(self.n or REQUESTED_WORDS):
            is_related = bool(words) and self.random.gauss(self.ability, 1) < -0.3
            anchors, mean_rank = (words[-1:], 30) if is_related else ([], 3000)
            words.append(self.sample_word(anchors, mean_rank, words))
        return words, 9 * len(words) * self.random.lognormvariate(0, 0.45)
