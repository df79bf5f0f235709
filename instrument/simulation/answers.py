"""The adapter from a study's items to the tasks' simulators."""

from random import Random

from instrument.studies.pools import ItemCopy, get_percent_solved
from scoring.spaces import Space
from scoring.tasks import get_task
from scoring.tasks.simulation import NeighbourIndex, SimulatedAnswer


class ResponseGenerator:
    """Runs the tasks' simulators, which share one neighbour index of `space`."""

    def __init__(self, space: Space) -> None:
        self.index = NeighbourIndex(space)

    def generate_answer(
        self, task_name: str, item: ItemCopy, seconds: int | None, ability: float, random: Random
    ) -> SimulatedAnswer:
        """Return the words and response time for `item`, under a time limit of `seconds`."""
        solve_rate = get_percent_solved(item, seconds) / 100 if item["norms"] else None
        content = item["prompts"], item["solutions"], item.get("n"), solve_rate
        simulator = get_task(task_name).simulator(self.index, *content, seconds, ability, random)
        return simulator.generate_answer()
