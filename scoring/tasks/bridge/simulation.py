"""Simulated bridge answers."""

from scoring.tasks.simulation import Simulator


class BridgeSimulator(Simulator):
    """Partitions the targets among the words; with low ability, often picks one at random."""

    def select_prompts(self, position: int, word_count: int) -> list[str]:
        if self.random.gauss(self.ability, 1) > -0.5:
            return self.prompts[position % len(self.prompts) :: word_count]
        return [self.random.choice(self.prompts)]
