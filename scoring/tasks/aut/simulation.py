"""Simulated Alternative Uses answers."""

from statistics import NormalDist

from scoring.tasks.simulation import SimulatedAnswer, Simulator

# Model-written uses that suit most objects, in ascending order of originality.
USES = [
    *("a doorstop", "a paperweight", "use it as a weapon", "a decoration", "a toy for a dog"),
    *("prop a window open", "a bookend", "exercise with it", "measure things", "mark a trail"),
    *("hold down a tent", "dig a hole", "scratch your back", "a prop in a play", "crack nuts"),
    *("make a drum", "support a tomato plant", "hang it up as a wind chime", "a fishing weight"),
    *("dip it in paint and print patterns", "the pointer of a sundial", "a perch for a parrot"),
    *("a trophy for the dullest speech", "a bridge for an ant colony", "a hat for a snowman"),
    *("freeze it to cool a sprained ankle", "press it into clay to make fake fossils"),
    *("a pendulum for hypnotising chickens", "the currency of a desert island"),
]


class AutSimulator(Simulator):
    """Samples from `USES`. Ability raises both the number of uses and their originality."""

    def generate_answer(self) -> SimulatedAnswer:
        count = max(1, round(self.random.gauss(6 + 1.5 * self.ability, 1.5)))
        mode = NormalDist().cdf(0.6 * self.ability - 0.5)
        indices = {int(self.random.triangular(0, 1, mode) * (len(USES) - 1)) for _ in range(count)}
        duration = (self.seconds or 120) * self.random.uniform(0.6, 1.1)
        return [USES[index] for index in sorted(indices)], duration
