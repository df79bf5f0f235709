"""Simulated Remote Associates answers."""

from statistics import NormalDist

from scoring.tasks.simulation import SimulatedAnswer, Simulator

ABILITY_LOADING = 0.5  # The correlation of ability with the latent ease of one trial.


class RatSimulator(Simulator):
    """Solves an item at its normed rate; otherwise times out or guesses a related word."""

    def generate_answer(self) -> SimulatedAnswer:
        random, time_limit = self.random, self.seconds or 30
        ease = random.gauss(ABILITY_LOADING * self.ability, (1 - ABILITY_LOADING**2) ** 0.5)
        if NormalDist().cdf(ease) > 1 - (0.5 if self.solve_rate is None else self.solve_rate):
            return self.solutions[:1], time_limit * random.betavariate(2.5, 3.5)
        if random.random() < 0.5:  # A timeout or, in an untimed trial, a blank submission.
            return [""], time_limit * 1.5
        guess = self.sample_word(self.prompts, 15, self.solutions)
        return [guess], time_limit * random.betavariate(5, 2)
